package inventory_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	"github.com/crawlsight/crawlsight/internal/testenv"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// One URL is judged for all that have its key, so a key that is too coarse would be a false pass.
func TestURLsWithOneKeyHaveOneVerdict(t *testing.T) {
	pieces := func(t *rapid.T, of ...string) string {
		return "/" + strings.Join(rapid.SliceOfN(rapid.SampledFrom(of), 0, 4).Draw(t, "pieces"), "")
	}
	settings := testenv.Settings("https://example.com/")
	rapid.Check(t, func(t *rapid.T) {
		file := "User-agent: *\n"
		for range rapid.IntRange(1, 60).Draw(t, "lines") {
			field := rapid.SampledFrom([]string{"Allow: ", "Disallow: "}).Draw(t, "field")
			file += field + pieces(t, "news/", "2025", "é", "%C3%A9", "%7Ea", "*", "?p=", "$") + "\n"
		}
		snapshot := &pb.RobotsSnapshot{
			Origin: "https://example.com", State: pb.RobotsState_ROBOTS_STATE_READ, Body: []byte(file),
		}
		policy := robotspolicy.NewPolicy(snapshot, nil)
		patterns := inventory.NewPatterns(inventory.PatternsInUse(settings, []*pb.RobotsSnapshot{snapshot}))
		verdicts := map[uint64]string{}
		for range 40 {
			u, err := weburl.Parse("https://example.com" + pieces(t, "news/", "2025", "é", "~a", "?p=", "robots.txt"))
			if err != nil {
				t.Fatal(err)
			}
			key, verdict := patterns.Key(u), policy.DisallowReason(u)
			if other, isKnown := verdicts[key]; isKnown && other != verdict {
				t.Fatalf("%s has %q, and another URL with its key has %q", u, verdict, other)
			}
			verdicts[key] = verdict
		}
	})
}

package ingest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/logs/ipranges"
	"github.com/crawlsight/crawlsight/internal/model/traffic"
	"github.com/crawlsight/crawlsight/internal/version"
	"github.com/crawlsight/crawlsight/pkg/bots"
)

func logLine(host, address, userAgent string) string {
	const format = `%s %s - - [05/Mar/2025:10:00:01 +0000] "GET /a HTTP/1.1" 200 5 "-" %q` + "\n"
	return fmt.Sprintf(format, host, address, userAgent)
}

// load reads a log of example.com, with 192.0.2.0/24 as GPTBot's published range.
func load(t *testing.T, log string) (hits []traffic.Hit, notes []string) {
	t.Helper()
	ranges := t.TempDir()
	list := []byte(`{"prefixes": [{"ipv4Prefix": "192.0.2.0/24"}]}`)
	if err := os.WriteFile(filepath.Join(ranges, "GPTBot.json"), list, 0o600); err != nil {
		t.Fatal(err)
	}
	options := Options{
		Site:     weburl.URL{Scheme: "https", Host: "example.com", Path: "/"},
		Verifier: &Verifier{Table: bots.Builtin(), Ranges: &ipranges.Source{Dir: ranges}},
	}
	l := newLoader(options, func(_ context.Context, batch []traffic.Hit) error {
		hits = append(hits, batch...)
		return nil
	})
	if file, err := l.read(t.Context(), "access.log", strings.NewReader(log)); err != nil || file.Error != "" {
		t.Fatal(err, file.Error)
	}
	if err := l.finish(t.Context()); err != nil {
		t.Fatal(err)
	}
	return hits, l.notes()
}

func TestOnlyTheSitesCrawlerHitsAreKeptAndVerified(t *testing.T) {
	hits, notes := load(t, logLine("example.com", "192.0.2.7", "GPTBot/1.0")+
		logLine("example.com", "198.51.100.7", "GPTBot/1.0")+
		logLine("example.com", "10.0.0.7", "GPTBot/1.0")+
		logLine("example.com", "203.0.113.7", version.UserAgent())+
		logLine("example.com", "203.0.113.7", "GPTBot/1.0")+
		logLine("example.com", "198.51.100.8", "Firefox/130.0")+
		logLine("other.example", "192.0.2.7", "GPTBot/1.0"))
	var got []string
	for _, hit := range hits {
		got = append(got, fmt.Sprint(hit.Basis, " ", hit.Address))
	}
	// Only the operator's own address is stored in full.
	want := []string{
		"range 192.0.2.7",
		"out_of_range 198.51.100.0/24",
		"private_address 10.0.0.0/24",
		"imitation 203.0.113.0/24",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if len(notes) != 1 || !strings.Contains(notes[0], "other.example") {
		t.Errorf("got notes %q", notes)
	}
}

func TestAHitKeepsItsIDWhenTheLogGrows(t *testing.T) {
	line := logLine("example.com", "192.0.2.7", "GPTBot/1.0")
	before, _ := load(t, line)
	after, _ := load(t, line+line)
	if after[0].ID != before[0].ID {
		t.Error("a reloaded line has a new id")
	}
	if after[1].ID == after[0].ID {
		t.Error("a repeated request has the id of the first")
	}
}

func TestARequestThatVercelRepeatsCountsOnce(t *testing.T) {
	const line = `{"deploymentId":"d","requestId":%q,"proxy":{"timestamp":1741168801000,"host":"example.com",` +
		`"path":"/","userAgent":["GPTBot/1.0"],"statusCode":200,"clientIp":"192.0.2.7"}}` + "\n"
	if hits, _ := load(t, fmt.Sprintf(line+line+line, "a", "a", "b")); len(hits) != 2 {
		t.Errorf("got %d hits", len(hits))
	}
}

package cli

import (
	"testing"

	"github.com/crawlsight/crawlsight/internal/testenv"
	"github.com/crawlsight/crawlsight/internal/testenv/testdb"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

func TestMain(m *testing.M) { testdb.Main(m) }

func TestLogsBelongToTheSiteWithTheGivenName(t *testing.T) {
	db := testdb.Store(t, testdb.EmptyDatabase(t))
	const origin = "http://www.example.com"
	robots := &pb.RobotsSnapshot{Origin: origin, State: pb.RobotsState_ROBOTS_STATE_READ}
	if err := db.RefreshWatched(t.Context(), "gazette", testenv.Settings(origin+"/news/"), robots, true); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"gazette":        origin + "/",
		"example.com":    origin + "/",
		"example.org":    "https://example.org/",
		"localhost:8080": "https://localhost:8080/",
	} {
		if got, err := siteOfLogs(t.Context(), db, name); err != nil || got.String() != want {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
	if got, err := siteOfLogs(t.Context(), db, "gazete"); err == nil {
		t.Errorf("a mistyped name gives %s", got)
	}
}

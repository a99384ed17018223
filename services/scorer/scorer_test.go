package scorer_test

import (
	"context"
	"errors"
	"log"
	"strings"
	"testing"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"go.uber.org/goleak"
	"google.golang.org/protobuf/proto"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/app/runclient"
	"github.com/crawlsight/crawlsight/internal/base/retry"
	"github.com/crawlsight/crawlsight/internal/bus"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/internal/testenv"
	"github.com/crawlsight/crawlsight/internal/testenv/testbus"
	"github.com/crawlsight/crawlsight/internal/testenv/testdb"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
	"github.com/crawlsight/crawlsight/services/scorer"
)

func TestMain(m *testing.M) {
	testdb.Main(m)
	// The engine has been stopped by now, so its goroutines do not count.
	if err := goleak.Find(); err != nil {
		log.Fatal(err)
	}
}

const site = "https://example.com/"

func newRun(t *testing.T) (*bus.Bus, *bus.Run) {
	t.Helper()
	b := testbus.Connect(t, testbus.Broker(t))
	return b, testbus.Run(t, b, testenv.Settings(site))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startScorer(t *testing.T, b *bus.Bus, db *store.Store) {
	deps := scorer.Deps{Bus: b, Rules: builtin.Rules(), Store: db, RetryTimeout: retry.Forever}
	testenv.Background(t, func(ctx context.Context) error { return scorer.Run(ctx, deps) })
}

// discard acknowledges a queue's messages and publishes nothing for them.
func discard[M proto.Message](ctx context.Context, run *bus.Run, queue bus.Queue) error {
	return bus.Consume(ctx, run, queue, bus.Handler[M]{
		Workers: 1,
		Handle:  func(context.Context, []M) error { return nil },
	})
}

// whileOpen does work for each run until the run starts to close.
func whileOpen(t *testing.T, b *bus.Bus, work func(context.Context, *bus.Run) error) {
	states := bus.StateRange{From: pb.RunState_RUN_STATE_SEEDING, Until: pb.RunState_RUN_STATE_SCORING}
	testenv.Background(t, func(ctx context.Context) error { return b.Serve(ctx, states, work) })
}

func awaitSitemapEntry(t *testing.T, db *store.Store, url string) {
	t.Helper()
	query := "SELECT count() > 0 FROM sitemap_rows WHERE url = '" + url + "'"
	testenv.Await(t, "the row for "+url, func() bool { return testdb.SQL(t, db, query) == "1" })
}

// The run's only URL is acknowledged without a result. Scoring what is left would be a false pass.
func TestARunThatLostAPageFails(t *testing.T) {
	t.Parallel()
	db := testdb.Store(t, testdb.EmptyDatabase(t))
	b, run := newRun(t)
	_, err := run.OfferURLs(t.Context(), []bus.Offer{{Host: "example.com", Found: &pb.UrlDiscovered{Url: site}}})
	must(t, err)
	must(t, run.Advance(t.Context(), pb.RunState_RUN_STATE_CRAWLING))
	whileOpen(t, b, func(ctx context.Context, run *bus.Run) error {
		return run.ServeHosts(ctx, func(ctx context.Context, queue bus.Queue) error {
			return discard[*pb.UrlDiscovered](ctx, run, queue)
		})
	})
	startScorer(t, b, db)

	must(t, runclient.Follow(t.Context(), run, func(runclient.Progress) error { return nil }))
	got, err := db.Report(t.Context(), run.ID)
	must(t, err)
	if got.Run.State != report.Failed || !strings.Contains(got.Run.Error, "1 URLs were admitted") {
		t.Errorf("got %+v", got.Run)
	}
}

// The first scorer's database is unavailable. It must stop without an ack, so that the next scorer stores the row.
func TestAFindingIsAckedOnlyOnceItIsStored(t *testing.T) {
	t.Parallel()
	dsn := testdb.EmptyDatabase(t)
	b, run := newRun(t)
	entry := &pb.SitemapEntry{Url: "https://example.org/", Skip: pb.SkipReason_SKIP_REASON_OTHER_HOST}
	must(t, run.PublishSitemapEntries(t.Context(), []*pb.SitemapEntry{entry}))
	must(t, run.Advance(t.Context(), pb.RunState_RUN_STATE_SEEDING))
	closed := testdb.Store(t, dsn)
	closed.Close()
	deps := scorer.Deps{Bus: b, Rules: builtin.Rules(), Store: closed, RetryTimeout: time.Millisecond}
	if err := scorer.Run(t.Context(), deps); !retry.IsOutage(err) {
		t.Fatalf("want an outage, got %v", err)
	}

	db := testdb.Store(t, dsn)
	startScorer(t, b, db)
	awaitSitemapEntry(t, db, entry.Url)
}

// This scorer waits in the seeding step while other replicas advance the run. When the run drains,
// the scorer must not admit the sitemap's entries, because by then the page budget has been spent and lifted.
func TestAScorerThatLagsDoesNotFinishAStepThatIsOver(t *testing.T) {
	t.Parallel()
	db := testdb.Store(t, testdb.EmptyDatabase(t))
	b, run := newRun(t)
	_, err := run.OfferSitemap(t.Context(), &pb.SitemapDiscovered{Url: site + "sitemap.xml"})
	must(t, err)
	must(t, run.PublishSitemapEntries(t.Context(), []*pb.SitemapEntry{{Url: site + "a"}}))
	must(t, run.Advance(t.Context(), pb.RunState_RUN_STATE_SEEDING))
	startScorer(t, b, db)
	awaitSitemapEntry(t, db, site+"a")

	must(t, run.Advance(t.Context(), pb.RunState_RUN_STATE_FINISHING_REDIRECTS))
	whileOpen(t, b, func(ctx context.Context, run *bus.Run) error {
		return discard[*pb.SitemapDiscovered](ctx, run, bus.SitemapsToRead)
	})
	must(t, runclient.Follow(t.Context(), run, func(p runclient.Progress) error {
		if p.Task == runclient.Crawling && p.Waiting > 0 {
			return errors.New("the scorer admitted a URL")
		}
		return nil
	}))
}

// rejectInserts changes the schema, so its database must not come from testdb.EmptyDatabase.
func rejectInserts(t *testing.T, dsn, table string) {
	t.Helper()
	options, err := store.ParseDSN(dsn)
	must(t, err)
	conn, err := clickhouse.Open(options)
	must(t, err)
	defer conn.Close()
	must(t, conn.Exec(t.Context(), "ALTER TABLE "+table+" ADD CONSTRAINT never CHECK url = ''"))
}

// Ingesting writes to the first of these tables, and scoring to the second.
func TestARunThatTheDatabaseKeepsRejectingFails(t *testing.T) {
	t.Parallel()
	for _, table := range []string{"result_rows", "verdicts"} {
		t.Run(table, func(t *testing.T) {
			t.Parallel()
			dsn := testdb.DSN(t, "http")
			db := testdb.Store(t, dsn)
			rejectInserts(t, dsn, table)
			b, run := newRun(t)
			result := &pb.StageResult{Url: site + "robots.txt", Stage: pb.Stage_STAGE_ROBOTS_FILE}
			must(t, run.PublishResults(t.Context(), result))
			must(t, run.Advance(t.Context(), pb.RunState_RUN_STATE_SEEDING))
			startScorer(t, b, db)

			testenv.Await(t, "the run to end", func() bool {
				_, err := run.State(t.Context())
				return errors.Is(err, bus.ErrNoRun)
			})
			if got := testdb.SQL(t, db, "SELECT state, error LIKE '%5 times%never%' FROM runs"); got != "failed\t1" {
				t.Errorf("the run is stored as %q", got)
			}
		})
	}
}

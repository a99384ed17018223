// Package storedrun audits a test site in process and stores the result as a finished run, for tests of the code that
// reads runs. It needs a database, but neither a broker nor the services.
package storedrun

import (
	"cmp"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/logjoin"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/app/runclient"
	"github.com/crawlsight/crawlsight/internal/base/enum"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/internal/testenv/memaudit"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// Audit audits the site at the settings' NamedUrl, and returns the report as it is read from the database.
// It stores only what diffs and alerts read, because inserts take most of a test's time.
func Audit(t testing.TB, db *store.Store, settings *pb.Settings) *report.Report {
	t.Helper()
	return audit(t, db, settings, false)
}

// AuditWithPages is like Audit, but also stores the facts of each page, such as its title and its response.
// It compares the run with any access logs that have been loaded for the site.
func AuditWithPages(t testing.TB, db *store.Store, settings *pb.Settings) *report.Report {
	t.Helper()
	return audit(t, db, settings, true)
}

// audit follows the scorer's steps.
func audit(t testing.TB, db *store.Store, settings *pb.Settings, withPages bool) *report.Report {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, startedAt := t.Context(), time.Now()
	result := memaudit.Run(t, memaudit.Options{Rules: builtin.Rules(), Settings: settings, History: historyIn(t, db)})
	run := report.NewRun(runclient.NewID(startedAt), startedAt, settings, report.Done)
	rows := db.Run(run.ID, startedAt)

	admitted := admittedURLs(result.Emitted)
	emitted := forComparisons(result.Emitted, admitted)
	if withPages {
		emitted = result.Emitted
	}
	must(rows.Insert(ctx, []*pb.FindingsEmitted{emitted}))

	verdicts := rows.Verdicts()
	for _, page := range result.Pages {
		must(verdicts.Add(ctx, page))
	}
	must(verdicts.Finish(ctx))

	coverage := &result.Report.Coverage
	addUnadmitted(coverage, emitted, admitted)
	leftOut := coverage.Skipped[report.OverBudget] + coverage.Skipped[report.TooManyHosts] + coverage.SitemapsSkipped
	run.Truncated = leftOut > 0
	run.Pages = uint64(len(admitted))
	run.FinishedAt = time.Now().UTC().Truncate(time.Millisecond)
	result.Report.Run = run
	if withPages {
		_, err := logjoin.Join(ctx, builtin.Rules(), db, result.Report, settings)
		must(err)
	}
	must(db.SaveRun(ctx, result.Report, settings))

	stored, err := db.Report(ctx, run.ID)
	must(err)
	return stored
}

// histories holds the pages' history for each test and database. The store's own copy would take too long.
var histories sync.Map

func historyIn(t testing.TB, db *store.Store) memaudit.History {
	type key struct {
		testing.TB
		*store.Store
	}
	history, _ := histories.LoadOrStore(key{t, db}, memaudit.History{})
	return history.(memaudit.History)
}

// addUnadmitted counts as the inventory does, which these runs do without.
func addUnadmitted(coverage *report.Coverage, emitted *pb.FindingsEmitted, admitted map[string]bool) {
	reasons := map[string]string{}
	add := func(url string, reason pb.SkipReason) {
		if !admitted[url] && cmp.Or(reasons[url], report.OverBudget) == report.OverBudget {
			reasons[url] = cmp.Or(enum.SkipReasons.Name(reason), report.OverBudget)
		}
	}
	for _, entry := range emitted.SitemapEntries {
		add(entry.Url, entry.Skip)
	}
	for _, skipped := range emitted.Skipped {
		add(skipped.Discovered.GetUrl(), skipped.Reason)
	}
	for _, reason := range reasons {
		coverage.Skipped[reason]++
		coverage.Found++
	}
}

func admittedURLs(emitted *pb.FindingsEmitted) map[string]bool {
	admitted := map[string]bool{}
	for _, result := range emitted.Results {
		if result.Stage == pb.Stage_STAGE_ELIGIBILITY {
			admitted[result.Url] = true
		}
	}
	return admitted
}

// forComparisons keeps the robots.txt files, and the URLs that were found but not admitted.
func forComparisons(emitted *pb.FindingsEmitted, admitted map[string]bool) *pb.FindingsEmitted {
	return &pb.FindingsEmitted{
		Results: slices.DeleteFunc(slices.Clone(emitted.Results), func(result *pb.StageResult) bool {
			return result.Robots == nil
		}),
		SitemapEntries: slices.DeleteFunc(slices.Clone(emitted.SitemapEntries), func(entry *pb.SitemapEntry) bool {
			return admitted[entry.Url]
		}),
		Skipped: slices.DeleteFunc(slices.Clone(emitted.Skipped), func(skipped *pb.SkippedUrl) bool {
			return admitted[skipped.Discovered.GetUrl()]
		}),
	}
}

package diff

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// changesByRun groups changes by the run in which their findings are to be looked up.
type changesByRun map[report.Run][]*Change

// addHistory gives each change of a finding its totals, its first date and an example.
// It also tells the issues that have returned from the new ones.
func (c *Comparison) addHistory(ctx context.Context, changes []Change) error {
	histories, err := c.db.CauseHistories(ctx, c.After, c.Before.StartedAt)
	if err != nil {
		return err
	}
	samples := map[store.CauseKey]*report.Sample{}
	for _, cause := range c.after.Causes() {
		if cause.Sample != nil {
			samples[store.CauseKey{Rule: cause.ID, Cause: cause.Example.Cause}] = cause.Sample
		}
	}

	needExample, mayHaveReturned := changesByRun{}, changesByRun{}
	for i := range changes {
		change := &changes[i]
		f := change.Finding
		if f == nil {
			continue
		}
		runWithFinding := c.After
		if change.Kind == Fixed || change.Kind == Included || change.Kind == OnlyBefore {
			runWithFinding = c.Before
		}
		key := store.CauseKey{Rule: change.ID, Cause: f.Cause}
		history := histories[key]
		f.PagesBefore = c.before.pagesByCause[key]
		f.PagesAfter = c.after.pagesByCause[key]
		f.FirstSeen = cmp.Or(history.FirstSeen, runWithFinding.StartedAt)
		f.Sample = samples[key]
		if len(change.URLs) > 0 {
			needExample[runWithFinding] = append(needExample[runWithFinding], change)
		}
		if change.Kind == New && history.LastRun != "" {
			last := report.Run{ID: history.LastRun, Site: c.After.Site}
			mayHaveReturned[last] = append(mayHaveReturned[last], change)
		}
	}

	// A cause as common as a 404 has returned only if it is back on the same page.
	returned := map[string]bool{}
	markReturned := func(change *Change, _ *finding.Finding) {
		change.Kind = Returned
		returned[change.rowKey()] = true
	}
	if err := c.lookUpFindings(ctx, mayHaveReturned, markReturned); err != nil {
		return err
	}
	for i := range changes {
		change := &changes[i]
		if change.Kind != New {
			continue
		}
		// The rules that one cause fires on the same pages return together, whichever pages each was looked up on.
		asReturned := *change
		asReturned.Kind = Returned
		if returned[asReturned.rowKey()] {
			change.Kind = Returned
		} else if change.Finding.PagesBefore == 0 {
			change.Finding.FirstSeen = c.After.StartedAt
		}
	}
	// A URL that a run did not fetch has no stored findings, so the report's example stands in.
	for run, changes := range needExample {
		side := c.after
		if run == c.Before {
			side = c.before
		}
		for _, change := range changes {
			change.Finding.Example = side.unfetchedExample(change)
		}
	}
	return c.lookUpFindings(ctx, needExample, func(change *Change, f *finding.Finding) { change.Finding.Example = f })
}

func (s *runSide) unfetchedExample(change *Change) *finding.Finding {
	for _, g := range s.Groups {
		if g.Unfetched > 0 && change.isAbout(g.Example) {
			return &g.Example
		}
	}
	return nil
}

// lookUpFindings calls found for each change whose finding its run has on one of the change's first pages.
func (c *Comparison) lookUpFindings(
	ctx context.Context, byRun changesByRun, found func(*Change, *finding.Finding),
) error {
	for run, changes := range byRun {
		var urls []string
		for _, change := range changes {
			urls = append(urls, c.urlsIn(run, change)...)
		}
		findings, err := c.db.FindingsAt(ctx, run, urls...)
		if err != nil {
			return err
		}
		for _, change := range changes {
			var candidates []finding.Finding
			for _, url := range c.urlsIn(run, change) {
				candidates = append(candidates, findings[url]...)
			}
			if at := slices.IndexFunc(candidates, change.isAbout); at >= 0 {
				found(change, &candidates[at])
			}
		}
	}
	return nil
}

// urlsIn moves a change's URLs to the origin of a run, which may differ from the later run's.
func (c *Comparison) urlsIn(run report.Run, change *Change) (urls []string) {
	for _, url := range change.URLs {
		if path, onSite := strings.CutPrefix(url, c.After.Site+"/"); onSite {
			url = run.Site + "/" + path
		}
		urls = append(urls, url)
	}
	return urls
}

func (c Change) isAbout(f finding.Finding) bool {
	isUnmeasured := f.Status == finding.NeedsAPI
	return f.ID == c.ID && f.Cause == c.Finding.Cause && isUnmeasured == (c.Kind == Unread)
}

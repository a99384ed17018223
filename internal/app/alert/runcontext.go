package alert

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/analysis/score"
	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/urlscope"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// A runContext is one run, with what has changed since the site's earlier runs.
type runContext struct {
	*report.Report
	// failedBefore means that the run before this one failed.
	failedBefore bool
	// previous is the last scored run before this one, or nil.
	previous *report.Report
	// changes holds the changes since previous, and those that only a comparison with an older run could show.
	changes []diff.Change
	// baselineID is the oldest run that has contributed changes. The scores are compared with that run's.
	baselineID string
	scores     diff.Scores
	// moved means that the site's URL now leads to another site, such as a login or a parked domain.
	moved bool
	// robots holds the robots.txt files that have gone down, or that differ from when they were last read.
	robots []diff.Change
}

// A changeFilter selects changes.
type changeFilter func(diff.Change) bool

// loadRunContext loads a run and compares it with the site's earlier runs. Home is the site's URL in the sites file.
func loadRunContext(
	ctx context.Context, db *store.Store, id string, home weburl.URL, segment string,
) (rc runContext, err error) {
	if rc.Report, err = db.Report(ctx, id); err != nil {
		return rc, err
	}
	earlier, err := db.SweptBefore(ctx, rc.Run, diff.LookBack)
	if err != nil {
		return rc, err
	}
	rc.failedBefore = len(earlier) > 0 && earlier[0].State == report.Failed
	if rc.Run.State != report.Done {
		return rc, nil
	}

	// A site that is back is compared with itself, and not with the site that its URL led to meanwhile.
	isHome := sameHost(startURL(rc.Run), home)
	earlier = slices.DeleteFunc(earlier, func(run store.Listing) bool {
		wasElsewhere := isHome && !sameHost(startURL(run.Run), home)
		return run.State != report.Done || wasElsewhere
	})
	if earlier, err = withoutOutage(ctx, db, rc.Report, earlier); err != nil {
		return rc, err
	}
	if rc.robots, err = robotsChanges(ctx, db, rc.Run, earlier); err != nil {
		return rc, err
	}
	only, _ := rc.Only(segment) // a run from before the segment was set is compared whole
	now := cmp.Or(only, rc.Report)
	if err := rc.compareWith(ctx, db, earlier, now); err != nil {
		return rc, err
	}
	err = rc.addReturns(ctx, db, now)
	return rc, err
}

// withoutOutage drops the latest runs in which the whole site was a placeholder, once it no longer is.
func withoutOutage(
	ctx context.Context, db *store.Store, now *report.Report, earlier []store.Listing,
) ([]store.Listing, error) {
	if isReplaced(now) {
		return earlier, nil
	}
	for i, run := range earlier {
		r, err := db.Report(ctx, run.ID)
		if err != nil || !isReplaced(r) {
			return earlier[i:], err
		}
	}
	return nil, nil
}

// compareWith goes back through scored runs, latest first, until no finding is left that may be a regression.
// A regression would otherwise be missed whenever the run before it could not measure the affected pages.
func (rc *runContext) compareWith(
	ctx context.Context, db *store.Store, earlier []store.Listing, now *report.Report,
) error {
	undecided := changeFilter(func(diff.Change) bool { return true })
	for _, run := range earlier {
		before, err := db.Report(ctx, run.ID)
		if err != nil {
			return err
		}
		c, err := diff.Compare(ctx, db, before, now)
		if errors.Is(err, store.ErrNoPageClasses) {
			return nil // the run is being deleted, and so are the older runs
		} else if err != nil {
			return err
		}
		if rc.previous == nil {
			rc.setPrevious(before, c)
		} else if isNews := rc.withoutAlerted(undecided); slices.ContainsFunc(c.Changes, isNews) {
			rc.addOlderChanges(c, isNews)
		}
		undecided = stillUndecided(c, before, rc.Report, undecided)
		if undecided == nil {
			return nil
		}
	}
	return nil
}

func (rc *runContext) setPrevious(previous *report.Report, c *diff.Comparison) {
	rc.previous = previous
	rc.baselineID = previous.Run.ID
	rc.scores = c.Scores
	rc.changes = slices.Concat(c.Changes, rc.outagesAmong(c.Uncompared))
	was, is := startURL(previous.Run), startURL(rc.Run)
	isSameSite := sameHost(was, is) || c.Pages.Both > 0 && urlscope.SameOwner(was, is)
	rc.moved = !isSameSite
}

// outagesAmong returns the placeholders that cap the score and that the previous run had nowhere, as new.
// That run may have read other pages, or lacked the rules, but such a site cannot wait for a comparison.
func (rc *runContext) outagesAmong(uncompared []diff.Change) (outages []diff.Change) {
	hadPlaceholders := slices.ContainsFunc(rc.previous.Groups, func(g report.Group) bool {
		return builtin.Rules().IsPlaceholder(g.ID) && g.Status == finding.Fail && g.Scope != finding.Page
	})
	value := rc.Scores.Search.Value
	if hadPlaceholders || value == nil || *value > score.Cap {
		return nil
	}
	for _, c := range uncompared {
		if c.Kind == diff.OnlyAfter && isPlaceholder(c) && c.Finding.PagesBefore == 0 {
			c.Kind = diff.New
			outages = append(outages, c)
		}
	}
	return outages
}

// withoutAlerted narrows a filter to the issues that the comparisons with newer runs raise no alert for.
func (rc *runContext) withoutAlerted(filter changeFilter) changeFilter {
	alerted := slices.DeleteFunc(slices.Clone(rc.changes), func(c diff.Change) bool {
		return c.Finding == nil || rc.kindOf(c) == ""
	})
	return func(c diff.Change) bool {
		isSameIssue := func(other diff.Change) bool { return other.ID == c.ID && other.Finding.Cause == c.Finding.Cause }
		return filter(c) && (c.Finding == nil || !slices.ContainsFunc(alerted, isSameIssue))
	}
}

// addOlderChanges adds the undecided changes that an older run shows, and makes that run the baseline.
// Its changes of scores and its crawlers that lost access replace those of the newer runs.
func (rc *runContext) addOlderChanges(c *diff.Comparison, undecided changeFilter) {
	isConsequence := func(change diff.Change) bool { return change.Kind == diff.Score || change.Kind == diff.Lost }
	rc.baselineID = c.Before.ID
	rc.scores = c.Scores
	rc.changes = slices.DeleteFunc(rc.changes, isConsequence)
	for _, change := range c.Changes {
		if undecided(change) || isConsequence(change) {
			rc.changes = append(rc.changes, change)
		}
	}
}

// stillUndecided narrows a filter to the changes that only a run older than before can show.
// It returns nil if there can be no such change.
func stillUndecided(c *diff.Comparison, before, after *report.Report, undecided changeFilter) changeFilter {
	var issues []diff.Change
	for _, change := range c.Uncompared {
		if change.IsUnknownBefore() && kindOfRule[change.ID] != "" && undecided(change) {
			issues = append(issues, change)
		}
	}
	listsNothing := after.Coverage.SitemapURLs == 0 && !diff.SitemapsUnread(after)
	mayBeEmptied := listsNothing && diff.SitemapsUnread(before) && undecided(diff.Change{Kind: diff.Emptied})
	if len(issues) == 0 && !mayBeEmptied {
		return nil
	}
	return func(change diff.Change) bool {
		if change.Finding == nil {
			return mayBeEmptied && change.Kind == diff.Emptied
		}
		return slices.ContainsFunc(issues, change.Overlaps)
	}
}

func startURL(run report.Run) weburl.URL { return weburl.FromString(run.StartURL) }

func sameHost(a, b weburl.URL) bool {
	return strings.TrimPrefix(a.Hostname(), "www.") == strings.TrimPrefix(b.Hostname(), "www.")
}

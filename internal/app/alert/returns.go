package alert

import (
	"context"
	"errors"
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/store"
)

// maxRunsBetween is how many rechecks and audits between two sweeps are searched for a repair.
const maxRunsBetween = 20

// addReturns adds the issues that the previous sweep had, that a recheck or an audit then found fixed, and that are
// back. The two sweeps alone show no change, and the owner was last told that all is well.
func (rc *runContext) addReturns(ctx context.Context, db *store.Store, now *report.Report) error {
	if rc.previous == nil {
		return nil
	}
	between, err := db.RunsBetween(ctx, rc.previous.Run, rc.Run, maxRunsBetween)
	if err != nil {
		return err
	}
	// Without a status, only the pages that both runs have fetched are compared.
	fetched := *now
	fetched.Status = nil
	for _, run := range between {
		before, err := db.Report(ctx, run.ID)
		if err != nil {
			return err
		}
		c, err := diff.Compare(ctx, db, before, &fetched)
		if errors.Is(err, store.ErrNoPageClasses) {
			continue
		} else if err != nil {
			return err
		}
		rc.markSpread(slices.Concat(c.Changes, c.Uncompared))
		isReturn := rc.withoutAlerted(rc.isBackSincePrevious)
		for _, change := range slices.Concat(c.Changes, beyondSample(before, c.Uncompared)) {
			if isReturn(change) {
				change.Kind = diff.Returned
				rc.addReturn(change, c)
			}
		}
	}
	return nil
}

// markSpread marks as widened the issues that were on no page of the run in between, and are now on a large part of
// the site. The previous sweep had them too, so no rise since then would show.
func (rc *runContext) markSpread(changes []diff.Change) {
	for _, c := range changes {
		if c.Finding != nil && c.Finding.PagesBefore == 0 && rc.hasSpreadFrom(report.Estimate{}, c) {
			c.Finding.Widened = true
		}
	}
}

// beyondSample returns, as new, the issue that a recheck found on no page and that other pages now have.
// A recheck fetches a sample, which the next sweep's pages may well miss.
func beyondSample(recheck *report.Report, uncompared []diff.Change) (changes []diff.Change) {
	if recheck.Run.Recheck == nil || recheck.Coverage.Unread > 0 || recheck.Coverage.HTML < aggregate.TemplateMinPages {
		return nil
	}
	for _, c := range uncompared {
		f := c.Finding
		if c.Kind == diff.OnlyAfter && f.Cause == recheck.Run.Recheck.Cause && f.PagesBefore == 0 && f.Widened {
			c.Kind = diff.New
			changes = append(changes, c)
		}
	}
	return changes
}

// isBackSincePrevious takes a change since a run between the two sweeps.
func (rc *runContext) isBackSincePrevious(c diff.Change) bool {
	if !c.Kind.IsRegression() || rc.kindOf(c) == "" {
		return false
	}
	// A small audit can make a page or two look like an issue that has widened.
	brokenAgain := c.Pages - c.Finding.NewURLs
	wasFixed := brokenAgain >= aggregate.TemplateMinPages || brokenAgain > 0 && c.Finding.PagesBefore == 0
	return wasFixed && slices.ContainsFunc(rc.previous.Groups, func(g report.Group) bool {
		return g.ID == c.ID && g.Example.Cause == c.Finding.Cause
	})
}

// addReturn makes the alert lead to the comparison that shows the change, unless the run has other alerts.
func (rc *runContext) addReturn(change diff.Change, c *diff.Comparison) {
	if !slices.ContainsFunc(rc.changes, func(other diff.Change) bool { return rc.kindOf(other) != "" }) {
		rc.baselineID = c.Before.ID
	}
	rc.changes = append(rc.changes, change)
}

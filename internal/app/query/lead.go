package query

import (
	"context"
	"errors"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/visibility"
	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/store"
)

// A Lead is what a report starts with: the state of the site, what changed, and what to do first.
type Lead struct {
	// Visibility is nil, and Fixes is empty, for a run by a version that gave no answers.
	Visibility *visibility.Summary `json:"visibility,omitempty"`
	Fixes      []report.Fix        `json:"fixes"`
	// Status includes the logs, acceptances and rechecks since the run, up to the site's next run. It may be nil.
	Status *report.Status `json:"-"`
	// Changes is nil if there is no earlier run to compare with.
	Changes *diff.Diff `json:"-"`
}

// Lead returns the lead of a scored run's report, or of its segment's.
func (r Reader) Lead(ctx context.Context, stored *report.Report) (*Lead, error) {
	lead, err := r.leadWithoutChanges(ctx, stored)
	if err != nil || stored.Run.Recheck != nil {
		return lead, err
	}
	previous, err := r.Previous(ctx, stored.Run)
	if previous == nil || err != nil {
		return lead, err
	}
	comparison, err := diff.Compare(ctx, r.Store, previous, stored)
	if errors.Is(err, store.ErrNoPageClasses) {
		return lead, nil
	} else if err != nil {
		return nil, err
	}
	lead.Changes = &comparison.Diff
	return lead, nil
}

func (r Reader) leadWithoutChanges(ctx context.Context, stored *report.Report) (*Lead, error) {
	lead := &Lead{Fixes: []report.Fix{}, Status: stored.Status}
	status, details, err := r.Store.StatusAfter(ctx, stored.Run)
	switch {
	case errors.Is(err, store.ErrNoStatus):
	case err != nil:
		return nil, err
	case stored.Run.Segment != "":
		lead.Visibility = details.Answers.Only(stored.Run.Segment).Summary()
		lead.Fixes = report.Fixes(lead.Visibility, nil)
	default:
		lead.Status, lead.Visibility = status, status.Visibility
		lead.Fixes = report.Fixes(lead.Visibility, status.Groups)
	}
	return lead, nil
}

// HasOtherSiteScores reports whether a run alone does not describe its site, so that its report leads with the status.
func (l *Lead) HasOtherSiteScores(r *report.Report) bool {
	return l.Status != nil && (!l.Status.IsFromOneRun() || !l.Status.Scores.HasValuesOf(r.Scores))
}

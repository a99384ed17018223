package alert

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/sitemaprules"
	"github.com/crawlsight/crawlsight/internal/analysis/watch"
	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/store"
)

// withoutIncidents drops the alerts of a run that say nothing but what the site's watcher has said since the last run.
func (o Outbox) withoutIncidents(ctx context.Context, rc runContext, alerts []*Alert) ([]*Alert, error) {
	if len(alerts) == 0 {
		return nil, nil
	}
	since := rc.Run.StartedAt.Add(-24 * time.Hour)
	if rc.previous != nil {
		since = rc.previous.Run.StartedAt
	}
	rows, err := o.Store.Alerts(ctx, store.AlertFilter{Name: o.Site, Since: since}, 0, maxPending)
	if err != nil {
		return nil, err
	}
	states, err := o.Store.WatchStates(ctx, o.Site)
	if err != nil {
		return nil, err
	}
	state := cmp.Or(states[o.Site], &watch.State{})
	var told toldFaults
	closed := map[string]bool{}
	for _, row := range rows { // the latest first
		a, err := Read(row)
		if err != nil {
			return nil, err
		}
		wasSent := row.State == Pending || row.State == Delivered || len(o.Receivers) == 0
		switch n := a.Incident; {
		case n == nil || !wasSent || closed[n.ID]:
		case n.Stage == watch.Closed && n.ToldAt.Before(rc.Run.StartedAt):
			closed[n.ID] = true // so what the run has found is new again
		case state.Incident(n.Problem.Key) != nil: // it may have grown since its last message
			told = append(told, state.Incident(n.Problem.Key).Fault)
		default:
			told = append(told, n.Fault)
		}
	}
	return slices.DeleteFunc(alerts, told.explain), nil
}

type toldFaults []watch.Fault

// explain reports whether an alert is about some of the faults, and about nothing else.
func (faults toldFaults) explain(a *Alert) bool {
	isConsequence := func(c diff.Change) bool { return c.Score != nil || c.Access != nil }
	causes := slices.DeleteFunc(slices.Clone(a.Changes), isConsequence)
	return len(causes) > 0 && !slices.ContainsFunc(causes, func(c diff.Change) bool {
		return !slices.ContainsFunc(faults, func(f watch.Fault) bool { return isSameFault(c, f) })
	})
}

func isSameFault(c diff.Change, f watch.Fault) bool {
	switch {
	case c.Robots != nil && c.Robots.Down:
		return f.Subject == watch.RobotsDown && slices.Equal(c.URLs, f.URLs)
	case c.Robots != nil:
		return f.Subject == watch.RobotsEdit && slices.Equal(c.URLs, f.URLs)
	case c.Finding == nil:
		return false
	case c.ID == sitemaprules.NewsStale.ID:
		return f.Subject == watch.FeedStale && slices.Equal(c.URLs, f.URLs)
	case c.ID == sitemaprules.SitemapUnreachable.ID:
		return f.Subject == watch.FeedDown && slices.Equal(c.URLs, f.URLs)
	case c.Finding.ByRobots && f.Subject == watch.RobotsEdit:
		return true
	}
	// A few new articles say nothing of a section that has the same issue. An outage of the home page does.
	others := c.Pages - max(c.Finding.NewURLs, f.Failing()+f.Fixed)
	isOutage := f.OnHome && f.Problem.IsOutage()
	return f.Problem.Key == watch.KeyOf(builtin.Rules(), c.ID, c.Finding.Cause) &&
		(others < aggregate.TemplateMinPages || isOutage)
}

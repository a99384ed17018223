package query

import (
	"context"
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/rules/robotsrules"
	"github.com/crawlsight/crawlsight/internal/app/alert"
	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/store"
)

// alertsPerSite is how many of a site's latest alerts can count as open.
const alertsPerSite = 20

// addOpenAlerts adds the alerts of runs to each site's OpenAlerts.
// An alert is open if the site's last sweep raised it, or if the site's last scored run still has its issue.
func (r Reader) addOpenAlerts(ctx context.Context, sites []Site) error {
	var names, scored []string
	for _, s := range sites {
		names = append(names, s.Name)
		if s.Scored != nil {
			scored = append(scored, s.Scored.ID)
		}
	}
	rows, err := r.Store.RecentAlerts(ctx, names, alertsPerSite)
	if err != nil || len(rows) == 0 {
		return err
	}
	problems, err := r.Store.Problems(ctx, scored)
	if err != nil {
		return err
	}
	for _, row := range rows {
		a, err := alert.Read(row)
		at := slices.Index(names, row.Name)
		if err != nil || at < 0 {
			return err
		}
		s := &sites[at]
		isOpen := a.Run.ID == s.lastSwept || s.Scored != nil && hasCauseOf(a, problems[s.Scored.ID])
		if a.Logs != nil && s.Scored != nil {
			scored, err := r.Store.Report(ctx, s.Scored.ID)
			if err != nil {
				return err
			}
			isOpen = a.Logs.IsStillIn(scored)
		}
		if isOpen && !slices.Contains(s.OpenAlerts, a.Title) {
			s.OpenAlerts = append(s.OpenAlerts, a.Title)
		}
	}
	return nil
}

func hasCauseOf(a alert.Alert, causes []store.CauseKey) bool {
	if a.Kind == alert.RobotsDown {
		return slices.ContainsFunc(causes, func(c store.CauseKey) bool {
			return c.Rule == robotsrules.RobotsUnreachable.ID
		})
	}
	return slices.ContainsFunc(a.Changes, func(c diff.Change) bool {
		if c.Finding == nil || !c.Kind.NeedsAction() {
			return false
		}
		return slices.Contains(causes, store.CauseKey{Rule: c.ID, Cause: c.Finding.Cause})
	})
}

// AlertsQuery requests alerts.
type AlertsQuery struct {
	Site  string `query:"site" maxLength:"10000" doc:"The name of a site"`
	State string `query:"state" enum:"pending,delivered,abandoned,recorded"`
	Paged
}

// An Alert is an alert as it was sent, with its delivery state.
type Alert struct {
	alert.Alert
	State string `json:"state" enum:"pending,delivered,abandoned,recorded"`
	Error string `json:"error,omitempty"`
}

// Alerts is a list of alerts, the latest first.
type Alerts struct {
	Alerts []Alert `json:"alerts"`
	Paging
}

// Alerts lists the alerts that match a query.
func (r Reader) Alerts(ctx context.Context, query AlertsQuery) (*Alerts, error) {
	rows, paging, err := fetchPage(query.Paged, r.pageSize(), func(offset, limit int) ([]store.Alert, error) {
		return r.Store.Alerts(ctx, store.AlertFilter{Name: query.Site, State: query.State}, offset, limit)
	})
	result := &Alerts{Alerts: []Alert{}, Paging: paging}
	for _, row := range rows {
		a, err := alert.Read(row)
		if err != nil {
			return nil, err
		}
		result.Alerts = append(result.Alerts, Alert{a, row.State, row.Error})
	}
	return result, err
}

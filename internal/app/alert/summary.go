package alert

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/score"
	"github.com/crawlsight/crawlsight/internal/analysis/watch"
	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// Summarise stores the site's summary of the time from since to due. Storing it again changes nothing.
func (o Outbox) Summarise(ctx context.Context, since, due time.Time) error {
	s := summary{Outbox: o, since: since}
	for _, add := range []func(context.Context) error{s.addRun, s.addWatch, s.addAlerts, s.addStatus} {
		if err := add(ctx); err != nil {
			return err
		}
	}
	return o.save(ctx, []*Alert{{
		ID:       fmt.Sprintf("summary_%016x", xxh3.HashString(fmt.Sprint(o.Site, " ", due.Unix()))),
		Kind:     Summary,
		Kinds:    []Kind{Summary},
		Site:     o.Site,
		Title:    "Summary: " + strings.Join(s.headline, ", "),
		Details:  s.details,
		Changes:  []diff.Change{},
		RaisedAt: due,
	}})
}

type summary struct {
	Outbox
	since             time.Time
	headline, details []string
}

func (s *summary) addList(heading string, items []string) {
	if len(items) > maxRows {
		items = append(items[:maxRows:maxRows], "and "+text.Number(len(items)-maxRows)+" more")
	}
	if len(items) > 0 {
		s.details = append(s.details, heading+"\n- "+strings.Join(items, "\n- "))
	}
}

func minuteOf(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04 UTC") }

func (s *summary) addRun(ctx context.Context) error {
	runs, err := s.Store.RunsNamed(ctx, s.Site, 0, 1)
	if len(runs) == 0 {
		return err
	}
	run := runs[0]
	if run.State != report.Done {
		s.details = append(s.details, fmt.Sprintf("The audit of %s has no result: its state is %s. %s",
			minuteOf(run.StartedAt), run.State, run.Error))
		if run.State == report.Failed {
			s.headline = append(s.headline, "the last audit failed")
		}
		return nil
	}
	site := run.OfSite()
	s.headline = append(s.headline,
		"search "+score.FormatSite(site.Search, site.SearchUnread), "AI "+score.FormatSite(site.AI, site.AIUnread))
	s.details = append(s.details, fmt.Sprintf("The last audit, of %s, checked %s.",
		minuteOf(run.StartedAt), text.Count(run.Reached(), "URL")))
	return nil
}

func (s *summary) addWatch(ctx context.Context) error {
	states, err := s.Store.WatchStates(ctx, s.Site)
	state := states[s.Site]
	if state == nil {
		return err
	}
	if !state.IsRunning(time.Now()) {
		s.details = append(s.details, "New articles have not been watched since "+minuteOf(state.PolledAt)+".")
		return nil
	}
	counts, err := s.Store.CountArticles(ctx, s.Site, s.since)
	all := 0
	for _, articles := range counts {
		all += articles
	}
	s.headline = append(s.headline, text.Count(all, "new article"), text.Count(len(state.Incidents), "open incident"))
	s.details = append(s.details, fmt.Sprintf("%s since %s: %s without a problem, and %s failing.",
		text.Count(all, "new article"), minuteOf(s.since), text.Number(counts[watch.OK]), text.Number(counts[watch.Failing])))
	var open []string
	for _, i := range state.Incidents {
		open = append(open, IncidentTitle(i.Fault))
	}
	s.addList("Open incidents:", open)
	return err
}

func (s *summary) addAlerts(ctx context.Context) error {
	rows, err := s.Store.Alerts(ctx, store.AlertFilter{Name: s.Site, Since: s.since}, 0, maxPending)
	var titles []string
	for _, row := range rows {
		titles = append(titles, row.Title)
	}
	s.headline = append(s.headline, text.Count(len(rows), "alert"))
	s.addList("Alerts since "+minuteOf(s.since)+":", titles)
	return err
}

func (s *summary) addStatus(ctx context.Context) error {
	site, err := s.Store.Site(ctx, s.Site, "")
	if errors.Is(err, store.ErrNoStatus) {
		return nil
	} else if err != nil {
		return err
	}
	statuses, err := s.Store.Statuses(ctx, site, 1)
	if err != nil {
		return err
	}
	var failures []string
	for _, issue := range statuses[0].Issues() {
		if issue.Status == finding.Fail {
			failures = append(failures, issue.Title+": "+text.Count(issue.Pages, "URL")+" at the last check")
		}
	}
	s.addList("Failures on the whole site:", failures)
	return nil
}

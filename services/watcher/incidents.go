package watcher

import (
	"context"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/watch"
)

const (
	// maxHold is how long an incident is not opened while more of a burst of articles is being checked.
	// A failed request has taken longer to confirm, and is held less.
	maxHold       = 6 * time.Second
	maxHoldIfDown = time.Second
	// rechecksPerPoll bounds the incidents for which one poll checks a page.
	rechecksPerPoll = 3
)

// An incidentSchedule says when a site's incidents are next looked at.
type incidentSchedule struct {
	reportAt, saveAt, holdUntil time.Time
	// afterEdit means that the pages that robots.txt blocks are to be checked again.
	afterEdit bool
	// recheckedAt holds when a page of each incident was last checked for a fix, by the incident's key.
	recheckedAt map[string]time.Time
	rechecks    int
}

// noteChange is called when a page's confirmed problems have changed.
func (s *site) noteChange(before, after *watch.Page, now time.Time) {
	schedule := &s.incidents
	bringForward(&schedule.reportAt, now.Add(savePause))
	for _, problem := range after.Problems {
		if s.state.Incident(problem.Key) != nil {
			continue
		}
		hold := maxHold
		if problem.IsOfRequest() {
			hold = maxHoldIfDown
		}
		bringForward(&schedule.holdUntil, now.Add(hold))
	}
	// A fix of one page is often a fix of all.
	for _, problem := range before.Problems {
		if after.HasProblem(problem.Key) {
			continue
		}
		isOpen := s.state.Incident(problem.Key) != nil
		if isOpen && now.Sub(s.state.Rechecks[problem.Key]) > s.every.Slow() {
			s.recheckAll(problem.Key, now)
		}
		if problem.Agent != "" {
			s.checker.retryBlockedAgents.Store(true)
		}
	}
}

func (s *site) recheckAll(key string, now time.Time) {
	s.state.Rechecks[key] = now
	bringForward(&s.incidents.saveAt, now.Add(savePause))
	bringForward(&s.pages.loadAt, now)
	for _, p := range s.pages.fronts {
		if p.HasProblem(key) {
			p.CheckNow(now)
		}
	}
}

// recheckIncidents checks one article of each incident: at every poll at first, and later less often.
func (s *site) recheckIncidents(ctx context.Context, now time.Time) error {
	schedule := &s.incidents
	recheckedAt := map[string]time.Time{}
	var urls []string
	schedule.rechecks++
	for _, i := range s.state.Incidents {
		key := i.Problem.Key
		keyPages := i.Failing() - i.Articles // their URLs come first
		articles := i.URLs[min(len(i.URLs), keyPages):]
		recheckedAt[key] = schedule.recheckedAt[key]
		isEveryPoll := now.Sub(i.OpenedAt) < time.Hour && !i.Problem.Check.IsSampled()
		isDue := isEveryPoll || now.Sub(recheckedAt[key]) >= s.every.Slow()
		if i.Subject == watch.Pages && len(articles) > 0 && isDue && len(urls) < rechecksPerPoll {
			urls = append(urls, articles[schedule.rechecks%len(articles)])
			recheckedAt[key] = now
		}
	}
	schedule.recheckedAt = recheckedAt
	for _, url := range urls {
		if p := s.pages.articles[url]; p != nil {
			p.CheckNow(now)
		}
	}
	return s.checkArticles(ctx, urls, now)
}

// reportPages brings the incidents up to date with the pages.
func (s *site) reportPages(ctx context.Context, now time.Time) error {
	schedule := &s.incidents
	if err := s.savePages(ctx, now); err != nil {
		return err
	}
	faults, err := s.Store.Faults(ctx, s.entry.Name, s.state.Incidents, now)
	if err != nil {
		return err
	}
	for _, f := range faults {
		if schedule.afterEdit && f.Problem.ByRobots {
			s.recheckAll(f.Problem.Key, now)
		}
	}
	schedule.afterEdit = false

	mayOpen := !now.Before(schedule.holdUntil) || !s.pages.hasUndecided()
	if mayOpen {
		schedule.holdUntil = time.Time{}
	} else {
		schedule.reportAt = now.Add(savePause)
	}
	if len(s.state.Incidents) > 0 {
		bringForward(&schedule.saveAt, now) // their counts may have changed
	}
	return s.raise(ctx, s.state.ReportPages(faults, mayOpen, now))
}

func (set *pageSet) hasUndecided() bool {
	for _, p := range set.articles {
		if p.Status == watch.Waiting || p.Status == watch.Confirming {
			return true
		}
	}
	return false
}

// raise stores the alerts before the state. After a crash between the two, the same alerts are stored again.
func (s *site) raise(ctx context.Context, notices []watch.Notice) error {
	if len(notices) == 0 {
		return nil
	}
	alerts, err := s.Outbox(s.entry).Tell(ctx, notices)
	if err != nil {
		return err
	}
	if err := s.saveState(ctx, time.Time{}); err != nil {
		return err
	}
	for _, a := range alerts {
		if s.Observer != nil {
			s.Observer.Raised(a)
		}
	}
	return s.Notify(ctx, s.entry)
}

func (s *site) saveState(ctx context.Context, _ time.Time) error {
	s.incidents.saveAt = time.Time{}
	return s.Store.SaveWatchState(ctx, s.entry.Name, s.state)
}

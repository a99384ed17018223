package watcher

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"go.uber.org/zap"
	"google.golang.org/protobuf/proto"

	"github.com/crawlsight/crawlsight/internal/analysis/watch"
	"github.com/crawlsight/crawlsight/internal/app/sweep"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/gather/crawl"
	"github.com/crawlsight/crawlsight/internal/gather/httpclient"
	"github.com/crawlsight/crawlsight/internal/model/urlscope"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// requestsPerPoll is all that a site gets while it publishes nothing.
const requestsPerPoll = 5

var errPauseIsOver = errors.New("the site had asked for a long pause")

// A site is one site's watch. Only the goroutine of run uses its fields, apart from the checker.
type site struct {
	Deps
	entry   sweep.Site
	every   watch.Interval
	log     *zap.Logger
	state   *watch.State
	checker *checker
	// isUnresolved means that the site has been down since its watch first began, so its URL may yet lead elsewhere.
	isUnresolved bool

	robots    robotsFile
	feeds     feedSet
	pages     pageSet
	incidents incidentSchedule
	inventory inventoryFeed

	pollAt, restartAt time.Time
	tasks             sync.WaitGroup
	results           chan result
}

// A result applies the outcome of a task to its site.
type result func(context.Context) error

func openSite(ctx context.Context, deps Deps, entry sweep.Site, log *zap.Logger) (*site, error) {
	s := &site{Deps: deps, entry: entry, every: watch.Interval(entry.Watch), log: log, results: make(chan result)}
	states, err := s.Store.WatchStates(ctx, entry.Name)
	if err != nil {
		return nil, err
	}
	s.state = cmp.Or(states[entry.Name], &watch.State{})
	settings := proto.CloneOf(entry.Settings)
	// Later checks confirm a failure. They are too few to be its cause, and a pause would hold up the alert.
	settings.RetryFor, settings.HostPause, settings.Deadline = nil, nil, nil
	if err := s.resolve(ctx, settings); err != nil {
		return nil, err
	}
	s.checker = newChecker(deps, settings)
	s.inventory.checks = s.Store.WatchChecks(settings)
	return s, cmp.Or(s.loadRobots(), s.loadKeyPages(ctx))
}

// resolve sets the start URL. A site that is down, or that now redirects to someone else, keeps the one that it had.
func (s *site) resolve(ctx context.Context, settings *pb.Settings) error {
	named := s.entry.Target.String()
	if s.state.NamedURL != named {
		s.state = &watch.State{NamedURL: named, StartedAt: time.Now().UTC(), Revision: s.state.Revision}
	}
	if s.state.Sources == nil {
		s.state.Sources, s.state.Rechecks = map[string]*watch.Source{}, map[string]time.Time{}
	}
	s.state.Every = s.entry.Watch

	err := crawl.NewPreflight(settings, s.Limiter).Resolve(ctx, s.entry.Target)
	if _, isDown := errors.AsType[*httpclient.Error](err); err != nil && !isDown {
		return err
	}
	was, wasErr := weburl.Parse(s.state.StartURL)
	is := weburl.FromString(settings.StartUrl)
	if err == nil && (wasErr != nil || was.Origin() != is.Origin() && urlscope.SameOwner(was, is)) {
		s.state.StartURL, s.state.Robots = settings.StartUrl, nil
	}
	s.isUnresolved = s.state.StartURL == ""
	settings.StartUrl = cmp.Or(s.state.StartURL, named)
	return nil
}

func (s *site) run(ctx context.Context) error {
	defer s.checker.Close()
	defer s.tasks.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s.log.Info("watching a site", zap.String("url", s.checker.Start().String()), zap.Duration("every", s.entry.Watch))

	// The last watcher may have died between storing a page and its alert, or the alert and its delivery.
	s.pages.loadAt, s.incidents.reportAt = time.Now(), time.Now()
	if err := s.Notify(ctx, s.entry); err != nil {
		return err
	}
	for {
		if err := s.doWhatIsDue(ctx, time.Now().UTC()); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Until(s.nextDue())):
		case apply := <-s.results:
			if err := apply(ctx); err != nil {
				return err
			}
		}
	}
}

// start runs a task beside the site's goroutine. An error ends the site's watch.
func (s *site) start(ctx context.Context, task func() (result, error)) {
	s.tasks.Go(func() {
		apply, err := task()
		if err != nil {
			apply = func(context.Context) error { return err }
		}
		select {
		case s.results <- apply:
		case <-ctx.Done():
		}
	})
}

func (s *site) doWhatIsDue(ctx context.Context, now time.Time) error {
	if !s.restartAt.IsZero() && !now.Before(s.restartAt) {
		return errPauseIsOver
	}
	if !now.Before(s.pollAt) {
		s.pollAt = now.Add(s.entry.Watch)
		if err := s.poll(ctx, now); err != nil {
			return err
		}
	}
	for _, step := range []struct {
		at *time.Time
		do func(context.Context, time.Time) error
	}{
		{&s.pages.saveAt, s.savePages},
		{&s.incidents.reportAt, s.reportPages},
		{&s.incidents.saveAt, s.saveState},
		{&s.pages.loadAt, s.loadDueArticles},
		{&s.inventory.refreshAt, s.refreshInventory},
	} {
		if step.at.IsZero() || now.Before(*step.at) {
			continue
		}
		*step.at = time.Time{}
		if err := step.do(ctx, now); err != nil {
			return err
		}
	}
	s.startChecks(ctx, now)
	return nil
}

func (s *site) nextDue() time.Time {
	next := s.pollAt
	for _, at := range []time.Time{
		s.pages.saveAt, s.incidents.reportAt, s.incidents.saveAt, s.pages.loadAt, s.inventory.refreshAt, s.pages.checkAt,
	} {
		bringForward(&next, at)
	}
	return next
}

// bringForward sets a time to another, if that is earlier. The zero time is never.
func bringForward(due *time.Time, at time.Time) {
	if !at.IsZero() && (due.IsZero() || at.Before(*due)) {
		*due = at
	}
}

func (s *site) poll(ctx context.Context, now time.Time) error {
	s.pollRobots(ctx)
	if s.checker.policy.Load() == nil {
		return nil // nothing may be requested before robots.txt, whose result brings the next poll forward
	}
	s.pages.home.CheckNow(now)
	const robotsAndHome = 2
	// A site that is down may be slowed down, and the home page must not wait behind the rest.
	if s.pages.home.Status != watch.Confirming || !s.pages.home.IsDown() {
		feedRequests := s.pollFeeds(ctx)
		s.pollFronts(now, requestsPerPoll-robotsAndHome-feedRequests)
	}
	if now.Sub(s.state.PolledAt) >= watch.SaveEvery {
		s.state.PolledAt, s.incidents.saveAt = now, now
		s.expireEdits(now)
		if len(s.state.Incidents) > 0 {
			bringForward(&s.incidents.reportAt, now) // an article may have become too old
		}
	}
	return s.recheckIncidents(ctx, now)
}

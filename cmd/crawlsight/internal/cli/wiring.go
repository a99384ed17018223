package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/app/runclient"
	"github.com/crawlsight/crawlsight/internal/app/sweep"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/bus"
	"github.com/crawlsight/crawlsight/internal/gather/crawl"
	"github.com/crawlsight/crawlsight/internal/gather/ratelimit"
	"github.com/crawlsight/crawlsight/internal/store"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
	"github.com/crawlsight/crawlsight/services/console"
	"github.com/crawlsight/crawlsight/services/discovery"
	"github.com/crawlsight/crawlsight/services/eligibility"
	"github.com/crawlsight/crawlsight/services/fetcher"
	"github.com/crawlsight/crawlsight/services/renderer"
	"github.com/crawlsight/crawlsight/services/robots"
	"github.com/crawlsight/crawlsight/services/scorer"
	"github.com/crawlsight/crawlsight/services/uadiff"
	"github.com/crawlsight/crawlsight/services/watcher"
)

// The names that `crawlsight service` accepts.
const (
	fetcherService     = "fetcher"
	robotsService      = "robots"
	eligibilityService = "eligibility"
	rendererService    = "renderer"
	uadiffService      = "uadiff"
	discoveryService   = "discovery"
	scorerService      = "scorer"
	// watcherService works on sites, and not on runs.
	watcherService = "watcher"
)

// serviceNames lists every service that works on runs, in pipeline order.
var serviceNames = []string{
	fetcherService,
	robotsService,
	eligibilityService,
	rendererService,
	uadiffService,
	discoveryService,
	scorerService,
}

// cancelServices are enough to empty the queues of a cancelled run.
var cancelServices = []string{fetcherService, robotsService, eligibilityService, scorerService}

// localServices returns the services that a command runs in its own process: all of them, or none with --no-workers.
func localServices(noWorkers bool) []string {
	if noWorkers {
		return nil
	}
	return serviceNames
}

// serviceDeps holds the dependencies that the services of one process share.
type serviceDeps struct {
	bus     *bus.Bus
	limiter *ratelimit.Limiter
	// store may be nil in a process without the scorer.
	store *store.Store
	// browser is nil in a service process without the renderer. Its watcher then sends its pages to a renderer.
	browser *renderer.Browser
	// retryTimeout is how long to wait for an unavailable broker or database.
	retryTimeout time.Duration
	// fetchWorkers is the value of --workers.
	fetchWorkers int
}

// runService wires one service to its dependencies and runs it until ctx is done.
func (deps serviceDeps) runService(ctx context.Context, name, runID string) error {
	registry := builtin.Rules()
	switch name {
	case fetcherService:
		return fetcher.Run(ctx, fetcher.Deps{Bus: deps.bus, Limiter: deps.limiter, Workers: deps.fetchWorkers, RunID: runID})
	case robotsService:
		return robots.Run(ctx, robots.Deps{Bus: deps.bus, Rules: registry, Limiter: deps.limiter, RunID: runID})
	case eligibilityService:
		return eligibility.Run(ctx, eligibility.Deps{Bus: deps.bus, Rules: registry, RunID: runID})
	case rendererService:
		return renderer.Run(ctx, renderer.Deps{Bus: deps.bus, Limiter: deps.limiter, Browser: deps.browser, RunID: runID})
	case uadiffService:
		return uadiff.Run(ctx, uadiff.Deps{Bus: deps.bus, Rules: registry, Limiter: deps.limiter, RunID: runID})
	case discoveryService:
		return discovery.Run(ctx, discovery.Deps{Bus: deps.bus, Rules: registry, Limiter: deps.limiter, RunID: runID})
	case scorerService:
		return scorer.Run(ctx, scorer.Deps{
			Bus:          deps.bus,
			Rules:        registry,
			Store:        deps.store,
			RetryTimeout: deps.retryTimeout,
			ErrorTimeout: time.Minute,
			RunID:        runID,
		})
	}
	return fmt.Errorf("there is no service %q", name)
}

// run runs the named services until ctx is done or one of them fails. A repeated name starts its service only once.
// The services work on one run or, if runID is empty, on every run.
func (deps serviceDeps) run(ctx context.Context, names []string, runID string) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, name := range serviceNames {
		if slices.Contains(names, name) {
			group.Go(func() error { return deps.runService(ctx, name, runID) })
		}
	}
	return group.Wait()
}

// runWhile runs the named services on one run until follow returns.
func (deps serviceDeps) runWhile(
	ctx context.Context, names []string, run *bus.Run, follow func(context.Context) error,
) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return deps.run(ctx, names, run.ID) })
	group.Go(func() error {
		defer stop()
		return follow(ctx)
	})
	return group.Wait()
}

func (a *app) client(deps serviceDeps) runclient.Client {
	return runclient.Client{Bus: deps.bus, Store: deps.store, RetryTimeout: deps.retryTimeout, Log: a.log}
}

func (a *app) sweeper(deps serviceDeps) *sweep.Sweeper {
	return &sweep.Sweeper{Client: a.client(deps), Limiter: deps.limiter}
}

// watch watches the sites that have an interval, until ctx is done. Observer may be nil.
func (a *app) watch(ctx context.Context, deps serviceDeps, sites []sweep.Site, observer watcher.Observer) {
	render := func(
		ctx context.Context, crawler *crawl.Crawler, policies crawl.Policies, u weburl.URL,
	) (*pb.PageRendered, error) {
		if deps.browser == nil {
			return deps.bus.RequestRender(ctx, &pb.RenderRequest{Url: u.String(), Settings: crawler.Settings()})
		}
		return renderer.RenderOne(ctx, crawler, policies, deps.browser, u)
	}
	watcher.Run(ctx, watcher.Deps{
		Sweeper:  a.sweeper(deps),
		Rules:    builtin.Rules(),
		Stages:   watcher.Stages{Fetch: fetcher.FetchOne, Render: render, Probe: uadiff.ProbeOne, Check: discovery.CheckOne},
		Sites:    sites,
		Observer: observer,
	})
}

// watchAndDeliver is watch for a process that does not serve the sites, and so must send their alerts itself.
func (a *app) watchAndDeliver(ctx context.Context, deps serviceDeps, sites []sweep.Site, observer watcher.Observer) {
	var delivering sync.WaitGroup
	defer delivering.Wait()
	sweeper := a.sweeper(deps)
	sweeper.OnlyDelivers = true
	for _, site := range sites {
		if site.Watch > 0 && len(site.Alerts.Receivers) > 0 {
			delivering.Go(func() { sweeper.DeliverAlerts(ctx, site) })
		}
	}
	a.watch(ctx, deps, sites, observer)
}

// consoleDeps wires the dashboard, the API and MCP. A user is waiting for each response, so the retry timeout is short.
func (a *app) consoleDeps(ctx context.Context, deps serviceDeps, from *backend) console.Deps {
	deps.retryTimeout = interactiveRetryTimeout
	sql, err := from.openConfinedAnalyst(ctx)
	if err != nil {
		a.log.Warn("MCP clients will not be offered SQL", zap.Error(err))
	}
	return console.Deps{Sweeper: a.sweeper(deps), Settings: a.settingsForAPI, SQL: sql}
}

// workInBackground returns a function that has the named services work on one run, until it or ctx ends.
func (a *app) workInBackground(
	ctx context.Context, deps serviceDeps, names []string, working *sync.WaitGroup,
) func(runID string) {
	return func(id string) {
		working.Go(func() {
			run, err := deps.bus.Run(ctx, id)
			if err == nil {
				err = deps.runWhile(ctx, names, run, func(ctx context.Context) error {
					return a.client(deps).Follow(ctx, run, func(runclient.Progress) error { return nil })
				})
			}
			if err != nil && ctx.Err() == nil && !errors.Is(err, bus.ErrNoRun) {
				a.status.Note("Run %s has stopped: %v", id, err)
			}
		})
	}
}

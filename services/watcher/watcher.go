// Package watcher polls sites for new articles, checks those and the key pages, and reports incidents.
//
// A site has one goroutine that owns its state. Requests run beside it, and hand their results back. Whatever must
// survive a crash is in the database, so after any error the site's watch simply starts again.
package watcher

import (
	"context"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/watch"
	"github.com/crawlsight/crawlsight/internal/app/alert"
	"github.com/crawlsight/crawlsight/internal/app/sweep"
	"github.com/crawlsight/crawlsight/internal/base/retry"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/gather/crawl"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

const (
	firstRestartPause = time.Second
	maxRestartPause   = 30 * time.Second
)

// Deps is what the service needs. The caller delivers the alerts, with the Sweeper's DeliverAlerts.
type Deps struct {
	*sweep.Sweeper
	Rules  *rules.Registry
	Stages Stages
	Sites  []sweep.Site
	// Observer may be nil.
	Observer Observer
}

// Stages holds the other services' functions for one page. A run for each article would cost a whole set of streams.
type Stages struct {
	Fetch  func(context.Context, *crawl.Crawler, crawl.Policies, *pb.UrlDiscovered) (crawl.Visit, error)
	Render func(context.Context, *crawl.Crawler, crawl.Policies, weburl.URL) (*pb.PageRendered, error)
	Probe  func(context.Context, *crawl.Crawler, crawl.Policies, weburl.URL, *pb.ProbeTallies) ([]*pb.Probe, error)
	Check  func(
		context.Context, *rules.Registry, *crawl.Crawler, crawl.Policies, *pb.CheckRequested,
	) (*pb.StageResult, error)
}

// An Observer is told what a site's watcher has stored.
type Observer interface {
	// Started gets the feeds that are polled, whenever those change.
	Started(feeds []string)
	// Checked gets an article after its first check, and any page whose status has changed.
	Checked(*watch.Page)
	Raised(*alert.Alert)
}

// Run watches the sites that have an interval, until ctx is done. Only one process at a time watches a site.
func Run(ctx context.Context, deps Deps) {
	var all sync.WaitGroup
	defer all.Wait()
	refreshing := make(chan struct{}, 1)
	for _, entry := range deps.Sites {
		if entry.Watch > 0 {
			all.Go(func() { keepWatching(ctx, deps, entry, refreshing) })
		}
	}
}

func keepWatching(ctx context.Context, deps Deps, entry sweep.Site, refreshing chan struct{}) {
	log := deps.Log.With(zap.String("site", entry.Name))
	for pause := firstRestartPause; ; pause = min(2*pause, maxRestartPause) {
		startedAt := time.Now()
		err := deps.Bus.WithLease(ctx, "watch of "+entry.Name, func(ctx context.Context) error {
			s, err := openSite(ctx, deps, entry, log)
			if err != nil {
				return err
			}
			s.inventory.refreshing = refreshing
			return s.run(ctx)
		})
		if ctx.Err() != nil {
			return
		}
		if time.Since(startedAt) > 2*maxRestartPause {
			pause = firstRestartPause
		}
		log.Warn("the site's watch starts again", zap.Duration("in", pause), zap.Error(err))
		_ = retry.Sleep(ctx, pause) // WithLease ends with ctx
	}
}

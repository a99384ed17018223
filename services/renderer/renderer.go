// Package renderer renders each render.requested page in a browser, and publishes it as page.rendered.
// The links that exist only after rendering become url.discovered. It also renders single pages for the watcher.
package renderer

import (
	"context"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"github.com/crawlsight/crawlsight/internal/base/enum"
	"github.com/crawlsight/crawlsight/internal/base/metrics"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/bus"
	"github.com/crawlsight/crawlsight/internal/bus/frontier"
	"github.com/crawlsight/crawlsight/internal/gather/crawl"
	"github.com/crawlsight/crawlsight/internal/gather/ratelimit"
	"github.com/crawlsight/crawlsight/internal/model/crawlresult"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
	"github.com/crawlsight/crawlsight/services/renderer/internal/render"
)

// Deps is what the service needs.
type Deps struct {
	Bus     *bus.Bus
	Limiter *ratelimit.Limiter
	// Browser serves every run. The caller closes it.
	Browser *Browser
	// RunID limits the service to one run; empty means every run.
	RunID string
}

// Run works until ctx is done, or the broker has been unavailable for too long.
func Run(ctx context.Context, deps Deps) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return serveRuns(ctx, deps) })
	if deps.RunID == "" {
		group.Go(func() error { return deps.Bus.ServeRenderRequests(ctx, deps.Browser.Tabs(), deps.renderRequested) })
	}
	return group.Wait()
}

func serveRuns(ctx context.Context, deps Deps) error {
	states := bus.StateRange{Run: deps.RunID, From: pb.RunState_RUN_STATE_CRAWLING, Until: pb.RunState_RUN_STATE_PROBING}
	return deps.Bus.Serve(ctx, states, func(ctx context.Context, run *bus.Run) error {
		if run.StopReason() != "" {
			return nil // the scorer reports the remaining pages as not rendered
		}
		crawler := crawl.New(run.Settings, deps.Limiter)
		defer crawler.Close()
		s := &service{
			run:      run,
			frontier: frontier.ForPages(run),
			renderer: render.New(run.Settings, crawler, frontier.Policies(run), deps.Browser),
		}
		return bus.Consume(ctx, run, bus.PagesToRender, bus.Handler[*pb.PagePicked]{
			Workers:  deps.Browser.Tabs(),
			Handle:   bus.Each(s.render),
			GiveUp:   s.giveUp,
			Deadline: run.RenderDeadline(),
		})
	})
}

type service struct {
	run      *bus.Run
	frontier *frontier.Frontier
	renderer *render.Renderer
}

func (s *service) render(ctx context.Context, picked *pb.PagePicked) error {
	u, err := weburl.Parse(picked.Url)
	if err != nil {
		return err
	}
	result, err := s.renderer.Render(ctx, u)
	if err != nil {
		return err
	}
	outcome := enum.RenderOutcomes.Name(result.Page.Outcome)
	metrics.Outcomes.WithLabelValues("render", outcome).Inc()
	s.run.Log.Info("rendered",
		zap.String("url", picked.Url),
		zap.String("outcome", outcome),
		zap.Duration("took", result.Page.Took.AsDuration()),
	)
	if picked.FollowLinks {
		links := frontier.LinksFrom(picked.Url, pb.Source_SOURCE_SCRIPT, result.Links)
		if err := s.frontier.Admit(ctx, links); err != nil {
			return err
		}
	}
	if err := s.run.PublishLinks(ctx, result.Blocks); err != nil {
		return err
	}
	return s.run.PublishRender(ctx, result.Page)
}

func (s *service) giveUp(ctx context.Context, picked *pb.PagePicked, reason string) error {
	return s.run.PublishRender(ctx, crawlresult.Unrendered(picked.Url, pb.RenderOutcome_RENDER_OUTCOME_FAILED, reason))
}

package renderer

import (
	"context"
	"sync"

	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/gather/crawl"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
	"github.com/crawlsight/crawlsight/services/renderer/internal/render"
)

// RenderOne renders a single page, without the broker. It returns an error only for our own failures.
func RenderOne(
	ctx context.Context, crawler *crawl.Crawler, policies crawl.Policies, b *Browser, u weburl.URL,
) (*pb.PageRendered, error) {
	result, err := render.New(crawler.Settings(), crawler, policies, b).Render(ctx, u)
	return result.Page, err
}

// renderRequested renders a page for a watcher in another process.
func (deps Deps) renderRequested(ctx context.Context, request *pb.RenderRequest) (*pb.PageRendered, error) {
	u, err := weburl.Parse(request.Url)
	if err != nil {
		return nil, err
	}
	crawler := crawl.New(request.Settings, deps.Limiter)
	defer crawler.Close()
	var mu sync.Mutex
	byOrigin := map[string]*robotspolicy.Policy{}
	policies := func(ctx context.Context, u weburl.URL) (*robotspolicy.Policy, error) {
		mu.Lock()
		defer mu.Unlock()
		if byOrigin[u.Origin()] == nil {
			snapshot, err := crawler.Robots(ctx, u)
			if err != nil {
				return nil, err
			}
			byOrigin[u.Origin()] = robotspolicy.NewPolicy(snapshot, robotspolicy.Crawlers(request.Settings))
		}
		return byOrigin[u.Origin()], nil
	}
	return RenderOne(ctx, crawler, policies, deps.Browser, u)
}

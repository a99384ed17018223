package frontier

import (
	"context"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/crawlsight/crawlsight/internal/access"
	"github.com/crawlsight/crawlsight/internal/bus"
	"github.com/crawlsight/crawlsight/internal/crawl"
	"github.com/crawlsight/crawlsight/internal/weburl"
)

const rememberedOrigins = 256

// Policies returns the run's robots.txt policies. The first to need an origin's asks the
// robots service for it, and everyone waits for the same snapshot.
func Policies(run *bus.Run) crawl.Policies {
	parsed, _ := lru.New[string, *access.Policy](rememberedOrigins) // fails only for a size below 1
	crawlers := access.Crawlers(run.Settings)
	return func(ctx context.Context, u weburl.URL) (*access.Policy, error) {
		if policy, known := parsed.Get(u.Origin()); known {
			return policy, nil
		}
		snapshot, err := run.AwaitRobots(ctx, u.Origin())
		if err != nil {
			return nil, err
		}
		policy := access.NewPolicy(snapshot, crawlers)
		parsed.Add(u.Origin(), policy)
		return policy, nil
	}
}

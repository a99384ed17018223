package sweep

import (
	"context"
	"time"

	"go.uber.org/zap"

	"github.com/crawlsight/crawlsight/internal/base/retry"
)

// sendSummaries stores each of a site's summaries when it is due. Replicas store the same one, which is sent once.
func (s *Sweeper) sendSummaries(ctx context.Context, site Site) {
	const longestPeriod = 32 * 24 * time.Hour
	for done := time.Now().Add(-maxStartDelay); retry.SleepUntil(ctx, site.Summary.Next(done)) == nil; {
		due, _ := site.Summary.Latest(done, time.Now())
		since, found := site.Summary.Latest(due.Add(-longestPeriod), due.Add(-time.Second))
		if !found {
			since = due.Add(-longestPeriod)
		}
		err := s.Outbox(site).Summarise(ctx, since, due)
		if err == nil {
			err = s.Notify(ctx, site)
		}
		if err == nil {
			done = due
		} else if ctx.Err() == nil {
			s.Log.Warn("the summary will be tried again", zap.String("site", site.Name), zap.Error(err))
			_ = retry.Sleep(ctx, firstRetry) // the loop ends with ctx
		}
	}
}

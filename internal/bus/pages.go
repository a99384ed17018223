package bus

import (
	"context"
	"runtime"
	"time"

	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// Judging a page takes less time than a round trip to the broker, so pages are batched.
const (
	pagesPerBatch = 100
	pagesLinger   = 50 * time.Millisecond
)

// ConsumePages is Consume for a stage that produces one result for each fetched page.
// If judge keeps failing on a page, unjudged provides its result.
func ConsumePages(
	ctx context.Context,
	run *Run,
	queue Queue,
	judge func(context.Context, *pb.PageFetched) (*pb.StageResult, error),
	unjudged func(_ *pb.PageFetched, reason string) (*pb.StageResult, error),
) error {
	// Both stages get each page's skipped links and new link blocks, and one of them publishes those of a whole batch.
	passOnLinks := func(ctx context.Context, pages ...*pb.PageFetched) error {
		var skipped []*pb.SkippedUrl
		var blocks []*pb.LinkBlock
		for _, page := range pages {
			skipped, page.Skipped = append(skipped, page.Skipped...), nil
			blocks, page.NewLinkBlocks = append(blocks, page.NewLinkBlocks...), nil
		}
		if queue != PagesForEligibility {
			return nil
		}
		if err := run.PublishLinks(ctx, blocks); err != nil {
			return err
		}
		return run.PublishSkipped(ctx, skipped)
	}
	return Consume(ctx, run, queue, Handler[*pb.PageFetched]{
		Workers: max(1, runtime.GOMAXPROCS(0)/4),
		Batch:   pagesPerBatch,
		Linger:  pagesLinger,
		Handle: func(ctx context.Context, pages []*pb.PageFetched) (err error) {
			if err := passOnLinks(ctx, pages...); err != nil {
				return err
			}
			results := make([]*pb.StageResult, len(pages))
			for i, page := range pages {
				if results[i], err = judge(ctx, page); err != nil {
					return err
				}
			}
			return run.PublishResults(ctx, results...)
		},
		GiveUp: func(ctx context.Context, page *pb.PageFetched, reason string) error {
			if err := passOnLinks(ctx, page); err != nil {
				return err
			}
			result, err := unjudged(page, reason)
			if err != nil {
				return err
			}
			return run.PublishResults(ctx, result)
		},
	})
}

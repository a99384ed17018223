// Package ingest stores a run's findings.emitted and links.found in ClickHouse.
package ingest

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"github.com/crawlsight/crawlsight/internal/bus"
	"github.com/crawlsight/crawlsight/services/scorer/internal/activerun"
)

// ClickHouse works best with few, large inserts.
const (
	batchMessages = 200
	batchLinger   = 5 * time.Second
)

// Run stores messages until ctx is done. A message is acknowledged only once the database has it,
// and storing one twice changes nothing, so a crash at any point loses no result.
func Run(ctx context.Context, run *activerun.Run) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return consume(ctx, run, bus.FindingsToStore, run.Rows.Insert) })
	if run.KeepsLinks {
		group.Go(func() error { return consume(ctx, run, bus.LinksToStore, run.Rows.InsertLinks) })
	}
	return group.Wait()
}

func consume[M proto.Message](
	ctx context.Context, run *activerun.Run, queue bus.Queue, store func(context.Context, []M) error,
) error {
	insert := func(ctx context.Context, messages []M) error {
		return run.CountingFailures(ctx, func() error {
			return run.WithRetry(ctx, func() error { return store(ctx, messages) })
		})
	}
	return bus.Consume(ctx, run.Run, queue, bus.Handler[M]{
		Workers: 1,
		Batch:   batchMessages,
		Linger:  batchLinger,
		Handle:  insert,
	})
}

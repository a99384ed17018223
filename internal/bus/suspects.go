package bus

import (
	"context"
	"fmt"
	"strconv"

	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"
)

const (
	// From suspectDeliveries on, a message may be what kills its handler, or the whole process.
	suspectDeliveries = 3
	// trials is how often a suspect is then tried before its handler gives up on it.
	trials = 3
)

// trySuspect handles a message while this consumer handles no other suspect. Its trials are counted
// in the broker before they start, and deliveries are not: those also grow for a message that was
// merely in the hands of a process that was killed, or that was waiting its turn here.
func (c *consumer[M]) trySuspect(ctx context.Context, msg jetstream.Msg, message M) error {
	select {
	case c.dock <- struct{}{}:
		defer func() { <-c.dock }()
	case <-ctx.Done():
		return ctx.Err()
	}
	metadata, err := msg.Metadata()
	if err != nil {
		return err
	}
	key := fmt.Sprint(trialsKey, c.queue.stream.name, ".", c.queue.name, ".", metadata.Sequence.Stream)
	before, err := c.run.count(ctx, key, 0)
	if err != nil {
		return err
	}
	if before >= trials {
		c.log.Error("gave up on a message", urlOf(message), zap.Uint64("deliveries", metadata.NumDelivered))
		c.count("given_up", 1)
		return c.GiveUp(ctx, message, fmt.Sprintf("Crawlsight failed at it %d times", suspectDeliveries-1+trials))
	}
	if err := c.run.setCount(ctx, key, before+1); err != nil {
		return err
	}
	err = c.Handle(ctx, []M{message})
	if ctx.Err() != nil {
		// Being told to stop is no failure.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), redeliveryPause)
		defer cancel()
		_ = c.run.setCount(ctx, key, before)
	}
	return err
}

func (r *Run) setCount(ctx context.Context, key string, count int) error {
	own, err := r.ownBucket(ctx)
	if err != nil {
		return err
	}
	return r.bus.swap(ctx, own, key, func([]byte) ([]byte, error) { return strconv.AppendInt(nil, int64(count), 10), nil })
}

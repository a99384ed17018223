package bus

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"github.com/crawlsight/crawlsight/internal/retry"
)

const (
	// maxDeliveries is how often a message is tried before its handler gives up on it.
	maxDeliveries = 5
	// From suspectDeliveries on, a message is handled on its own, so that it cannot take a batch down with it.
	suspectDeliveries = 3
	// redeliveryPause also keeps a message that we hand back from going to another of our workers as it stops.
	redeliveryPause = 100 * time.Millisecond
	// pullHeartbeat bounds how long a worker waits on a broker that has lost its request.
	pullHeartbeat = 2 * time.Second
)

// A Handler is the work done for the messages of a queue.
type Handler[M proto.Message] struct {
	Workers int
	// Batch is the most messages that one call takes, and Linger how long a worker waits for
	// more once it has one. Zero means one message at a time.
	Batch  int
	Linger time.Duration
	// Handle must have every output acknowledged before it returns nil. An Outage ends
	// Consume; after any other error or a panic the messages are delivered again.
	Handle func(context.Context, []M) error
	// GiveUp publishes a "could not measure" result for a message that keeps failing. If it
	// is nil, the message is tried for ever.
	GiveUp func(ctx context.Context, message M, reason string) error
}

// Each makes a Handle function out of one for single messages.
func Each[M proto.Message](handle func(context.Context, M) error) func(context.Context, []M) error {
	return func(ctx context.Context, messages []M) error {
		for _, m := range messages {
			if err := handle(ctx, m); err != nil {
				return err
			}
		}
		return nil
	}
}

// Consume is the loop that every service runs, until ctx is done or there is an Outage.
//
// A worker pulls only when it is free, so no message sits in a buffer with its ack timer
// running, and it acks only after Handle, so a crash at any point repeats work and loses none.
func Consume[M proto.Message](ctx context.Context, run *Run, queue Queue, handler Handler[M]) error {
	c := consumer[M]{Handler: handler, bus: run.bus, log: run.Log.With(zap.String("stream", queue.stream.name), zap.String("queue", queue.name))}
	if err := run.bus.persist(ctx, "joining a queue", func() (err error) {
		c.source, err = run.bus.js.Consumer(ctx, queue.stream.nameIn(run.ID), queue.name)
		return err
	}); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	for range handler.Workers {
		group.Go(func() error { return c.work(ctx) })
	}
	return group.Wait()
}

type consumer[M proto.Message] struct {
	Handler[M]
	bus    *Bus
	source jetstream.Consumer
	log    *zap.Logger
}

func (c *consumer[M]) work(ctx context.Context) error {
	for ctx.Err() == nil {
		var pulled []jetstream.Msg
		err := c.bus.persist(ctx, "pulling work", func() (err error) {
			if pulled, err = c.pull(1, jetstream.FetchContext(ctx), jetstream.FetchHeartbeat(pullHeartbeat)); len(pulled) == 0 {
				return err
			}
			if c.Batch > 1 {
				more, _ := c.pull(c.Batch-1, jetstream.FetchMaxWait(c.Linger)) // a failure shows again on the next pull
				pulled = append(pulled, more...)
			}
			return nil
		})
		if err == nil && len(pulled) > 0 {
			err = c.process(ctx, pulled)
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (c *consumer[M]) pull(most int, options ...jetstream.FetchOpt) ([]jetstream.Msg, error) {
	batch, err := c.source.Fetch(most, options...)
	if err != nil {
		return nil, err
	}
	var pulled []jetstream.Msg
	for msg := range batch.Messages() {
		pulled = append(pulled, msg)
	}
	return pulled, batch.Error()
}

func (c *consumer[M]) process(ctx context.Context, pulled []jetstream.Msg) error {
	defer keepAlive(pulled)()
	var together []jetstream.Msg
	batches := [][]jetstream.Msg{nil}
	for _, msg := range pulled {
		if deliveries(msg) >= suspectDeliveries {
			batches = append(batches, []jetstream.Msg{msg})
		} else {
			together = append(together, msg)
		}
	}
	batches[0] = together

	var fatal error
	for _, batch := range batches {
		err := fatal
		if err == nil && len(batch) > 0 {
			err = c.attempt(ctx, batch)
		}
		if err != nil && (ctx.Err() != nil || retry.IsOutage(err)) {
			fatal = err
		} else if err != nil {
			c.log.Warn("handling failed and will be tried again", zap.Error(err))
		}
		// If an answer is lost, the message comes again when its ack wait is over.
		for _, msg := range batch {
			if err == nil {
				_ = msg.Ack()
			} else {
				_ = msg.NakWithDelay(redeliveryPause)
			}
		}
	}
	return fatal
}

func (c *consumer[M]) attempt(ctx context.Context, batch []jetstream.Msg) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			c.log.Debug("panic", zap.ByteString("stack", debug.Stack()))
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	messages := make([]M, 0, len(batch))
	for _, msg := range batch {
		var none M
		message := none.ProtoReflect().New().Interface().(M)
		if err := proto.Unmarshal(msg.Data(), message); err != nil {
			// No attempt can mend it. If it was a page, the count before scoring will fail the run.
			c.log.Error("dropped a message that cannot be decoded", zap.String("subject", msg.Subject()), zap.Error(err))
			continue
		}
		messages = append(messages, message)
	}
	if len(messages) == 1 && c.GiveUp != nil && deliveries(batch[0]) > maxDeliveries {
		c.log.Error("gave up on a message", zap.String("subject", batch[0].Subject()))
		return c.GiveUp(ctx, messages[0], fmt.Sprintf("Crawlsight failed at it %d times", maxDeliveries))
	}
	return c.Handle(ctx, messages)
}

func deliveries(msg jetstream.Msg) uint64 {
	metadata, err := msg.Metadata()
	if err != nil {
		return 1
	}
	return metadata.NumDelivered
}

// keepAlive tells the broker that the messages are still being worked on, until stop is called.
func keepAlive(messages []jetstream.Msg) (stop func()) {
	done := make(chan struct{})
	var ticking sync.WaitGroup
	ticking.Go(func() {
		ticker := time.NewTicker(ackWait / 3)
		defer ticker.Stop()
		for {
			select {
			case <-done:
				return
			case <-ticker.C:
				for _, msg := range messages {
					_ = msg.InProgress() // fails only for those already settled, or while the broker is away
				}
			}
		}
	})
	return func() {
		close(done)
		ticking.Wait()
	}
}

package bus

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"github.com/crawlsight/crawlsight/internal/base/metrics"
	"github.com/crawlsight/crawlsight/internal/base/retry"
)

const (
	// redeliveryPause delays a retry. It also keeps a returned message from going to another worker of a process that is
	// stopping.
	redeliveryPause = 100 * time.Millisecond
	// pullHeartbeat bounds how long a worker waits on a broker that has lost its request.
	pullHeartbeat = 2 * time.Second
)

// A Handler is the work done for the messages of a queue.
type Handler[M proto.Message] struct {
	Workers int
	// Batch is the maximum number of messages in one call. Zero means one message at a time.
	Batch int
	// Linger is the maximum time that a worker spends filling a batch.
	Linger time.Duration
	// Handle must have every output acknowledged before it returns nil. An Outage ends
	// Consume; after any other error or a panic the messages are delivered again.
	Handle func(context.Context, []M) error
	// GiveUp publishes a "could not measure" result for a message that keeps failing. If it
	// is nil, the message is tried for ever.
	GiveUp func(ctx context.Context, message M, reason string) error
	// RequestsSite marks work that sends requests to the site. Once the run is stopped, its messages go to GiveUp.
	RequestsSite bool
	// Deadline, unless it is zero, is when the work is cancelled and the remaining messages go to GiveUp.
	Deadline time.Time
	// LongRunning work is cancelled and redelivered when the process drains, instead of being waited for.
	LongRunning bool
}

// Each adapts a function for single messages to Handler.Handle.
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
// A worker pulls only when it is free, so no message sits in a buffer with its ack timer running. It acks only after
// Handle, so a crash at any point repeats work but loses none.
func Consume[M proto.Message](ctx context.Context, run *Run, queue Queue, handler Handler[M]) error {
	if reason := run.StopReason(); reason != "" && handler.RequestsSite {
		handler.Handle = Each(func(ctx context.Context, m M) error { return handler.GiveUp(ctx, m, reason) })
	} else if !handler.Deadline.IsZero() {
		handler.Handle = withDeadline(handler)
	}
	c := &consumer[M]{
		Handler:       handler,
		run:           run,
		queue:         queue,
		isolationSlot: make(chan struct{}, 1),
		log:           run.Log.With(zap.String("service", queue.service), zap.String("queue", queue.stream.subject)),
	}
	if err := run.bus.withTimeout(ctx, "joining a queue", func(ctx context.Context) (err error) {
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
	run    *Run
	queue  Queue
	source jetstream.Consumer
	log    *zap.Logger
	// isolationSlot lets only one suspected poison message be handled at a time.
	isolationSlot chan struct{}
}

func (c *consumer[M]) count(result string, messages int) {
	metrics.Messages.WithLabelValues(c.queue.service, c.queue.stream.subject, result).Add(float64(messages))
}

func (c *consumer[M]) work(ctx context.Context) error {
	pulling, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(c.run.bus.pulling, stop)()
	handling := ctx
	if c.LongRunning {
		handling = pulling
	}
	for pulling.Err() == nil {
		if err := c.workOnce(pulling, handling); err != nil && pulling.Err() == nil {
			return err
		}
	}
	<-ctx.Done()
	return ctx.Err()
}

func (c *consumer[M]) workOnce(pulling, handling context.Context) error {
	b := c.run.bus
	if !b.working.TryRLock() { // the process has begun to drain
		<-pulling.Done()
		return nil
	}
	defer b.working.RUnlock()
	var pulled []jetstream.Msg
	err := b.withRetry(pulling, "pulling work", func() (err error) {
		pulled, err = c.pull(1, jetstream.FetchContext(pulling), jetstream.FetchHeartbeat(pullHeartbeat))
		if len(pulled) == 0 {
			return err
		}
		pulled = c.fill(pulling, pulled)
		return nil
	})
	if err != nil || len(pulled) == 0 {
		return err
	}
	return c.process(handling, pulled)
}

// fill adds to a batch until it is full or messages stop coming.
// It pulls in parts, because the broker cannot limit one pull by both count and size.
func (c *consumer[M]) fill(ctx context.Context, batch []jetstream.Msg) []jetstream.Msg {
	const (
		partMessages = 100
		batchBytes   = 4 << 20 // decoding and storing a batch takes about ten times as much memory
		maxIdleWait  = 250 * time.Millisecond
	)
	// The wait grows with the run's age. A small site would otherwise spend most of its run here.
	idleWait := min(c.Linger, maxIdleWait)
	idleWait = min(idleWait, idleWait/10+max(0, time.Since(c.run.StartedAt))/20)
	deadline := time.Now().Add(c.Linger)
	size := len(batch[0].Data())
	largest := size
	for len(batch) < c.Batch && size < batchBytes {
		if ctx.Err() != nil || !time.Now().Before(deadline) {
			break
		}
		// A failure shows again on the next pull.
		fitting := (batchBytes-size)/max(1, largest) + 1
		part, _ := c.pull(min(partMessages, c.Batch-len(batch), fitting), jetstream.FetchMaxWait(idleWait))
		if len(part) == 0 {
			break
		}
		for _, msg := range part {
			batch = append(batch, msg)
			size += len(msg.Data())
			largest = max(largest, len(msg.Data()))
		}
	}
	return batch
}

func (c *consumer[M]) pull(maxMessages int, options ...jetstream.FetchOpt) ([]jetstream.Msg, error) {
	batch, err := c.source.Fetch(maxMessages, options...)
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
	// A redelivered message may be what failed its batch, so it is handled alone if the handler can give up on it.
	batches := [][]jetstream.Msg{nil}
	for _, msg := range pulled {
		isRepeat := deliveries(msg) > 1
		if isRepeat {
			metrics.Redeliveries.WithLabelValues(c.queue.service, c.queue.stream.subject).Inc()
		}
		if isRepeat && c.GiveUp != nil {
			batches = append(batches, []jetstream.Msg{msg})
		} else {
			batches[0] = append(batches[0], msg)
		}
	}
	var fatal error
	for _, batch := range batches {
		err := fatal
		if len(batch) > 0 && fatal == nil {
			started := time.Now()
			err = c.attempt(ctx, batch)
			took := time.Since(started)
			metrics.Handling.WithLabelValues(c.queue.service, c.queue.stream.subject).Observe(took.Seconds())
		}
		c.acknowledge(batch, err)
		if err != nil && (ctx.Err() != nil || retry.IsOutage(err)) {
			fatal = err
		}
	}
	return fatal
}

// acknowledge acks or naks each message. If that is lost, the message is redelivered after its ack wait.
func (c *consumer[M]) acknowledge(batch []jetstream.Msg, failure error) {
	if failure == nil {
		c.count("done", len(batch))
		for _, msg := range batch {
			_ = msg.Ack()
		}
		return
	}
	c.count("retried", len(batch))
	for _, msg := range batch {
		_ = msg.NakWithDelay(redeliveryPause)
	}
}

func (c *consumer[M]) attempt(ctx context.Context, batch []jetstream.Msg) (err error) {
	messages := make([]M, 0, len(batch))
	defer func() {
		stack := zap.Skip()
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
			stack = zap.ByteString("stack", debug.Stack())
		}
		if err != nil && ctx.Err() == nil && !retry.IsOutage(err) && len(messages) > 0 {
			subject := urlField(messages[0])
			if len(messages) > 1 { // any of them may be to blame
				subject = zap.Int("messages", len(messages))
			}
			c.log.Warn("handling failed and will be tried again", subject, zap.Error(err), stack)
		}
	}()
	for _, msg := range batch {
		var none M
		message := none.ProtoReflect().New().Interface().(M)
		if err := proto.Unmarshal(msg.Data(), message); err != nil {
			// Retrying cannot help. If it was a page, the page count before scoring will fail the run.
			c.log.Error("dropped a message that cannot be decoded", zap.String("subject", msg.Subject()), zap.Error(err))
			continue
		}
		messages = append(messages, message)
	}
	if len(messages) == 1 && c.GiveUp != nil && deliveries(batch[0]) >= poisonDeliveries {
		return c.handlePoison(ctx, batch[0], messages[0])
	}
	return c.Handle(ctx, messages)
}

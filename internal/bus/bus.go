// Package bus is how the services pass work, over NATS JetStream. Delivery is at
// least once, so every effect of handling a message must be idempotent.
package bus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"
	"golang.org/x/sync/singleflight"

	"github.com/crawlsight/crawlsight/internal/base/retry"
)

const (
	// requestTimeout is generous because a stream of millions of URLs is slow to take a new consumer.
	requestTimeout = 30 * time.Second
	// quickTimeout is for operations that a healthy broker completes at once.
	// A dead node never replies, so this is how soon we retry with its successor.
	quickTimeout = 3 * time.Second
	// clusterReplicas is the fewest copies that survive the loss of a node.
	clusterReplicas = 3
)

// Options says how to reach a broker.
type Options struct {
	URL     string
	Connect []ConnectOption
	// Replicas is how many copies a cluster keeps of each stream, and 0 means three.
	// Only the first connection to a broker sets it.
	Replicas int
	// RetryTimeout is how long the broker may be unavailable before an operation gives up.
	RetryTimeout time.Duration
	Log          *zap.Logger
}

// A Bus is a connection to the broker. It is safe for concurrent use.
type Bus struct {
	conn                *nats.Conn
	js                  jetstream.JetStream
	runs, pacing, sites jetstream.KeyValue
	replicas            int
	account             jetstream.AccountLimits
	retryTimeout        time.Duration
	log                 *zap.Logger
	recordReads         singleflight.Group
	recordCache         recordCache
	semaphore           *hostSemaphore

	// pulling is cancelled when the process starts to drain.
	pulling     context.Context
	stopPulling context.CancelFunc
	// working is read-locked by each worker while it awaits or handles a message.
	working sync.RWMutex
}

// Connect fails at once if the broker is down. Later it reconnects by itself.
func Connect(ctx context.Context, options Options) (*Bus, error) {
	log := options.Log
	defaults := []nats.Option{
		nats.Name("crawlsight"),
		nats.MaxReconnects(-1),
		nats.ReconnectWait(200 * time.Millisecond),
		nats.IgnoreAuthErrorAbort(),
		nats.ReconnectBufSize(-1), // fail while disconnected, so that callers measure the outage
		nats.PingInterval(5 * time.Second),
		nats.NoCallbacksAfterClientClose(),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			log.Debug("broker error", zap.Error(err))
		}),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			log.Info("disconnected from the broker", zap.Error(err))
		}),
	}
	conn, err := nats.Connect(options.URL, append(defaults, options.Connect...)...)
	if err != nil {
		return nil, err
	}
	b := &Bus{conn: conn, replicas: options.Replicas, retryTimeout: options.RetryTimeout, log: log}
	b.semaphore = newHostSemaphore(b)
	b.pulling, b.stopPulling = context.WithCancel(context.Background())
	if err := b.open(ctx); err != nil {
		conn.Close()
		return nil, err
	}
	conn.SetReconnectHandler(func(*nats.Conn) {
		log.Info("reconnected to the broker", zap.String("server", conn.ConnectedServerName()))
		go b.restoreShared()
	})
	return b, nil
}

func (b *Bus) open(ctx context.Context) (err error) {
	b.js, err = jetstream.New(
		b.conn,
		jetstream.WithDefaultTimeout(requestTimeout),
		jetstream.WithPublishAsyncTimeout(quickTimeout),
	)
	if err != nil {
		return err
	}
	if b.conn.ConnectedClusterName() == "" {
		return b.nameLimit(b.openShared(ctx))
	}
	// A cluster that is electing its leaders returns many kinds of error, so every error is retried.
	b.replicas = cmp.Or(b.replicas, clusterReplicas)
	err = retry.Do(ctx, min(b.retryTimeout, requestTimeout), func() error {
		ctx, cancel := context.WithTimeout(ctx, 2*quickTimeout)
		defer cancel()
		return b.finalIfLimit(b.openShared(ctx))
	})
	if outage, ok := errors.AsType[*retry.Outage](err); ok {
		return outage.Err
	}
	return err
}

func (b *Bus) openShared(ctx context.Context) error {
	account, err := b.js.AccountInfo(ctx)
	if errors.Is(err, nats.ErrNoResponders) || errors.Is(err, jetstream.ErrJetStreamNotEnabled) {
		return errors.New("JetStream is not enabled there; start the server with -js")
	} else if err != nil {
		return err
	}
	if runs, err := b.js.Stream(ctx, runsBucket.config().Name); err == nil {
		b.replicas = runs.CachedInfo().Config.Replicas
	} else if !errors.Is(err, jetstream.ErrStreamNotFound) {
		return err
	}
	b.account = tierOf(account, b.replicas).Limits
	if err := checkAccount(b.account); err != nil {
		return err
	}
	buckets := map[*jetstream.KeyValue]bucket{&b.runs: runsBucket, &b.pacing: pacingBucket, &b.sites: sitesBucket}
	for into, k := range buckets {
		if *into, err = b.ensureBucket(ctx, k); err != nil {
			return err
		}
	}
	return b.ensurePermits(ctx)
}

// restoreShared recreates the streams that all runs share, in case the broker has come back empty.
func (b *Bus) restoreShared() {
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	// A failure is reported by the next operation that needs the streams.
	_ = b.withTimeout(ctx, "checking the shared streams", func(ctx context.Context) error {
		for _, k := range []bucket{runsBucket, pacingBucket, sitesBucket} {
			if _, err := b.ensureStream(ctx, k.config()); b.conn.IsClosed() {
				return nil
			} else if err != nil {
				return err
			}
		}
		return b.ensurePermits(ctx)
	})
}

// Check returns an error if the broker cannot be used at this moment.
func (b *Bus) Check(ctx context.Context) error {
	if !b.conn.IsConnected() {
		return errDown
	}
	_, err := b.runs.Status(ctx)
	return err
}

// Drain stops the workers from taking messages. It waits until those in flight are finished or ctx is done.
func (b *Bus) Drain(ctx context.Context) error {
	b.stopPulling()
	idle := make(chan struct{})
	go func() {
		b.working.Lock()
		defer b.working.Unlock()
		close(idle)
	}()
	select {
	case <-idle:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Close sends what is buffered, acks included, and disconnects.
func (b *Bus) Close() {
	b.semaphore.releaseIdle()
	_ = b.conn.FlushTimeout(time.Second) // what is lost is delivered again
	b.conn.Close()
}

var errDown = errors.New("the broker is down")

// withRetry retries an operation on the broker until the retry timeout has passed.
func (b *Bus) withRetry(ctx context.Context, operation string, try func() error) error {
	named := func() error { return b.nameLimit(try()) }
	if err := retry.Logged(ctx, b.retryTimeout, b.log, "waiting for the broker: "+operation, named); err != nil {
		if !b.conn.IsConnected() && retry.IsOutage(err) {
			return &retry.Outage{Err: errDown}
		}
		return fmt.Errorf("broker: %s: %w", operation, err)
	}
	return nil
}

// withTimeout is withRetry with a time limit on each try. The limit grows, in case the broker is only slow.
func (b *Bus) withTimeout(ctx context.Context, operation string, try func(context.Context) error) error {
	limit := quickTimeout
	return b.withRetry(ctx, operation, func() error {
		ctx, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		err := try(ctx)
		if ctx.Err() != nil {
			limit = min(limit+limit/2, requestTimeout)
		}
		return err
	})
}

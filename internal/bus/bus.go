// Package bus is how the services pass work, over NATS JetStream. Delivery is at
// least once, so every effect of handling a message must be idempotent.
package bus

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"

	"github.com/crawlsight/crawlsight/internal/retry"
)

// requestTimeout is generous because a stream of millions of URLs is slow to take a new consumer.
const requestTimeout = 30 * time.Second

// Options says how to reach a broker.
type Options struct {
	URL     string
	Connect []nats.Option
	// Patience is how long the broker may be away before an operation gives up.
	Patience time.Duration
	Log      *zap.Logger
}

// A Bus is a connection to the broker. It is safe for concurrent use.
type Bus struct {
	conn         *nats.Conn
	js           jetstream.JetStream
	runs, pacing jetstream.KeyValue
	patience     time.Duration
	log          *zap.Logger
}

// Connect fails at once if the broker is down. Later it reconnects by itself.
func Connect(ctx context.Context, options Options) (*Bus, error) {
	conn, err := nats.Connect(options.URL, append([]nats.Option{
		nats.Name("crawlsight"), nats.MaxReconnects(-1), nats.ReconnectWait(200 * time.Millisecond),
		nats.ReconnectBufSize(-1), // fail while disconnected, so that callers measure the outage
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { options.Log.Debug("broker error", zap.Error(err)) }),
	}, options.Connect...)...)
	if err != nil {
		return nil, err
	}
	b := &Bus{conn: conn, patience: options.Patience, log: options.Log}
	if err := b.open(ctx); err != nil {
		conn.Close()
		return nil, err
	}
	return b, nil
}

func (b *Bus) open(ctx context.Context) (err error) {
	b.js, err = jetstream.New(b.conn, jetstream.WithDefaultTimeout(requestTimeout), jetstream.WithPublishAsyncTimeout(publishTimeout))
	if err != nil {
		return err
	}
	if b.runs, err = b.js.CreateOrUpdateKeyValue(ctx, runsBucket); errors.Is(err, nats.ErrNoResponders) || errors.Is(err, jetstream.ErrJetStreamNotEnabled) {
		return errors.New("JetStream is not enabled there; start the server with -js")
	} else if err != nil {
		return err
	}
	b.pacing, err = b.js.CreateOrUpdateKeyValue(ctx, pacingBucket)
	return err
}

// Close sends what is buffered, acks included, and disconnects.
func (b *Bus) Close() {
	_ = b.conn.FlushTimeout(time.Second) // what is lost is delivered again
	b.conn.Close()
}

// persist keeps trying an operation on the broker for as long as our patience lasts.
func (b *Bus) persist(ctx context.Context, doing string, try func() error) error {
	if err := retry.Do(ctx, b.patience, try); err != nil {
		if !b.conn.IsConnected() && retry.IsOutage(err) {
			return &retry.Outage{Err: errors.New("the broker is down")}
		}
		return fmt.Errorf("broker: %s: %w", doing, err)
	}
	return nil
}

// swap applies change to a key's value by compare-and-set, again after each lost race.
// The value is nil if the key is absent, and change returns nil to leave it as it is.
func (b *Bus) swap(ctx context.Context, bucket jetstream.KeyValue, key string, change func([]byte) ([]byte, error)) error {
	return b.persist(ctx, "updating "+key, func() error {
		for {
			var value []byte
			var revision uint64
			if entry, err := bucket.Get(ctx, key); err == nil {
				value, revision = entry.Value(), entry.Revision()
			} else if !errors.Is(err, jetstream.ErrKeyNotFound) {
				return err
			}
			changed, err := change(value)
			switch {
			case err != nil:
				return retry.Final(err)
			case changed == nil:
				return nil
			case revision == 0:
				_, err = bucket.Create(ctx, key, changed)
			default:
				_, err = bucket.Update(ctx, key, changed, revision)
			}
			if !lostRace(err) {
				return err
			}
		}
	})
}

func lostRace(err error) bool {
	const wrongLastSequenceInCluster = 10164
	api, ok := errors.AsType[*jetstream.APIError](err)
	return errors.Is(err, jetstream.ErrKeyExists) ||
		ok && (api.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence || api.ErrorCode == wrongLastSequenceInCluster)
}

// watch calls each with the present and every later value of the matching keys, until
// ctx is done or each returns an error.
func (b *Bus) watch(ctx context.Context, bucket jetstream.KeyValue, keys string, each func(jetstream.KeyValueEntry) error) error {
	for {
		var watcher jetstream.KeyWatcher
		if err := b.persist(ctx, "watching "+keys, func() (err error) {
			watcher, err = bucket.Watch(ctx, keys)
			return err
		}); err != nil {
			return err
		}
		err := drainWatcher(ctx, watcher, each)
		_ = watcher.Stop() // it may have stopped already
		if err != nil {
			return err
		}
	}
}

func drainWatcher(ctx context.Context, watcher jetstream.KeyWatcher, each func(jetstream.KeyValueEntry) error) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case entry, open := <-watcher.Updates():
			if !open {
				return nil
			}
			if entry == nil {
				continue // marks the end of the present values
			}
			if err := each(entry); err != nil {
				return err
			}
		}
	}
}

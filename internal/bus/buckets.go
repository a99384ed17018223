package bus

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/crawlsight/crawlsight/internal/base/retry"
)

// A bucket is a key-value store.
type bucket struct {
	name string
	ttl  time.Duration
}

func (k bucket) subject(key string) string { return "$KV." + k.name + "." + key }

// config is what CreateKeyValue would use, without direct reads.
// A follower can serve a direct read, and a run's state must never be stale.
func (k bucket) config() jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name:              "KV_" + k.name,
		Subjects:          []string{k.subject(">")},
		MaxMsgsPerSubject: 1,
		MaxAge:            k.ttl,
		Discard:           jetstream.DiscardNew,
		AllowRollup:       true,
		DenyDelete:        true,
	}
}

// ensureStream leaves a stream that exists as it is, since an operator may have moved or scaled it.
func (b *Bus) ensureStream(ctx context.Context, config jetstream.StreamConfig) (jetstream.Stream, error) {
	s, err := b.js.Stream(ctx, config.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		config.Replicas = b.replicas
		s, err = b.js.CreateStream(ctx, b.withinLimits(config))
	}
	return s, err
}

func (b *Bus) ensureBucket(ctx context.Context, k bucket) (jetstream.KeyValue, error) {
	if _, err := b.ensureStream(ctx, k.config()); err != nil {
		return nil, err
	}
	return b.js.KeyValue(ctx, k.name)
}

// get returns nil for a key that is absent.
func (b *Bus) get(ctx context.Context, kv jetstream.KeyValue, key string) (value []byte, err error) {
	err = b.updateKey(ctx, kv, key, func(stored []byte) ([]byte, error) {
		value = stored
		return nil, nil
	})
	return value, err
}

// updateKey applies change to a key's value by compare-and-set. It retries after a lost race or a lost reply.
// If the key is absent, change receives nil. If change returns nil, nothing is written.
func (b *Bus) updateKey(
	ctx context.Context,
	kv jetstream.KeyValue,
	key string,
	change func([]byte) ([]byte, error),
) error {
	return b.withTimeout(ctx, "using "+key, func(ctx context.Context) error {
		for {
			var value []byte
			var revision uint64
			if entry, err := kv.Get(ctx, key); err == nil {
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
				_, err = kv.Create(ctx, key, changed)
			default:
				_, err = kv.Update(ctx, key, changed, revision)
			}
			if !lostRace(err) {
				return b.growIfFull(ctx, bucket{name: kv.Bucket()}.subject(key), err)
			}
		}
	})
}

func lostRace(err error) bool {
	const wrongLastSequenceInCluster = 10164
	if errors.Is(err, jetstream.ErrKeyExists) {
		return true
	}
	api, ok := errors.AsType[*jetstream.APIError](err)
	if !ok {
		return false
	}
	return api.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence || api.ErrorCode == wrongLastSequenceInCluster
}

// keys lists a bucket's keys that have a prefix. It trusts only the leader, since a follower may be behind.
func (b *Bus) keys(ctx context.Context, k bucket, prefix string) (keys []string, err error) {
	err = b.withTimeout(ctx, "listing "+k.name, func(ctx context.Context) error {
		s, err := b.js.Stream(ctx, k.config().Name)
		if err != nil {
			return err
		}
		info, err := s.Info(ctx, jetstream.WithSubjectFilter(k.subject(prefix+"*")))
		if err != nil || isLeaderless(info.Cluster) {
			return cmp.Or(err, errNoLeader)
		}
		for subject := range info.State.Subjects {
			keys = append(keys, subject[len(k.subject("")):])
		}
		return nil
	})
	return keys, err
}

// watchKeys calls check at once, and again whenever a matching key may have changed. It returns when ctx is done or
// check fails.
//
// It subscribes to the writes, and also polls once a second in case it missed any. A JetStream watcher would stay
// silent for many seconds after its node had died.
func (b *Bus) watchKeys(ctx context.Context, k bucket, keys string, check func() error) error {
	written, stop, err := b.writesTo(k, keys)
	if err != nil {
		return err
	}
	defer stop()
	// The subscription sees a write before it is stored, so the first polls after a write come quickly.
	for pause := firstPoll; ; pause = min(3*pause, time.Second) {
		if err := check(); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-written:
			pause = firstPoll / 3
		case <-time.After(pause):
		}
	}
}

const firstPoll = 6 * time.Millisecond

// writesTo signals the writes to some keys until stop is called. It may miss some.
func (b *Bus) writesTo(k bucket, keys string) (writes <-chan struct{}, stop func(), err error) {
	written := make(chan struct{}, 1)
	subscription, err := b.conn.Subscribe(k.subject(keys), func(*nats.Msg) {
		select {
		case written <- struct{}{}:
		default:
		}
	})
	return written, func() { _ = subscription.Unsubscribe() }, err // that fails only once the connection is closed
}

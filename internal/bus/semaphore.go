package bus

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/crawlsight/crawlsight/internal/base/retry"
	"github.com/crawlsight/crawlsight/internal/gather/ratelimit"
)

// Each host's concurrency semaphore is a consumer on a stream of blank tokens, limited by MaxAckPending. A request
// holds a token while it is in flight. A NAK releases the token to the longest waiter. The tokens of a dead process
// are freed when their ack wait ends.

// MaxConcurrency is the number of tokens, and so the highest limit that a host can have.
const MaxConcurrency = 1024

const (
	// permitPullTime is how long one pull lasts. A pull is never cancelled, because a token in transit would be lost.
	permitPullTime = 2 * time.Second
	// permitHoldTime is how long a process may reuse a permit. Reuse saves a round trip to the broker on a fast host.
	permitHoldTime = 50 * time.Millisecond
)

func (b *Bus) ensurePermits(ctx context.Context) error {
	s, err := b.ensureStream(ctx, jetstream.StreamConfig{
		Name:     permitsStream,
		Subjects: []string{permitSubject},
		MaxMsgs:  MaxConcurrency,
		Discard:  jetstream.DiscardNew,
	})
	if err != nil {
		return err
	}
	var last jetstream.PubAckFuture
	for range MaxConcurrency - s.CachedInfo().State.Msgs {
		if last, err = b.js.PublishAsync(permitSubject, nil); err != nil {
			return err
		}
	}
	if last != nil {
		_, err = awaitAck(ctx, last) // a full stream means that another process was filling it too
	}
	return err
}

func semaphoreName(host string, limit int) string { return fmt.Sprint(hostToken(host), "-", limit) }

// hostSemaphore implements ratelimit.Semaphore.
type hostSemaphore struct {
	*Bus
	consumers *lru.Cache[string, jetstream.Consumer]
	limits    *lru.Cache[string, *hostLimit]

	mu   sync.Mutex
	idle []*permit // held by this process, but not in use
}

// A permit is a token that this process holds.
type permit struct {
	name    string
	release func()
	expired bool // permitHoldTime has passed; guarded by hostSemaphore.mu
}

func newHostSemaphore(b *Bus) *hostSemaphore {
	// These fail only for a size below 1.
	consumers, _ := lru.New[string, jetstream.Consumer](ratelimit.MaxCachedHosts)
	limits, _ := lru.New[string, *hostLimit](ratelimit.MaxCachedHosts)
	return &hostSemaphore{Bus: b, consumers: consumers, limits: limits}
}

// Acquire takes a permit under every limit in force at the host, so that the lowest limit applies to all runs
// together.
// Each limit needs its own consumer, because lowering a consumer's limit does not revoke the tokens already delivered.
func (sem *hostSemaphore) Acquire(ctx context.Context, host string, limit int) (release func(), err error) {
	own := &hostLimit{bus: sem.Bus, host: host, limit: limit}
	if earlier, known, _ := sem.limits.PeekOrAdd(semaphoreName(host, limit), own); known {
		own = earlier
	}
	limits, stopEnforcing, err := own.enforce(ctx)
	if err != nil {
		return nil, err
	}
	var held []*permit
	release = func() {
		stopEnforcing()
		for _, permit := range held {
			sem.put(permit)
		}
	}
	// Every process acquires in the same order, which prevents deadlock.
	for _, limit := range limits {
		permit, err := sem.acquireUnder(ctx, host, limit)
		if err != nil {
			release()
			return nil, err
		}
		held = append(held, permit)
	}
	return release, nil
}

func (sem *hostSemaphore) acquireUnder(ctx context.Context, host string, limit int) (*permit, error) {
	name := semaphoreName(host, limit)
	held := sem.takeIdle(func(k *permit) bool { return k.name == name })
	for held == nil {
		var token jetstream.Msg
		if err := sem.withRetry(ctx, "waiting for a concurrency slot", func() (err error) {
			if token, err = sem.pull(ctx, name, limit); err != nil {
				sem.consumers.Remove(name)
			}
			return err
		}); err != nil {
			return nil, err
		}
		if token != nil {
			held = sem.newPermit(name, token)
		}
	}
	return held, nil
}

func (sem *hostSemaphore) newPermit(name string, token jetstream.Msg) *permit {
	stop := keepAlive([]jetstream.Msg{token})
	held := &permit{name: name, release: func() {
		stop()
		_ = token.Nak() // if this is lost, the ack wait frees it
	}}
	time.AfterFunc(permitHoldTime, func() {
		sem.mu.Lock()
		held.expired = true
		sem.mu.Unlock()
		if sem.takeIdle(func(k *permit) bool { return k == held }) != nil {
			held.release()
		}
	})
	return held
}

// put keeps a permit for the next request, or releases it if its hold time has passed.
func (sem *hostSemaphore) put(held *permit) {
	sem.mu.Lock()
	defer sem.mu.Unlock()
	if held.expired {
		held.release()
	} else {
		sem.idle = append(sem.idle, held)
	}
}

// takeIdle removes and returns the first matching idle permit, or returns nil.
func (sem *hostSemaphore) takeIdle(matches func(*permit) bool) *permit {
	sem.mu.Lock()
	defer sem.mu.Unlock()
	i := slices.IndexFunc(sem.idle, matches)
	if i < 0 {
		return nil
	}
	found := sem.idle[i]
	sem.idle = slices.Delete(sem.idle, i, i+1)
	return found
}

func (sem *hostSemaphore) releaseIdle() {
	sem.mu.Lock()
	defer sem.mu.Unlock()
	for _, held := range sem.idle {
		held.release()
	}
	sem.idle = nil
}

// idleTime is how long an unused consumer lasts. It is short if other hosts may be waiting for its place.
func (sem *hostSemaphore) idleTime() time.Duration {
	if sem.account.MaxConsumers > 0 {
		return permitPullTime + time.Second
	}
	return time.Minute
}

// pull returns nil if no token came in time.
func (sem *hostSemaphore) pull(ctx context.Context, name string, limit int) (jetstream.Msg, error) {
	source, known := sem.consumers.Get(name)
	if !known {
		creating, cancel := context.WithTimeout(ctx, quickTimeout)
		defer cancel()
		created, err := sem.createConsumer(creating, permitsStream, jetstream.ConsumerConfig{
			Durable:           name,
			AckPolicy:         jetstream.AckExplicitPolicy,
			AckWait:           ackWait,
			MaxAckPending:     limit,
			MaxWaiting:        maxWaitingPulls,
			InactiveThreshold: sem.idleTime(),
			// With file storage, a restarted broker would count released tokens as still held.
			MemoryStorage: true,
		})
		if errors.Is(err, jetstream.ErrMaximumConsumersLimit) {
			sem.log.Debug("waiting for another host to go idle, because the account's max_consumers is reached")
			return nil, retry.Sleep(ctx, time.Second)
		} else if err != nil {
			return nil, err
		}
		source = created
		sem.consumers.Add(name, created)
	}
	batch, err := source.Fetch(1, jetstream.FetchMaxWait(permitPullTime))
	if err != nil {
		return nil, err
	}
	select {
	case token := <-batch.Messages():
		if token == nil {
			return nil, sem.checkConsumer(ctx, source, batch.Error())
		}
		return token, nil
	case <-ctx.Done():
		go func() {
			for token := range batch.Messages() {
				_ = token.Nak()
			}
		}()
		return nil, ctx.Err()
	}
}

// checkConsumer distinguishes a busy host from an expired consumer, which a cluster does not always report.
func (sem *hostSemaphore) checkConsumer(ctx context.Context, source jetstream.Consumer, pullErr error) error {
	ctx, cancel := context.WithTimeout(ctx, quickTimeout)
	defer cancel()
	_, err := sem.js.Consumer(ctx, permitsStream, source.CachedInfo().Name)
	return errors.Join(pullErr, err)
}

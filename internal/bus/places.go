package bus

import (
	"context"
	"errors"
	"fmt"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/crawlsight/crawlsight/internal/pace"
)

// A host's places are a semaphore made of a consumer. It hands out at most so many of a stream of
// blank tokens, a request holds one while it is in flight, and giving it back is a NAK, which passes it to
// whoever has waited longest. The tokens of a process that dies come free when their ack wait is over.

// MaxConcurrency is how many tokens there are.
const MaxConcurrency = 1024

const (
	placesIdleTime = time.Minute
	// placePull is how long one pull lasts. It is never cut short, since a token on its way would be lost.
	placePull = 2 * time.Second
)

func (b *Bus) ensurePlaces(ctx context.Context) error {
	s, err := b.ensureStream(ctx, jetstream.StreamConfig{Name: placesStream, Subjects: []string{placeSubject}, MaxMsgs: MaxConcurrency, Discard: jetstream.DiscardNew})
	if err != nil {
		return err
	}
	var last jetstream.PubAckFuture
	for range MaxConcurrency - s.CachedInfo().State.Msgs {
		if last, err = b.js.PublishAsync(placeSubject, nil); err != nil {
			return err
		}
	}
	if last != nil {
		_, err = await(ctx, last) // full means that another process was filling it too
	}
	return err
}

func placesName(host string, limit int) string { return fmt.Sprint(hostToken(host), "-", limit) }

// places implements pace.Places.
type places struct {
	*Bus
	consumers *lru.Cache[string, jetstream.Consumer]
}

func newPlaces(b *Bus) *places {
	consumers, _ := lru.New[string, jetstream.Consumer](pace.RememberedHosts) // fails only for a size below 1
	return &places{Bus: b, consumers: consumers}
}

func (p *places) Take(ctx context.Context, host string, limit int) (leave func(), err error) {
	name := placesName(host, limit)
	for {
		var token jetstream.Msg
		if err := p.persist(ctx, "waiting for a place", func() (err error) {
			if token, err = p.pull(ctx, name, limit); err != nil {
				p.consumers.Remove(name)
			}
			return err
		}); err != nil {
			return nil, err
		}
		if token != nil {
			stop := keepAlive([]jetstream.Msg{token})
			return func() {
				stop()
				_ = token.Nak() // if this is lost, the ack wait frees it
			}, nil
		}
	}
}

// pull returns nil if no token came in time.
func (p *places) pull(ctx context.Context, name string, limit int) (jetstream.Msg, error) {
	source, known := p.consumers.Get(name)
	if !known {
		creating, cancel := context.WithTimeout(ctx, briefTimeout)
		defer cancel()
		created, err := p.js.CreateOrUpdateConsumer(creating, placesStream, jetstream.ConsumerConfig{
			Durable: name, AckPolicy: jetstream.AckExplicitPolicy, AckWait: ackWait, MaxAckPending: limit, MaxWaiting: mostWaiting, InactiveThreshold: placesIdleTime,
			// A broker that starts again would take the tokens that were given back for held.
			MemoryStorage: true,
		})
		if err != nil {
			return nil, err
		}
		source = created
		p.consumers.Add(name, created)
	}
	batch, err := source.Fetch(1, jetstream.FetchMaxWait(placePull))
	if err != nil {
		return nil, err
	}
	select {
	case token := <-batch.Messages():
		if token == nil {
			return nil, p.whyNone(ctx, source, batch.Error())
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

// whyNone tells a busy host from a consumer that has expired, which a cluster does not always report.
func (p *places) whyNone(ctx context.Context, source jetstream.Consumer, pullErr error) error {
	ctx, cancel := context.WithTimeout(ctx, briefTimeout)
	defer cancel()
	_, err := p.js.Consumer(ctx, placesStream, source.CachedInfo().Name)
	return errors.Join(pullErr, err)
}

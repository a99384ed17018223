package bus

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"
	"google.golang.org/protobuf/proto"

	"github.com/crawlsight/crawlsight/internal/retry"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// ErrNoRun means that a run has been scored and removed, or never was.
var ErrNoRun = errors.New("no such run")

// A Run is one run's part of the bus. It is safe for concurrent use.
type Run struct {
	ID        string
	StartedAt time.Time
	Settings  *pb.Settings
	Log       *zap.Logger

	bus    *Bus
	hosts  sync.Map // by host, whether it has been given a queue
	mu     sync.Mutex
	bucket jetstream.KeyValue
}

func (b *Bus) handle(record *pb.Run) *Run {
	return &Run{ID: record.Id, StartedAt: record.StartedAt.AsTime(), Settings: record.Settings, Log: b.log.With(zap.String("run", record.Id)), bus: b}
}

// CreateRun records a run in the state SUBMITTING, and creates its streams with their consumers.
// The record comes first, so that whatever a crash leaves behind can be found and removed.
func (b *Bus) CreateRun(ctx context.Context, record *pb.Run) (*Run, error) {
	record.State = pb.RunState_RUN_STATE_SUBMITTING
	if err := b.swap(ctx, b.runs, record.Id, func([]byte) ([]byte, error) { return proto.Marshal(record) }); err != nil {
		return nil, err
	}
	r := b.handle(record)
	return r, b.persist(ctx, "creating the run", func() error {
		if _, err := b.js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: runBucket(r.ID)}); err != nil {
			return err
		}
		for _, s := range streams {
			if _, err := b.js.CreateStream(ctx, s.config(r.ID, r.Settings.Limits)); err != nil {
				return err
			}
		}
		for _, q := range queues {
			if err := r.createQueue(ctx, q); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r *Run) createQueue(ctx context.Context, q Queue) error {
	_, err := r.bus.js.CreateOrUpdateConsumer(ctx, q.stream.nameIn(r.ID), q.config(r.ID, r.Settings.Concurrency))
	return err
}

// ownBucket opens the run's bucket on first use: a run that is closing no longer has one.
func (r *Run) ownBucket(ctx context.Context) (jetstream.KeyValue, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.bucket != nil {
		return r.bucket, nil
	}
	err := r.bus.persist(ctx, "opening the run", func() (err error) {
		r.bucket, err = r.bus.js.KeyValue(ctx, runBucket(r.ID))
		return err
	})
	return r.bucket, err
}

// Runs returns every run that has not been scored and removed.
func (b *Bus) Runs(ctx context.Context) ([]*Run, error) {
	var ids []string
	if err := b.persist(ctx, "listing runs", func() (err error) {
		if ids, err = b.runs.Keys(ctx); errors.Is(err, jetstream.ErrNoKeysFound) {
			return nil
		}
		return err
	}); err != nil {
		return nil, err
	}
	var runs []*Run
	for _, id := range ids {
		if record, err := b.record(ctx, id); err == nil {
			runs = append(runs, b.handle(record))
		} else if !errors.Is(err, ErrNoRun) {
			return nil, err
		}
	}
	return runs, nil
}

func (b *Bus) record(ctx context.Context, id string) (*pb.Run, error) {
	record := &pb.Run{}
	return record, b.persist(ctx, "reading the run", func() error {
		entry, err := b.runs.Get(ctx, id)
		if errors.Is(err, jetstream.ErrKeyNotFound) {
			return retry.Final(ErrNoRun)
		} else if err != nil {
			return err
		}
		return retry.Final(proto.Unmarshal(entry.Value(), record))
	})
}

// State returns the run's present state, or ErrNoRun.
func (r *Run) State(ctx context.Context) (pb.RunState, error) {
	record, err := r.bus.record(ctx, r.ID)
	return record.State, err
}

// Advance moves the run on to a state, unless another replica has taken it there or further.
func (r *Run) Advance(ctx context.Context, to pb.RunState) error {
	return r.bus.swap(ctx, r.bus.runs, r.ID, func(value []byte) ([]byte, error) {
		record := &pb.Run{}
		if err := proto.Unmarshal(value, record); err != nil || value == nil || record.State >= to {
			return nil, err
		}
		record.State = to
		return proto.Marshal(record)
	})
}

// Remove deletes all that the broker holds of the run. The record goes last, so that an
// interrupted removal is taken up again.
func (r *Run) Remove(ctx context.Context) error {
	if err := r.Advance(ctx, pb.RunState_RUN_STATE_CLOSING); err != nil {
		return err
	}
	return r.bus.persist(ctx, "removing the run", func() error {
		for _, s := range streams {
			if err := r.bus.js.DeleteStream(ctx, s.nameIn(r.ID)); err != nil && !errors.Is(err, jetstream.ErrStreamNotFound) {
				return err
			}
		}
		if err := r.bus.js.DeleteKeyValue(ctx, runBucket(r.ID)); err != nil && !errors.Is(err, jetstream.ErrBucketNotFound) {
			return err
		}
		if err := r.bus.runs.Purge(ctx, r.ID); err != nil {
			return err
		}
		_ = r.bus.runs.PurgeDeletes(ctx) // old runs' markers; the next removal tries again
		return nil
	})
}

// Attended reports whether some process is working on the run at this moment, which
// shows in a worker that waits at one of its queues.
func (r *Run) Attended(ctx context.Context) (attended bool, err error) {
	err = r.bus.persist(ctx, "inspecting the run", func() error {
		for _, q := range queues {
			consumer, err := r.bus.js.Consumer(ctx, q.stream.nameIn(r.ID), q.name)
			if err == nil {
				attended = attended || consumer.CachedInfo().NumWaiting > 0
			} else if !errors.Is(err, jetstream.ErrStreamNotFound) && !errors.Is(err, jetstream.ErrConsumerNotFound) {
				return err
			}
		}
		return nil
	})
	return attended, err
}

// LiftBudget lets the run admit any number of URLs.
func (r *Run) LiftBudget(ctx context.Context) error {
	return r.bus.persist(ctx, "lifting the budget", func() error {
		_, err := r.bus.js.UpdateStream(ctx, urls.config(r.ID, &pb.Limits{Hosts: r.Settings.Limits.Hosts}))
		return err
	})
}

package bus

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// ErrNoRun means that a run has been scored and removed, or never existed.
var ErrNoRun = errors.New("no such run")

// A Run is one run's part of the bus. It is safe for concurrent use.
type Run struct {
	ID        string
	StartedAt time.Time
	Settings  *pb.Settings
	// Stop and DefersLinks are snapshots from when this Run was loaded.
	Stop        pb.Stop
	DefersLinks bool
	// KeepsLinks is false for a run that was submitted without the stream for them.
	KeepsLinks bool
	// TargetsFirst means that the targets of redirects are fetched ahead of other URLs.
	TargetsFirst bool
	Log          *zap.Logger

	bus    *Bus
	hosts  sync.Map // by host, whether it has been given a queue
	mu     sync.Mutex
	bucket jetstream.KeyValue
}

func (b *Bus) newRun(record *pb.Run) *Run {
	return &Run{
		ID:           record.Id,
		StartedAt:    record.StartedAt.AsTime(),
		Settings:     record.Settings,
		Stop:         record.Stop,
		DefersLinks:  record.DefersLinks,
		KeepsLinks:   record.KeepsLinks,
		TargetsFirst: record.TargetsFirst,
		Log:          b.log.With(zap.String("run", record.Id)),
		bus:          b,
	}
}

// StopReason says why no more requests are sent to the site, or returns "".
func (r *Run) StopReason() string {
	switch r.Stop {
	case pb.Stop_STOP_DEADLINE:
		return "the run's deadline had passed"
	case pb.Stop_STOP_CANCELLED:
		return "the run was cancelled"
	default:
		return ""
	}
}

// CreateRun records a run in the state SUBMITTING, unless it exists, and creates its streams with their
// consumers. If the account has no room for them, it fails at once and leaves nothing behind.
func (b *Bus) CreateRun(ctx context.Context, record *pb.Run) (run *Run, err error) {
	if err := b.checkHosts(record.Settings); err != nil {
		return nil, err
	}
	if b.account.MaxStreams <= 0 && !b.account.MaxBytesRequired {
		return b.createRun(ctx, record)
	}
	// Two runs could otherwise each take a part of the room for one.
	err = b.WithLease(ctx, "creating a run", func(ctx context.Context) (err error) {
		if err = b.checkStreams(ctx, record.Id); err == nil {
			run, err = b.createRun(ctx, record)
		}
		return err
	})
	return run, err
}

// createRun writes the record first, so that whatever a crash leaves behind can be found and removed.
func (b *Bus) createRun(ctx context.Context, record *pb.Run) (*Run, error) {
	record.State, record.KeepsLinks = pb.RunState_RUN_STATE_SUBMITTING, true
	record.TargetsFirst = record.Settings.Deadline != nil
	if err := b.updateKey(ctx, b.runs, record.Id, func(stored []byte) ([]byte, error) {
		if stored != nil {
			return nil, proto.Unmarshal(stored, record)
		}
		return proto.Marshal(record)
	}); err != nil {
		return nil, err
	}
	r := b.newRun(record)
	if record.State > pb.RunState_RUN_STATE_SUBMITTING {
		return r, nil
	}
	// A cluster elects a leader for each stream, so the streams are created concurrently.
	// None is cancelled, or it could be created after the run has been removed.
	var group errgroup.Group
	create := func(config jetstream.StreamConfig, consumers []Queue) {
		group.Go(func() error {
			return b.withTimeout(ctx, "creating the run", func(ctx context.Context) error {
				_, err := b.ensureStream(ctx, config)
				for _, q := range consumers {
					if err == nil {
						err = r.createQueue(ctx, q)
					}
				}
				return b.finalIfLimit(err)
			})
		})
	}
	create(runBucket(r.ID).config(), nil)
	for _, s := range append(r.streams(), runLease) {
		consumers := slices.DeleteFunc(slices.Clone(queues), func(q Queue) bool { return q.stream != s })
		create(s.config(r.ID, r.Settings.Limits), consumers)
	}
	if err := group.Wait(); IsLimitError(err) {
		return nil, errors.Join(err, r.Remove(ctx))
	} else if err != nil {
		return nil, err
	}
	_, err := r.offer(ctx, runLease.subjectIn(r.ID, "once"), &pb.RunSubmitted{})
	return r, err
}

func (r *Run) createQueue(ctx context.Context, q Queue) error {
	_, err := r.bus.createConsumer(ctx, q.stream.nameIn(r.ID), q.config(r.ID, r.Settings.Concurrency))
	return err
}

// openBucket opens the run's bucket lazily, because a closing run no longer has a bucket.
func (r *Run) openBucket(ctx context.Context) (jetstream.KeyValue, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.bucket != nil {
		return r.bucket, nil
	}
	err := r.bus.withTimeout(ctx, "opening the run", func(ctx context.Context) (err error) {
		r.bucket, err = r.bus.js.KeyValue(ctx, runBucket(r.ID).name)
		return err
	})
	return r.bucket, err
}

// Runs returns every run that has not been scored and removed.
func (b *Bus) Runs(ctx context.Context) (runs []*Run, err error) {
	records, err := b.records(ctx, "")
	for _, id := range slices.Sorted(maps.Keys(records)) {
		runs = append(runs, b.newRun(records[id]))
	}
	return runs, err
}

// Run returns the run with that id, or ErrNoRun.
func (b *Bus) Run(ctx context.Context, id string) (*Run, error) {
	record, err := b.record(ctx, id)
	if err != nil {
		return nil, err
	}
	return b.newRun(record), nil
}

// Reload returns the run as it is now, or ErrNoRun.
func (r *Run) Reload(ctx context.Context) (*Run, error) {
	record, err := r.currentRecord(ctx)
	if err != nil {
		return nil, err
	}
	return r.bus.newRun(record), nil
}

func (r *Run) currentRecord(ctx context.Context) (*pb.Run, error) {
	records, err := r.bus.cachedRecords(ctx, r.ID)
	if err == nil && records[r.ID] == nil {
		err = ErrNoRun
	}
	return records[r.ID], err
}

// State returns the run's present state, or ErrNoRun.
func (r *Run) State(ctx context.Context) (pb.RunState, error) {
	record, err := r.currentRecord(ctx)
	return record.GetState(), err
}

// Advance moves the run on to a state, unless another replica has taken it there or further.
func (r *Run) Advance(ctx context.Context, to pb.RunState) error {
	return r.change(ctx, func(record *pb.Run) bool {
		moves := record.State < to
		record.State = to
		return moves
	})
}

// DeferLinks has the services record links and not admit them. It must be called before the crawl starts.
func (r *Run) DeferLinks(ctx context.Context) error {
	return r.change(ctx, func(record *pb.Run) bool {
		changes := !record.DefersLinks && record.State < pb.RunState_RUN_STATE_CRAWLING
		record.DefersLinks = true
		return changes
	})
}

// Halt stops the run, and reports whether it is now stopped for that reason.
// A run that is already being scored cannot be stopped.
func (r *Run) Halt(ctx context.Context, reason pb.Stop) (halted bool, err error) {
	err = r.change(ctx, func(record *pb.Run) bool {
		// A cancellation overrides a deadline.
		changes := record.Stop < reason && record.State < pb.RunState_RUN_STATE_SCORING
		halted = changes || record.Stop == reason
		record.Stop = reason
		return changes
	})
	return halted, err
}

// change writes the record if apply says that it has changed. It does nothing to a run that has been removed.
func (r *Run) change(ctx context.Context, apply func(*pb.Run) bool) error {
	return r.bus.updateKey(ctx, r.bus.runs, r.ID, func(value []byte) ([]byte, error) {
		record := &pb.Run{}
		if err := proto.Unmarshal(value, record); err != nil || value == nil || !apply(record) {
			return nil, err
		}
		return proto.Marshal(record)
	})
}

// Remove deletes the run from the broker. The record goes last, so that an interrupted removal can be resumed.
func (r *Run) Remove(ctx context.Context) error {
	if err := r.Advance(ctx, pb.RunState_RUN_STATE_CLOSING); err != nil {
		return err
	}
	names := []string{runLease.nameIn(r.ID), runBucket(r.ID).config().Name}
	for _, s := range streams {
		names = append(names, s.nameIn(r.ID))
	}
	return r.bus.withTimeout(ctx, "removing the run", func(ctx context.Context) error {
		for _, name := range names {
			if err := r.bus.js.DeleteStream(ctx, name); err != nil && !errors.Is(err, jetstream.ErrStreamNotFound) {
				return err
			}
		}
		// Deleting the key would leave a marker.
		records, err := r.bus.js.Stream(ctx, runsBucket.config().Name)
		if err != nil {
			return err
		}
		return records.Purge(ctx, jetstream.WithPurgeSubject(runsBucket.subject(r.ID)))
	})
}

// LiftBudget lets the run admit any number of URLs.
func (r *Run) LiftBudget(ctx context.Context) error {
	return r.bus.withTimeout(ctx, "lifting the budget", func(ctx context.Context) error {
		s, err := r.bus.js.Stream(ctx, urls.nameIn(r.ID))
		if err != nil || s.CachedInfo().Config.MaxMsgs < 0 {
			return err
		}
		config := s.CachedInfo().Config
		config.MaxMsgs = -1
		_, err = r.bus.js.UpdateStream(ctx, config)
		return err
	})
}

package bus

import (
	"cmp"
	"context"
	"errors"
	"strconv"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/crawlsight/crawlsight/internal/gather/ratelimit"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// Robots returns the run's snapshot of an origin's robots.txt. If there is none yet, it
// stores what fetch returns. The first snapshot stored wins, so all replicas use the same rules.
func (r *Run) Robots(
	ctx context.Context,
	origin string,
	fetch func() (*pb.RobotsSnapshot, error),
) (*pb.RobotsSnapshot, error) {
	bucket, err := r.openBucket(ctx)
	if err != nil {
		return nil, err
	}
	key := robotsKey + idOf(origin)
	snapshot := &pb.RobotsSnapshot{}
	stored, err := r.bus.get(ctx, bucket, key)
	if err != nil || stored != nil {
		return snapshot, cmp.Or(err, proto.Unmarshal(stored, snapshot))
	}
	if snapshot, err = fetch(); err != nil {
		return nil, err
	}
	err = r.bus.updateKey(ctx, bucket, key, func(stored []byte) ([]byte, error) {
		if stored != nil {
			snapshot = &pb.RobotsSnapshot{}
			return nil, proto.Unmarshal(stored, snapshot)
		}
		return proto.Marshal(snapshot)
	})
	return snapshot, err
}

// AwaitRobots asks the robots service for an origin's robots.txt, and waits for the snapshot.
func (r *Run) AwaitRobots(ctx context.Context, origin string) (*pb.RobotsSnapshot, error) {
	bucket, err := r.openBucket(ctx)
	if err != nil {
		return nil, err
	}
	if err := r.OfferOrigin(ctx, origin); err != nil {
		return nil, err
	}
	snapshot := &pb.RobotsSnapshot{}
	arrived := errors.New("arrived")
	err = r.bus.watchKeys(ctx, runBucket(r.ID), robotsKey+idOf(origin), func() error {
		stored, err := r.bus.get(ctx, bucket, robotsKey+idOf(origin))
		if stored == nil {
			return err
		}
		return cmp.Or(proto.Unmarshal(stored, snapshot), arrived)
	})
	if !errors.Is(err, arrived) {
		return nil, err
	}
	return snapshot, nil
}

// SaveSitemapCopy gives the run what an earlier run knows of a sitemap.
func (r *Run) SaveSitemapCopy(ctx context.Context, stored *pb.SitemapCopy) error {
	bucket, err := r.openBucket(ctx)
	if err != nil {
		return err
	}
	return r.bus.updateKey(ctx, bucket, sitemapKey+idOf(stored.Url), func([]byte) ([]byte, error) {
		return proto.Marshal(stored)
	})
}

// SitemapCopy returns what SaveSitemapCopy was given for a URL, or nil.
func (r *Run) SitemapCopy(ctx context.Context, url string) (*pb.SitemapCopy, error) {
	bucket, err := r.openBucket(ctx)
	if err != nil {
		return nil, err
	}
	encoded, err := r.bus.get(ctx, bucket, sitemapKey+idOf(url))
	if err != nil || encoded == nil {
		return nil, err
	}
	stored := &pb.SitemapCopy{}
	return stored, proto.Unmarshal(encoded, stored)
}

// CountVariants adds to the count of a URL's admitted variants, and returns the total.
func (r *Run) CountVariants(ctx context.Context, url string, add int) (int, error) {
	return r.count(ctx, variantsKey+idOf(url), add)
}

// CountFailure adds one to the run's failures, and returns the sum.
func (r *Run) CountFailure(ctx context.Context) (int, error) { return r.count(ctx, failuresKey, 1) }

func (r *Run) count(ctx context.Context, key string, add int) (count int, err error) {
	bucket, err := r.openBucket(ctx)
	if err != nil {
		return 0, err
	}
	err = r.bus.updateKey(ctx, bucket, key, func(stored []byte) ([]byte, error) {
		count, _ = strconv.Atoi(string(stored)) // 0 for a new key
		count += add
		if add == 0 {
			return nil, nil
		}
		return strconv.AppendInt(nil, int64(count), 10), nil
	})
	return count, err
}

// ProbeTallies returns the probe outcomes so far for each simulated user agent.
func (r *Run) ProbeTallies(ctx context.Context) (*pb.ProbeTallies, error) {
	bucket, err := r.openBucket(ctx)
	if err != nil {
		return nil, err
	}
	stored, err := r.bus.get(ctx, bucket, probesKey)
	tallies := &pb.ProbeTallies{}
	return tallies, cmp.Or(err, proto.Unmarshal(stored, tallies))
}

// SaveProbeTallies replaces the run's probe tallies.
func (r *Run) SaveProbeTallies(ctx context.Context, tallies *pb.ProbeTallies) error {
	bucket, err := r.openBucket(ctx)
	if err != nil {
		return err
	}
	return r.bus.updateKey(ctx, bucket, probesKey, func([]byte) ([]byte, error) { return proto.Marshal(tallies) })
}

// Limiter returns a Limiter that shares each host's rate and concurrency with every other user of this broker.
func (b *Bus) Limiter() *ratelimit.Limiter {
	return ratelimit.New(limiterStorage{b}).WithSemaphore(b.semaphore).WithLogger(b.log)
}

// limiterStorage implements ratelimit.Storage in the pacing bucket.
type limiterStorage struct{ *Bus }

func (l limiterStorage) Update(
	ctx context.Context,
	host string,
	change func(ratelimit.HostState) ratelimit.HostState,
) (after ratelimit.HostState, err error) {
	err = l.updateKey(ctx, l.pacing, hostToken(host), func(value []byte) ([]byte, error) {
		stored := &pb.HostPace{}
		if err := proto.Unmarshal(value, stored); err != nil {
			return nil, err
		}
		before := ratelimit.HostState{
			LastSlot:  stored.LastSlot.AsTime(),
			Gap:       stored.Gap.AsDuration(),
			HoldUntil: stored.HoldUntil.AsTime(),
			Penalty:   stored.Penalty.AsDuration(),
		}
		after = change(before)
		if after == before {
			return nil, nil
		}
		return proto.Marshal(&pb.HostPace{
			LastSlot:  timestamppb.New(after.LastSlot),
			Gap:       durationpb.New(after.Gap),
			HoldUntil: timestamppb.New(after.HoldUntil),
			Penalty:   durationpb.New(after.Penalty),
		})
	})
	return after, err
}

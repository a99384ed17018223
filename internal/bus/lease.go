package bus

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/crawlsight/crawlsight/internal/base/retry"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// LeaseTime is how long a dead process's lease blocks other processes. A live process renews its lease.
const LeaseTime = 15 * time.Second

var errLeaseLost = errors.New("another process has taken over")

// WithLease waits for the named lease, and runs work while holding it. If the lease is lost, work is cancelled.
func (b *Bus) WithLease(ctx context.Context, name string, work func(context.Context) error) error {
	holder := rand.Text()
	hold := func(ctx context.Context, until time.Time) (held bool, err error) {
		err = b.updateKey(ctx, b.sites, "lease."+idOf(name), func(stored []byte) ([]byte, error) {
			lease := &pb.Lease{}
			if err := proto.Unmarshal(stored, lease); err != nil {
				return nil, err
			}
			held = lease.Holder == holder || time.Now().After(lease.HeldUntil.AsTime())
			if !held {
				return nil, nil
			}
			return proto.Marshal(&pb.Lease{Holder: holder, HeldUntil: timestamppb.New(until)})
		})
		return held, err
	}
	for pause := 200 * time.Millisecond; ; pause = min(pause+pause/8, LeaseTime/5) {
		if held, err := hold(ctx, time.Now().Add(LeaseTime)); err != nil {
			return err
		} else if held {
			break
		}
		if err := retry.Sleep(ctx, pause); err != nil {
			return err
		}
	}
	working, stop := context.WithCancelCause(ctx)
	renewed := make(chan struct{})
	go func() {
		defer close(renewed)
		for retry.Sleep(working, LeaseTime/5) == nil {
			if held, err := hold(working, time.Now().Add(LeaseTime)); !held || err != nil {
				stop(errLeaseLost)
			}
		}
	}()
	err := work(working)
	if err != nil && working.Err() != nil {
		err = context.Cause(working)
	}
	stop(nil)
	<-renewed
	releasing, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_, _ = hold(releasing, time.Now()) // the lease expires anyway
	return err
}

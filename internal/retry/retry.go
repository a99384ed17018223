// Package retry waits out a broker or database that is briefly away.
package retry

import (
	"context"
	"errors"
	"time"
)

// An Outage is a failure of the broker or the database that outlasted the caller's
// patience. It is nothing that a message did, so it ends the service.
type Outage struct{ Err error }

func (o *Outage) Error() string { return o.Err.Error() }
func (o *Outage) Unwrap() error { return o.Err }

// IsOutage reports whether err is or wraps an Outage.
func IsOutage(err error) bool {
	_, is := errors.AsType[*Outage](err)
	return is
}

type final struct{ error }

// Final marks a result that trying again cannot change. Do returns err itself, even nil.
func Final(err error) error { return final{err} }

// Do calls try until it succeeds, returns a Final error, or has failed for longer than patience.
func Do(ctx context.Context, patience time.Duration, try func() error) error {
	var failingSince time.Time
	for pause := 20 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		err := try()
		if f, ok := errors.AsType[final](err); ok {
			return f.error
		}
		switch {
		case err == nil || IsOutage(err):
			return err
		case ctx.Err() != nil:
			return ctx.Err()
		case failingSince.IsZero():
			failingSince = time.Now()
		case time.Since(failingSince) > patience:
			return &Outage{err}
		}
		if err := Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// Sleep waits for d, or until ctx is done.
func Sleep(ctx context.Context, d time.Duration) error {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

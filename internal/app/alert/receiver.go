package alert

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/crawlsight/crawlsight/internal/base/retry"
)

const (
	maxAttempts    = 4
	attemptTimeout = 15 * time.Second
	firstPause     = 500 * time.Millisecond
	maxWait        = 30 * time.Second
)

// A Receiver is somewhere that alerts are sent to.
type Receiver interface {
	// name is for error messages, and holds no secret.
	name() string
	// key identifies the receiver without revealing its address. It is stored with each alert that the receiver has.
	key() string
	// attempt sends an alert once. With an error, it returns the minimum wait before the next attempt.
	attempt(context.Context, *Alert) (wait time.Duration, err error)
}

// errRejected applies to one message only, so the receiver may accept the next.
var errRejected = errors.New("it rejects this message")

// send tries again for a few seconds if that may help.
func send(ctx context.Context, r Receiver, a *Alert) error {
	pause := firstPause
	for attempt := 1; ; attempt++ {
		wait, err := r.attempt(ctx, a)
		if err == nil {
			return nil
		}
		if attempt == maxAttempts || wait > maxWait {
			return fmt.Errorf("%s: %w", r.name(), err)
		}
		if err := retry.Sleep(ctx, max(wait, pause)); err != nil {
			return err
		}
		pause *= 3
	}
}

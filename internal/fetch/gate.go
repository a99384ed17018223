package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

// gate is the one way out to a site. Every request waits here for its turn, and has a
// deadline that runs only while it is on the network.
type gate struct {
	next    http.RoundTripper
	options Options
	doors   sync.Map // host to *door
}

// refusalsToClose is how many answers in a row must send us away for too long before we
// take it to be the whole host, and not one part of it.
const refusalsToClose = 10

// errorBodyTime is how long the body of an answer other than a success may take. Its status is the news.
const errorBodyTime = 2 * time.Second

// door is the gate's state for one host.
type door struct{ sentAway atomic.Int32 }

// A ClosedError is a request that was not made, because the host keeps asking us to come back much later.
type ClosedError struct{ Limit time.Duration }

func (e *ClosedError) Error() string {
	return fmt.Sprintf("the host keeps asking us to wait for longer than %s (--max-retry-after)", e.Limit)
}

func (g *gate) RoundTrip(req *http.Request) (*http.Response, error) {
	ex := exchangeOf(req)
	host, interval := req.URL.Host, max(g.options.Interval, ex.Delay)
	entry, _ := g.doors.LoadOrStore(host, &door{})
	door := entry.(*door)
	leave, err := g.enter(req.Context(), door, host, interval)
	if err != nil {
		return nil, err
	}
	if ex.OnNetwork != nil {
		ex.OnNetwork()
	}

	ctx, cancel := context.WithCancelCause(req.Context())
	body := &timedBody{ctx: ctx, left: g.options.Timeout}
	body.timer = time.AfterFunc(body.left, func() { cancel(&TimeoutError{g.options.Timeout}) })
	body.release = sync.OnceFunc(func() {
		cancel(nil)
		leave()
	})

	ex.response.At = time.Now()
	resp, err := g.next.RoundTrip(req.WithContext(ctx))
	ex.response.FirstByte = time.Since(ex.response.At)
	if err = body.stopClock(ex.response.At, err); err != nil {
		body.release()
		return nil, err
	}
	body.ReadCloser, resp.Body = resp.Body, body
	if resp.StatusCode/100 != 2 {
		body.left = min(body.left, errorBodyTime)
	}

	hold := retryAfter(resp.Header)
	if isRefusal(resp.StatusCode) && hold > g.options.MaxRetryAfter {
		door.sentAway.Add(1)
		hold = 0 // part of that wait would serve nobody
	} else if door.sentAway.Load() < refusalsToClose {
		door.sentAway.Store(0)
	}
	// A bare 503 that a URL gives again is that page's fault, and no further news of the host.
	if isRefusal(resp.StatusCode) && (!ex.isRetry || hold > 0 || resp.StatusCode == http.StatusTooManyRequests) {
		if err := g.options.Pacer.Slow(req.Context(), host, interval, hold); err != nil {
			_ = body.Close()
			return nil, err
		}
	}
	return resp, nil
}

func (g *gate) enter(ctx context.Context, door *door, host string, interval time.Duration) (leave func(), err error) {
	if door.sentAway.Load() >= refusalsToClose {
		return nil, &ClosedError{g.options.MaxRetryAfter}
	}
	if leave, err = g.options.Pacer.Enter(ctx, host, g.options.Concurrency); err != nil {
		return nil, err
	}
	if err := g.options.Pacer.Wait(ctx, host, interval); err != nil {
		leave()
		return nil, err
	}
	return leave, nil
}

// isRefusal reports whether a status asks us to slow down.
func isRefusal(status int) bool {
	return status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable
}

// retryAfter reads the header in either of its forms; zero means none.
func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if until, err := http.ParseTime(value); err == nil {
		return max(0, time.Until(until))
	}
	return 0
}

// timedBody charges the request's time limit for reads, not for what the caller does between them.
type timedBody struct {
	io.ReadCloser
	ctx     context.Context
	timer   *time.Timer
	left    time.Duration
	release func()
}

func (b *timedBody) Read(p []byte) (int, error) {
	start := time.Now()
	b.timer.Reset(b.left)
	n, err := b.ReadCloser.Read(p)
	return n, b.stopClock(start, err)
}

func (b *timedBody) stopClock(started time.Time, err error) error {
	b.timer.Stop()
	b.left -= time.Since(started)
	if err != nil && !errors.Is(err, io.EOF) && b.ctx.Err() != nil {
		return context.Cause(b.ctx)
	}
	return err
}

func (b *timedBody) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}

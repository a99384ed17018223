package fetch

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// gate is the one way out to a site. Every request waits here for its turn, and has a
// deadline that runs only while it is on the network.
type gate struct {
	next     http.RoundTripper
	options  Options
	inFlight sync.Map // host to chan struct{}
}

func (g *gate) RoundTrip(req *http.Request) (*http.Response, error) {
	ex := exchangeOf(req)
	host, interval := req.URL.Host, max(g.options.Interval, ex.Delay)
	leave, err := g.enter(req.Context(), host, interval)
	if err != nil {
		return nil, err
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

	if isRefusal(resp.StatusCode) {
		hold := min(retryAfter(resp.Header), g.options.MaxRetryAfter)
		if err := g.options.Pacer.Slow(req.Context(), host, interval, hold); err != nil {
			_ = body.Close()
			return nil, err
		}
	}
	return resp, nil
}

func (g *gate) enter(ctx context.Context, host string, interval time.Duration) (leave func(), err error) {
	entry, _ := g.inFlight.LoadOrStore(host, make(chan struct{}, g.options.Concurrency))
	places := entry.(chan struct{})
	select {
	case places <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	leave = func() { <-places }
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

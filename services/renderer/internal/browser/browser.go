// Package browser renders pages in headless Chromium.
//
// Chromium itself has no network. Each request that a page makes is handed to the caller,
// who alone decides whether and how it is sent.
package browser

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"sync"
	"time"
)

const (
	// recycleAfter bounds what Chromium can leak.
	recycleAfter = 100
	// maxIdle is how long Chromium keeps its 400 MiB without a page. Starting it again takes half a second.
	maxIdle = 5 * time.Second
	// attempts is how often a page is tried when the browser or its tab dies under it.
	attempts        = 3
	retryStartAfter = time.Minute
)

// A Kind is the type of resource that a page requests. Images, media and frames are never fetched.
type Kind int

// The kinds of Request.
const (
	Script Kind = iota
	Style
	Font
	Data
)

// A Request is a request that a page makes.
type Request struct {
	Kind   Kind
	Method string
	URL    string
	Header http.Header
	Body   []byte
	// OnNetwork must be called once the request has passed the rate limit. Until then the page's clock is paused.
	OnNetwork func()
}

// A Response is handed to the browser. Its body is not compressed.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
}

// A Page is a document to render.
type Page struct {
	URL      string
	Document *Response
	// Fetch serves the page's requests concurrently. Returning nil fails the request.
	Fetch     func(context.Context, Request) *Response
	UserAgent string
	// Time is how long the page gets to settle.
	Time time.Duration
	// MaxChars cuts the captured HTML.
	MaxChars int
	// IsArticle means that the raw HTML has content of its own.
	// Lists of links, and anything outside the article, are then left out of Capture.Content.
	IsArticle bool
}

// A Capture is a page as it was when rendering ended.
type Capture struct {
	// HTML is the content of the root element, open shadow roots included.
	HTML string `json:"html"`
	// Content is HTML without what is hidden, floats above the page, or lies outside its main element.
	Content string `json:"content"`
	// Location is the page's URL, which a script may have changed in place.
	Location string `json:"location"`
	// Parsed is false if the browser had not reached the end of the document.
	Parsed bool `json:"parsed"`
	// Settled is false if the page was still busy when its time was up.
	Settled bool `json:"-"`
	// NavigatesTo is where the page tried to go. Nothing else is captured then.
	NavigatesTo string `json:"-"`
}

// A Browser is one Chromium, started when it is first needed. It is safe for concurrent use.
type Browser struct {
	program string
	tabs    chan struct{}

	// mu is held for reading by each open tab, so that a process is replaced only when it has none.
	mu       sync.RWMutex
	process  *process
	failure  error
	failedAt time.Time
	idle     *time.Timer
}

// New returns a Browser that opens up to the given number of tabs. See Find for the program. The caller closes it.
func New(program string, tabs int) *Browser {
	b := &Browser{program: program, tabs: make(chan struct{}, tabs)}
	b.idle = time.AfterFunc(maxIdle, b.stopIfIdle)
	return b
}

func (b *Browser) stopIfIdle() {
	if b.mu.TryLock() { // or else the open tab sets the timer again
		defer b.mu.Unlock()
		b.stop()
	}
}

// Tabs is how many pages it renders at once.
func (b *Browser) Tabs() int { return cap(b.tabs) }

// Close ends Chromium and removes its profile, once the open tabs are done.
func (b *Browser) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.idle.Stop()
	b.stop()
}

func (b *Browser) stop() {
	if b.process != nil {
		b.process.stop()
		b.process = nil
	}
}

var errCrashed = errors.New("the browser crashed")

// Render loads a page in a context of its own. Without a browser it returns an UnavailableError.
func (b *Browser) Render(ctx context.Context, page Page) (Capture, error) {
	select {
	case b.tabs <- struct{}{}:
		defer func() { <-b.tabs }()
	case <-ctx.Done():
		return Capture{}, ctx.Err()
	}
	for range attempts {
		if capture, err := b.attempt(ctx, page); !errors.Is(err, errCrashed) {
			return capture, err
		}
	}
	return Capture{}, fmt.Errorf("%w on each of %d attempts", errCrashed, attempts)
}

func (b *Browser) attempt(ctx context.Context, page Page) (Capture, error) {
	p, err := b.acquireProcess(ctx)
	if err != nil {
		return Capture{}, err
	}
	defer b.release()
	p.renders.Add(1)
	return render(ctx, p, page)
}

// Start returns an UnavailableError if there is no browser to render with.
func (b *Browser) Start(ctx context.Context) error {
	_, err := b.acquireProcess(ctx)
	if err == nil {
		b.release()
	}
	return err
}

func (b *Browser) release() {
	b.mu.RUnlock()
	b.idle.Reset(maxIdle)
}

// acquireProcess returns a process that can take another page, with mu locked for reading.
func (b *Browser) acquireProcess(ctx context.Context) (*process, error) {
	for {
		b.mu.RLock()
		p := b.process
		if p != nil && p.alive() && p.renders.Load() < recycleAfter {
			return p, nil
		}
		b.mu.RUnlock()
		if err := b.replace(ctx, p); err != nil {
			return nil, err
		}
	}
}

// replace starts a process in place of the old one, unless another tab has just done so.
func (b *Browser) replace(ctx context.Context, old *process) (err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.process != old {
		return nil
	}
	b.stop()
	// A browser that does not start is not retried for every page.
	if time.Since(b.failedAt) < retryStartAfter {
		return b.failure
	}
	debug.FreeOSMemory() // Chromium can use what the crawl has left behind
	for range attempts {
		if b.process, err = launch(ctx, b.program); err == nil || ctx.Err() != nil {
			return ctx.Err()
		}
	}
	b.failure = err
	b.failedAt = time.Now()
	return err
}

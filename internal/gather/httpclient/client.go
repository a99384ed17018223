// Package httpclient makes single requests to a site, politely and within limits.
//
// A request passes through verbatimTransport, throttleTransport, signingTransport and protocolTransport, and is dialled
// behind the private-address guard. Redirects and cookies are left to the caller.
package httpclient

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/gather/ratelimit"
	"github.com/crawlsight/crawlsight/internal/model/challenge"
)

const (
	maxHeaderBytes = 256 << 10
	idleTime       = time.Minute
)

// Options configures a Client.
type Options struct {
	UserAgent string
	// AllowPrivate lists the hosts, with or without a port, and the CIDR ranges that the guard lets through.
	AllowPrivate []string
	// Secrets are replaced with their placeholders in every response.
	Secrets weburl.Secrets

	Limiter *ratelimit.Limiter
	// Interval is the minimum time between requests to one host; 0 means no rate limit.
	Interval time.Duration
	// Concurrency caps the requests in flight to one host, among the Clients that share the Limiter.
	// For the site's own hosts, it applies to all Clients that share a broker.
	Concurrency int
	// Timeout bounds one attempt's time on the network, body included.
	Timeout time.Duration
	// MaxRetryAfter is the longest Retry-After that is honoured. After a longer one, the URL is not retried.
	// After many in a row, the host gets no more requests.
	MaxRetryAfter time.Duration
	// HostPause is the first pause for a host whose errors or latency keep climbing. At 0 they are not watched.
	HostPause time.Duration
}

// A Client is safe for concurrent use.
type Client struct {
	options          Options
	transport        *protocolTransport
	http             *http.Client
	exhaustedRetries atomic.Int32
}

// New returns a Client. It uses no proxy, since the guard could not see past one.
func New(options Options) *Client {
	c := &Client{options: options, transport: newProtocolTransport(options)}
	throttled := &throttleTransport{next: signingTransport{c.transport}, options: options}
	c.http = &http.Client{Transport: verbatimTransport{next: throttled, redactor: newRedactor(options.Secrets)}}
	return c
}

// Close drops the idle connections.
func (c *Client) Close() { c.transport.closeIdleConnections() }

// Get fetches a URL and keeps up to limit bytes of its body.
func (c *Client) Get(ctx context.Context, req Request, limit int) (*Response, error) {
	return c.withRetries(ctx, req, func(ctx context.Context, resp *Response) error {
		httpResp, err := c.send(ctx, req)
		if err != nil {
			return err
		}
		defer httpResp.Body.Close()
		if resp.OK() {
			// One byte past the limit shows that there was more.
			body, err := readBody(httpResp, limit+1)
			if err != nil {
				return err
			}
			resp.Body, resp.Truncated = body[:min(len(body), limit)], len(body) > limit
		}
		resp.classify(resp.Body)
		return nil
	})
}

// readBody reads up to limit bytes. If their number is known, it allocates only once.
func readBody(resp *http.Response, limit int) ([]byte, error) {
	limited := io.LimitReader(resp.Body, int64(limit))
	if resp.ContentLength <= 0 {
		return io.ReadAll(limited)
	}
	body := bytes.NewBuffer(make([]byte, 0, min(resp.ContentLength, int64(limit))+bytes.MinRead))
	_, err := body.ReadFrom(limited)
	return body.Bytes(), err
}

// Stream is Get for a body too large to hold. It calls read with the body of a 2xx
// response, and again from the start if the transfer breaks off and is retried.
func (c *Client) Stream(ctx context.Context, req Request, read func(io.Reader) error) (*Response, error) {
	return c.withRetries(ctx, req, func(ctx context.Context, resp *Response) error {
		httpResp, err := c.send(ctx, req)
		if err != nil {
			return err
		}
		defer httpResp.Body.Close()
		body := bufio.NewReaderSize(httpResp.Body, challenge.MaxBytes+1)
		head := resp.Body
		if resp.OK() && resp.MediaType() == "text/html" {
			if head, err = body.Peek(body.Size()); err != nil && !errors.Is(err, io.EOF) {
				return err
			}
		}
		resp.classify(head)
		if !resp.OK() || resp.Challenge != nil {
			return nil
		}
		return read(body)
	})
}

func (c *Client) send(ctx context.Context, req Request) (*http.Response, error) {
	method := cmp.Or(req.Method, http.MethodGet)
	request, err := http.NewRequestWithContext(ctx, method, req.URL.String(), bytes.NewReader(req.Body))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{
		"User-Agent":      {c.options.UserAgent},
		"Accept":          {"text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"},
		"Accept-Encoding": {acceptEncoding},
	}
	maps.Copy(request.Header, req.Header)
	// net/http ignores this header.
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	return c.http.Do(request)
}

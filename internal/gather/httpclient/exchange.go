package httpclient

import (
	"io"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/crawlsight/crawlsight/internal/model/challenge"
)

// exchange travels in a request's context, between Client and its transports.
type exchange struct {
	Request
	isRetry   bool
	response  *Response
	overHTTP2 atomic.Bool
}

type exchangeKey struct{}

func exchangeOf(req *http.Request) *exchange { return req.Context().Value(exchangeKey{}).(*exchange) }

// drainBytes is the largest unwanted body that is read anyway, to keep the connection.
const drainBytes = 64 << 10

// verbatimTransport passes a response up as the site sent it, except that the user's secrets are redacted. It stores
// the headers in the exchange and hides them from http.Client, which would act on them, and would fail on a Location
// that browsers accept.
type verbatimTransport struct {
	next     http.RoundTripper
	redactor redactor
}

func (v verbatimTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	ex := exchangeOf(req)
	// net/url would re-escape some paths, and so request a different URL from the one we report.
	if path := ex.URL.Path; req.URL.EscapedPath() != path && !strings.HasPrefix(path, "//") {
		req = req.Clone(req.Context())
		req.URL.Opaque = path
	}
	resp, err := v.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	v.redactor.header(resp.Header)
	ex.response.Status = resp.StatusCode
	ex.response.Header = resp.Header
	resp.Header = http.Header{}

	if ex.response.OK() && (ex.WantBody == nil || ex.WantBody(ex.response)) {
		if resp.Body, err = decode(resp.Body, ex.response.Header); err != nil {
			return nil, err
		}
		if ex.response.Header.Get("Content-Encoding") != "" {
			resp.ContentLength = -1
		}
		resp.Body = v.redactor.body(resp.Body)
		return resp, nil
	}
	switch {
	case resp.StatusCode >= http.StatusBadRequest:
		ex.response.Body = v.readPrefix(resp.Body, ex.response.Header)
	case ex.response.OK() && ex.WantPrefix != nil && ex.WantPrefix(ex.response):
		ex.response.BodyPrefix = v.readPrefix(resp.Body, ex.response.Header)
	case 0 < resp.ContentLength && resp.ContentLength <= drainBytes:
		_, _ = io.Copy(io.Discard, resp.Body) // the response counts even if its body breaks off
	}
	_ = resp.Body.Close()
	resp.Body, resp.ContentLength = http.NoBody, 0
	return resp, nil
}

// signingTransport runs after throttleTransport, so that a signature cannot expire while its request waits.
type signingTransport struct{ next http.RoundTripper }

func (s signingTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if sign := exchangeOf(req).Sign; sign != nil {
		req = req.Clone(req.Context())
		if err := sign(req); err != nil {
			return nil, err
		}
	}
	return s.next.RoundTrip(req)
}

// readPrefix reads enough of a body to recognise a bot challenge. Read errors are ignored.
func (v verbatimTransport) readPrefix(body io.Reader, header http.Header) []byte {
	decoded, err := decode(io.NopCloser(body), header)
	if err != nil {
		return nil
	}
	defer decoded.Close()
	head, _ := io.ReadAll(io.LimitReader(v.redactor.body(decoded), challenge.MaxBytes))
	return head
}

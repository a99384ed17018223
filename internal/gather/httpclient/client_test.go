package httpclient_test

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
	"go.uber.org/goleak"

	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/gather/httpclient"
	"github.com/crawlsight/crawlsight/internal/gather/ratelimit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type site struct {
	*httpclient.Client
	root     weburl.URL
	requests atomic.Int32
}

func serve(t *testing.T, handler http.HandlerFunc, change ...func(*httpclient.Options)) *site {
	s := &site{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		handler(w, r)
	}))
	options := httpclient.Options{
		AllowPrivate:  []string{"127.0.0.1"},
		Limiter:       ratelimit.New(&ratelimit.Local{}),
		Concurrency:   2,
		Timeout:       time.Minute,
		MaxRetryAfter: 2 * time.Second,
	}
	for _, c := range change {
		c(&options)
	}
	s.Client = httpclient.New(options)
	s.root, _ = weburl.Parse(server.URL)
	t.Cleanup(func() {
		s.Close()
		server.Close()
	})
	return s
}

func (s *site) get(t *testing.T, path string, limit int) *httpclient.Response {
	t.Helper()
	resp, err := s.Get(t.Context(), httpclient.Request{URL: s.root.WithPath(path)}, limit)
	if err != nil {
		t.Fatal(err)
	}
	return resp
}

func TestBodiesAreDecodedAndThenLimited(t *testing.T) {
	t.Parallel()
	body := strings.Repeat("tide ", 10_000)
	for name, encoder := range map[string]func(io.Writer) io.WriteCloser{
		"gzip":        func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) },
		"br":          func(w io.Writer) io.WriteCloser { return brotli.NewWriter(w) },
		"zstd":        func(w io.Writer) io.WriteCloser { z, _ := zstd.NewWriter(w); return z },
		"deflate":     func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) },
		"deflate raw": func(w io.Writer) io.WriteCloser { f, _ := flate.NewWriter(w, 6); return f },
	} {
		s := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", strings.Fields(name)[0])
			encoded := encoder(w)
			_, _ = io.WriteString(encoded, body)
			_ = encoded.Close()
		})
		if resp := s.get(t, "/", len(body)); string(resp.Body) != body || resp.Truncated {
			t.Errorf("%s: got %d bytes, truncated %t", name, len(resp.Body), resp.Truncated)
		}
		if resp := s.get(t, "/", 100); string(resp.Body) != body[:100] || !resp.Truncated {
			t.Errorf("%s, limited: got %d bytes, truncated %t", name, len(resp.Body), resp.Truncated)
		}
	}
}

func TestNetHTTPLeavesTheExchangeAlone(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=latin1")
		w.Header().Set("Set-Cookie", "seen=1")
		if r.URL.Path == "/moved" {
			w.Header().Set("Location", "/100%-off")
			w.WriteHeader(http.StatusFound)
			return
		}
		w.WriteHeader(http.StatusNonAuthoritativeInfo)
		_, _ = io.WriteString(w, "\xe9"+r.RequestURI+r.Header.Get("Cookie"))
	})
	if resp := s.get(t, "/moved", 100); resp.Location() != "/100%-off" {
		t.Errorf("got %+v", resp)
	}
	const path = "/a|b%2Fc/plain.xml.gz"
	if resp := s.get(t, path, 100); resp.Status != 203 || !bytes.Equal(resp.Body, []byte("\xe9"+path)) {
		t.Errorf("got %d %q", resp.Status, resp.Body)
	}
}

func TestAHostHeaderIsSentForStreamsToo(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.Host) })
	request := httpclient.Request{URL: s.root, Header: http.Header{"Host": {"www.example.com"}}}
	if resp, err := s.Get(t.Context(), request, 100); err != nil || string(resp.Body) != "www.example.com" {
		t.Errorf("Get: got %+v, %v", resp, err)
	}
	var body []byte
	_, err := s.Stream(t.Context(), request, func(r io.Reader) (err error) {
		body, err = io.ReadAll(r)
		return err
	})
	if err != nil || string(body) != "www.example.com" {
		t.Errorf("Stream: got %q, %v", body, err)
	}
}

func TestRetries(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for real timers")
	}
	t.Parallel()
	tests := []struct {
		name            string
		status, failFor int
		retryAfter      string
		want, requests  int
	}{
		{"a single error", 502, 1, "", 200, 2},
		{"a rate limit", 429, 1, "1", 200, 2},
		{"a lasting error", 503, 9, "", 503, 3},
		{"a wait past the limit", 503, 9, "3600", 503, 1},
		{"not found", 404, 9, "", 404, 1},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			var times []time.Time
			s := serve(t, func(w http.ResponseWriter, _ *http.Request) {
				times = append(times, time.Now())
				if len(times) <= tt.failFor {
					w.Header().Set("Retry-After", tt.retryAfter)
					w.WriteHeader(tt.status)
				}
			})
			if resp := s.get(t, "/", 100); resp.Status != tt.want || int(s.requests.Load()) != tt.requests {
				t.Fatalf("got %d after %d requests", resp.Status, s.requests.Load())
			}
			if tt.retryAfter == "1" && times[1].Sub(times[0]) < time.Second {
				t.Errorf("it came back after %s", times[1].Sub(times[0]))
			}
		})
	}
}

func endless(w http.ResponseWriter, r *http.Request) {
	_, _ = io.WriteString(w, "x")
	w.(http.Flusher).Flush()
	<-r.Context().Done()
}

func TestABodyThatNeverEnds(t *testing.T) {
	t.Parallel()
	s := serve(t, endless, func(o *httpclient.Options) { o.Timeout = 300 * time.Millisecond })
	_, err := s.Get(t.Context(), httpclient.Request{URL: s.root}, 100)
	if _, timedOut := errors.AsType[*httpclient.TimeoutError](err); !timedOut {
		t.Errorf("with the body: got %v", err)
	}
	s = serve(t, endless)
	headersOnly := httpclient.Request{URL: s.root, WantBody: func(*httpclient.Response) bool { return false }}
	if resp, err := s.Get(t.Context(), headersOnly, 100); err != nil || resp.Status != 200 {
		t.Errorf("without the body: got %v", err)
	}
}

func emptyPage(http.ResponseWriter, *http.Request) {}

func TestWaitingForTheRateLimitIsNotTimeOnTheNetwork(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for real timers")
	}
	t.Parallel()
	s := serve(t, emptyPage, func(o *httpclient.Options) {
		o.Timeout = time.Second
		o.Interval = 1200 * time.Millisecond
	})
	if first, second := s.get(t, "/", 1), s.get(t, "/", 1); second.At.Sub(first.At) < time.Second {
		t.Errorf("the second request started after %s", second.At.Sub(first.At))
	}
}

func TestAPrivateAddressIsNeverDialled(t *testing.T) {
	s := serve(t, emptyPage, func(o *httpclient.Options) { o.AllowPrivate = []string{"127.0.0.2"} })
	for _, host := range []string{s.root.Host, strings.Replace(s.root.Host, "127.0.0.1", "localhost", 1)} {
		u := weburl.URL{Scheme: "http", Host: host, Path: "/"}
		_, err := s.Get(t.Context(), httpclient.Request{URL: u}, 1)
		if _, refused := errors.AsType[*httpclient.PrivateAddressError](err); !refused || s.requests.Load() > 0 {
			t.Errorf("%s: got %v after %d requests", host, err, s.requests.Load())
		}
	}
}

package demo

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"
)

// A Site is the sample site, served on loopback. It starts in its state after the bad release.
type Site struct {
	URL                    string
	server                 *http.Server
	before, isOpinionFixed atomic.Bool
	desk                   newsDesk
}

// usualPort is used if it is free, so that runs of separate demos have the same origin and can be compared.
const usualPort = "18427"

// Serve serves the site until it is closed.
func Serve(ctx context.Context) (*Site, error) {
	listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", "127.0.0.1:"+usualPort)
	if err != nil {
		listener, err = (&net.ListenConfig{}).Listen(ctx, "tcp", "127.0.0.1:0")
	}
	if err != nil {
		return nil, err
	}
	s := &Site{URL: fmt.Sprintf("http://%s/", listener.Addr())}
	before, after := handler(false), handler(true)
	serve := func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasPrefix(r.URL.Path, latestFolder):
			s.desk.ServeHTTP(w, r)
		case s.before.Load(), s.isOpinionFixed.Load() && strings.HasPrefix(r.URL.Path, "/opinion/"):
			before.ServeHTTP(w, r)
		default:
			after.ServeHTTP(w, r)
		}
	}
	s.server = &http.Server{Handler: http.HandlerFunc(serve), ReadHeaderTimeout: 10 * time.Second}
	go s.server.Serve(listener) //nolint:errcheck // it returns only when closed
	return s, nil
}

// SetReleased switches the site to its state after the bad release, or before it.
func (s *Site) SetReleased(released bool) { s.before.Store(!released) }

// FixOpinion undoes what the bad release did to the opinion section.
func (s *Site) FixOpinion() { s.isOpinionFixed.Store(true) }

// StartPublishing returns the URL of a news sitemap that gets a new article every few seconds.
func (s *Site) StartPublishing() string {
	s.desk.first.Store(latestNumber())
	return strings.TrimSuffix(s.URL, "/") + newsSitemapPath
}

// Close stops serving the site.
func (s *Site) Close() { _ = s.server.Close() }

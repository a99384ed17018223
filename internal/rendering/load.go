package rendering

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/crawlsight/crawlsight/internal/browser"
	"github.com/crawlsight/crawlsight/internal/crawl"
	"github.com/crawlsight/crawlsight/internal/text"
	"github.com/crawlsight/crawlsight/internal/weburl"
)

const (
	maxAssets       = 100
	maxDataRequests = 20
)

// methods are those that a page may use. POST is among them because pages ask for their content with it.
var methods = []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodOptions}

// load answers the requests of one page, and keeps a record of them.
type load struct {
	resources *resources
	page      weburl.URL
	limit     int

	mu           sync.Mutex
	requests     int
	assets, data []string
	// The first request that was not made or not answered, and the first such for one of the site's own scripts.
	missing, missingScript string
	err                    error
}

func (l *load) fetch(ctx context.Context, request browser.Request) *browser.Response {
	u, err := weburl.Parse(request.URL)
	if err != nil || !slices.Contains(methods, request.Method) {
		return nil
	}
	var response *browser.Response
	why := "it is past --max-render-requests"
	if withinLimit := l.note(u, request); request.Kind == browser.Font {
		return nil // it would change no word
	} else if withinLimit {
		response, why, err = l.resources.get(ctx, u, request)
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case err != nil && ctx.Err() == nil:
		l.err = err
	case err != nil:
		l.miss(u, request.Kind, "no answer came in time")
	case response == nil:
		l.miss(u, request.Kind, why)
	}
	return response
}

func (l *load) note(u weburl.URL, request browser.Request) (withinLimit bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	list, most := &l.assets, maxAssets
	if request.Kind == browser.Data {
		list, most = &l.data, maxDataRequests
	}
	// Sorted, so that the order of arrival does not decide what is reported.
	if at, known := slices.BinarySearch(*list, u.String()); !known && len(*list) < most && crawl.IsOwnAsset(l.page, u) {
		*list = slices.Insert(*list, at, u.String())
	}
	if request.Kind == browser.Font || l.requests == l.limit {
		return false
	}
	l.requests++
	return true
}

func (l *load) miss(u weburl.URL, kind browser.Kind, why string) {
	note := text.Clip(fmt.Sprintf("%s was not loaded: %s", text.Clip(u.String(), 300), why), maxReasonBytes)
	if l.missing == "" && kind != browser.Style {
		l.missing = note
	}
	if l.missingScript == "" && kind == browser.Script && crawl.IsOwnAsset(l.page, u) {
		l.missingScript = note
	}
}

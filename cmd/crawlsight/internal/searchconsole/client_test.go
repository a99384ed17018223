package searchconsole

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crawlsight/crawlsight/internal/testenv/testgsc"
)

func newClient(t *testing.T, key, property string, server *testgsc.Server) *Client {
	t.Helper()
	parsed, err := ParseProperty(property)
	if err != nil {
		t.Fatal(err)
	}
	c, err := New(t.Context(), []byte(key), parsed, server.URL)
	if err != nil {
		t.Fatal(err)
	}
	c.firstPause = time.Millisecond
	return c
}

func TestImpressionsAreReadPageByPageForSearchAndDiscover(t *testing.T) {
	server := testgsc.New(t, "https://example.com/news/")
	var pages []string
	for i := range dailyRowLimit {
		pages = append(pages, fmt.Sprint("https://example.com/news/", i))
	}
	server.Pages = map[string][]string{"web": pages[:rowsPerPage+1], "discover": {pages[0], "android-app://news"}}
	server.Failures = []string{"", "503 backendError", "403 userRateLimitExceeded"}
	c := newClient(t, server.Key, "https://example.com/news", server)
	export, err := c.Impressions(t.Context(), 7, time.Date(2026, time.December, 30, 3, 0, 0, 0, time.UTC))
	if err != nil || len(export.Pages) != rowsPerPage+1 || export.Pages[pages[0]] != 2 || export.Truncated {
		t.Errorf("got %d pages, %v", len(export.Pages), err)
	}
	const query = " generativeAi [page] 2026-12-22 2026-12-28 from "
	want := []string{
		"web" + query + "0", "503 backendError", "403 userRateLimitExceeded", "web" + query + "25000",
		"web" + query + "25001", "discover" + query + "0", "discover" + query + "2",
	}
	if got := server.TakeRequests(); !slices.Equal(got, want) {
		t.Errorf("the requests were %q", got)
	}

	server.Pages["web"] = pages
	if export, err := c.Impressions(t.Context(), 1, time.Now()); !export.Truncated {
		t.Errorf("Google's row limit went unnoticed: %v", err)
	}
}

func TestOnlyDiscoversFirstRequestMayGetA400(t *testing.T) {
	server := testgsc.New(t, "sc-domain:example.com")
	server.Pages = map[string][]string{"web": {"https://example.com/a"}, "discover": {"https://example.com/b"}}
	c := newClient(t, server.Key, "example.com", server)

	// Each search type takes two requests: one for its row, and one that gets no more.
	server.Failures = []string{"", "", "400 badRequest"}
	export, err := c.Impressions(t.Context(), 1, time.Now())
	want := []string{"Only Search was imported. For Discover, the Search Console API returned 400: badRequest"}
	if err != nil || len(export.Pages) != 1 || !slices.Equal(export.Notes, want) {
		t.Errorf("got %+v, %v", export, err)
	}

	for name, failures := range map[string][]string{
		"Search":                    {"400 badRequest"},
		"Discover's second request": {"", "", "", "400 badRequest"},
		"Discover's quota":          {"", "", "400 quotaExceeded"},
		"another status":            {"", "", "404 notFound"},
	} {
		server.Failures = failures
		if export, err := c.Impressions(t.Context(), 1, time.Now()); err == nil || export.Pages != nil {
			t.Errorf("%s: got %+v, %v", name, export, err)
		}
	}
}

func TestAnErrorNamesItsCauseAndOnlyATransientOneIsRetried(t *testing.T) {
	server := testgsc.New(t, "sc-domain:example.com")
	server.Pages = map[string][]string{"web": {"https://example.com/"}}
	stranger := testgsc.New(t, "")
	for want, c := range map[string]struct {
		key, property, failure string
		requests               int
	}{
		"try again in 15 minutes":             {server.Key, "example.com", "403 quotaExceeded", 2},
		"quota is used up":                    {server.Key, "example.com", "429 rateLimitExceeded", 1 + maxAttempts},
		"returned 500":                        {server.Key, "example.com", "500 internalError", 1 + maxAttempts},
		"returned 403: accessNotConfigured":   {server.Key, "example.com", "403 accessNotConfigured", 2},
		"add it as a user of exactly":         {server.Key, "https://example.com", "", 1},
		"audit@news.example was not accepted": {strings.Replace(stranger.Key, stranger.URL, server.URL, 1), "a.test", "", 0},
	} {
		server.Failures = append([]string{""}, slices.Repeat([]string{c.failure}, 9)...)
		export, err := newClient(t, c.key, c.property, server).Impressions(t.Context(), 1, time.Now())
		requests := server.TakeRequests()
		if !strings.Contains(fmt.Sprint(err), want) || len(requests) != c.requests || export.Pages != nil {
			t.Errorf("want %q, got %v after %q", want, err, requests)
		}
	}
}

func TestInspectionsOutliveOneFailureAndEndWithTheQuota(t *testing.T) {
	server := testgsc.New(t, "sc-domain:example.com")
	server.Failures = append([]string{"", "400 badRequest", ""}, slices.Repeat([]string{"429 quotaExceeded"}, 99)...)
	urls := slices.Repeat([]string{"https://example.com/"}, 100)
	got, err := newClient(t, server.Key, "example.com", server).Inspect(t.Context(), urls, func(int) {})
	requests := len(server.TakeRequests())
	if len(got) != 2 || !errors.Is(err, ErrQuota) || requests > 3+parallelInspections {
		t.Fatalf("got %v, %v after %d requests", got, err, requests)
	}
	if got[0].Verdict != "PASS" || got[0].RobotsTxt != "ALLOWED" || got[0].CrawledAt.Day() != 1 {
		t.Errorf("got %+v", got[0])
	}
}

func TestAPropertyCoversItsOwnURLs(t *testing.T) {
	urls := []string{
		"http://www.example.com/", "https://example.com/news/a", "https://myexample.com/", "https://example.com.test/",
	}
	for written, want := range map[string][]string{
		"sc-domain:Example.com":    urls[:2],
		"https://example.com/news": urls[1:2],
	} {
		property, _ := ParseProperty(written)
		isOutside := func(url string) bool { return !regexp.MustCompile(property.Pattern()).MatchString(url) }
		if got := slices.DeleteFunc(slices.Clone(urls), isOutside); !slices.Equal(got, want) {
			t.Errorf("%s covers %q", written, got)
		}
	}
}

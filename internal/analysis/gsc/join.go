package gsc

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/fetchrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/georules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/robotsrules"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
)

// maxWorstPages is how many blocked pages a summary lists.
const maxWorstPages = 20

// A Join compares an Export with the pages of a run.
type Join struct {
	impressions map[string]uint64
	// redirectEnds maps each URL of the export that redirects to the end of its chain.
	redirectEnds map[string]string
	// inherited maps the end of a chain to the impressions of the URLs that redirect there.
	inherited map[string]uint64
	// responseKnown and blocked hold what the run found at all those URLs.
	responseKnown map[string]bool
	blocked       map[string]georules.BlockedPage
	summary       georules.Impressions
}

// NewJoin starts a Join. redirectTarget returns where a URL of the run redirects to, or "".
func NewJoin(export Export, redirectTarget func(url string) string) *Join {
	const maxHops = 100
	j := &Join{
		impressions:   export.Pages,
		redirectEnds:  map[string]string{},
		inherited:     map[string]uint64{},
		responseKnown: map[string]bool{},
		blocked:       map[string]georules.BlockedPage{},
		summary: georules.Impressions{
			ImportedAt: export.ImportedAt, Truncated: export.Truncated, Worst: []georules.BlockedPage{},
		},
	}
	for url, count := range export.Pages {
		end := url
		for hops := 0; redirectTarget(end) != "" && hops < maxHops; hops++ {
			end = redirectTarget(end)
		}
		if end != url && redirectTarget(end) == "" {
			j.redirectEnds[url] = end
			j.inherited[end] += count
		}
	}
	return j
}

// Page adds one of the run's pages. responseKnown means that the run got the site's real response.
// It returns nil unless the page is now blocked and had impressions, itself or through a redirect.
func (j *Join) Page(url string, status int, responseKnown bool, results []rules.Result) *georules.BlockedPage {
	count := j.impressions[url] + j.inherited[url]
	if count == 0 {
		return nil
	}
	j.responseKnown[url] = responseKnown
	blocker, isBlocked := georules.BlockingResult(results)
	// An error has no finding if nothing links to the URL any more. Its impressions are lost all the same.
	if !isBlocked && responseKnown && status >= http.StatusBadRequest {
		isBlocked = true
		blocker = rules.Result{Rule: fetchrules.ClientError.ID, Observed: fmt.Sprintf("It returned %d.", status)}
		if rules.IsGone(status) {
			blocker.Rule = fetchrules.NotFound.ID
		}
	}
	if !isBlocked {
		return nil
	}
	page := georules.BlockedPage{
		URL:         url,
		Impressions: count,
		Rule:        blocker.Rule,
		Observed:    blocker.Observed,
		Snippet:     blocker.Snippet,
		Intended:    blocker.Intended,
	}
	j.blocked[url] = page
	return &page
}

// Close returns the summary. policies holds the robots.txt of each origin.
//
// A disallowed page is often no longer linked, so the run may have no response for it.
// Close checks each such URL against robots.txt, and calls onDisallowed if it is disallowed.
func (j *Join) Close(
	policies map[string]*robotspolicy.Policy, onDisallowed func(georules.BlockedPage),
) *georules.Impressions {
	for _, url := range slices.Sorted(maps.Keys(j.impressions)) {
		count := j.impressions[url]
		if count == 0 {
			continue
		}
		j.summary.Pages++
		j.summary.Total += count
		end := cmp.Or(j.redirectEnds[url], url)
		page := cmp.Or(j.blocked[url], j.blocked[end])
		if page.URL == "" && !j.responseKnown[end] {
			page = disallowedPage(url, count, policies)
			if page.URL == "" {
				j.summary.Unseen++
			} else {
				onDisallowed(page)
			}
		}
		if page.URL == "" {
			continue
		}
		if page.URL != url {
			page.RedirectsTo = page.URL
		}
		page.URL = url
		page.Impressions = count
		j.addBlocked(page)
	}
	return &j.summary
}

// disallowedPage returns the zero BlockedPage unless robots.txt disallows the URL for Googlebot.
func disallowedPage(url string, count uint64, policies map[string]*robotspolicy.Policy) georules.BlockedPage {
	u := weburl.FromString(url)
	policy := policies[u.Origin()]
	if policy == nil || !policy.Known() {
		return georules.BlockedPage{}
	}
	verdict := policy.Verdict(robotspolicy.Googlebot, u)
	if verdict.Allowed {
		return georules.BlockedPage{}
	}
	return georules.BlockedPage{
		URL:         url,
		Impressions: count,
		Rule:        robotsrules.BlocksGooglebot.ID,
		Observed:    fmt.Sprintf("robots.txt line %d disallows it for Googlebot.", verdict.Line),
		Snippet:     verdict.Rule,
	}
}

func (j *Join) addBlocked(page georules.BlockedPage) {
	s := &j.summary
	s.Blocked++
	s.BlockedImpressions += page.Impressions
	at, _ := slices.BinarySearchFunc(s.Worst, page, func(a, b georules.BlockedPage) int {
		return cmp.Or(cmp.Compare(b.Impressions, a.Impressions), cmp.Compare(a.URL, b.URL))
	})
	if at < maxWorstPages {
		s.Worst = slices.Insert(s.Worst[:min(len(s.Worst), maxWorstPages-1)], at, page)
	}
}

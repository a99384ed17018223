package linkgraph

import (
	"net/http"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/crawlresult"
	"github.com/crawlsight/crawlsight/internal/model/httpstatus"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// The values of Reading.FoundIn, besides the URL of a sitemap. They are stored.
const (
	InResponse = ""
	InScript   = "script"
)

// MinDuplicateWords is the shortest text that counts as a duplicate.
const MinDuplicateWords = 50

// A Reading is the links that one source has for a URL: its response, its scripts, or a sitemap.
type Reading struct {
	URL, FoundIn string
	Blocks       []uint64
	// SeenAt is the start of the run that read them. AlternatesSince is that of the first to read these alternates,
	// with the same Noindex and OtherCanonical flags.
	SeenAt, AlternatesSince int64
	// ChangedAt is that of the last run to find other links in the content than before, or 0.
	ChangedAt int64
	// Response is set only for InResponse.
	Response
}

// A Response is what the graph knows of a URL's last response.
type Response struct {
	// Title and Text are hashes. They are 0 for a page that is not indexable.
	Title, Text uint64
	Status      uint16
	Flags       Flags
}

// Flags is a set of facts about a response.
type Flags uint8

// The flags. Their values are stored.
const (
	IsHTML Flags = 1 << iota
	IsArticle
	Noindex
	// OtherCanonical means that the page names another URL as its canonical.
	OtherCanonical
	// Truncated means that the page may have more links than were read.
	Truncated
	// HasNoScripts means that rendering the page would add no link.
	HasNoScripts
	// Refreshes means that the page redirects by a refresh, which search engines take for a permanent redirect.
	Refreshes
)

// Has reports whether any of some flags is in the set.
func (f Flags) Has(flags Flags) bool { return f&flags != 0 }

func (r Response) isIndexable() bool {
	return r.Flags.Has(IsHTML) && !r.Flags.Has(Noindex|OtherCanonical)
}

func (r Response) isList() bool { return r.Flags.Has(IsHTML) && !r.Flags.Has(IsArticle) }

// ReadingOf returns the links that a stage's result has measured. It returns false for a block, a server error or
// a render that failed, which leave the earlier links in place.
func ReadingOf(result *pb.StageResult) (Reading, bool) {
	if render := result.Render; render != nil {
		isWhole := render.Outcome == pb.RenderOutcome_RENDER_OUTCOME_SETTLED && render.Missing == ""
		return Reading{URL: result.Url, FoundIn: InScript, Blocks: render.LinkBlocks}, isWhole || render.LinkBlocks != nil
	}
	page := result.Page
	if !page.GetHasLinkBlocks() || !isConclusive(page) {
		return Reading{}, false
	}
	r := Reading{URL: result.Url, Blocks: page.LinkBlocks, Response: Response{Status: uint16(page.Status)}}
	facts := page.Facts
	setIf := func(applies bool, flag Flags) {
		if applies {
			r.Flags |= flag
		}
	}
	refreshes := facts != nil && crawlresult.RedirectTarget(page) != ""
	setIf(facts != nil && !refreshes, IsHTML)
	setIf(page.IsStory || facts.GetArticle() != nil, IsArticle)
	setIf(slices.Contains(result.NoindexFor, robotspolicy.Googlebot), Noindex)
	setIf(crawlresult.Canonical(page) != "", OtherCanonical)
	setIf(page.Truncated || facts.GetLinksTruncated(), Truncated)
	setIf(facts != nil && facts.Scripts == 0, HasNoScripts)
	setIf(refreshes, Refreshes)
	if r.isIndexable() && !facts.Forwards {
		r.Title, r.Text = contentKeys(result.Url, page)
	}
	return r, true
}

// isConclusive reports whether a response shows what is at the URL, as a block or a server error does not.
func isConclusive(page *pb.PageFetched) bool {
	if _, isInterstitial := crawlresult.Interstitial(page); isInterstitial {
		return false
	}
	status := int(page.Status)
	isRefusal := httpstatus.IsDenial(status) && status != http.StatusUnauthorized
	return page.Outcome == pb.Outcome_OUTCOME_REDIRECTED ||
		page.Outcome == pb.Outcome_OUTCOME_FETCHED && !isRefusal && status < http.StatusInternalServerError
}

// contentKeys gives no title to the later pages of a list, which may share that of the first.
func contentKeys(url string, page *pb.PageFetched) (title, text uint64) {
	u := weburl.FromString(url)
	if page.Facts.Title != "" && !u.LooksLikeLaterPage() {
		title = xxh3.HashString(page.Facts.Title)
	}
	if page.Facts.Words >= MinDuplicateWords {
		text = page.Facts.TextHash
	}
	return title, text
}

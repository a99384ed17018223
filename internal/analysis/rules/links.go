package rules

import (
	"github.com/crawlsight/crawlsight/internal/model/httpstatus"
	"github.com/crawlsight/crawlsight/internal/model/linkblock"
)

// Links is what the site's link graph says about one URL.
type Links struct {
	Inlinks int
	// FirstSource is a page that links to the URL. It is set only if the URL is an error or a redirect.
	FirstSource string
	// Depth is -1 if no clicks are known to lead to the URL.
	Depth int
	// Importance is the URL's share of the site's PageRank, impressions and visits, added up.
	// Weight is its share of the site, where the average URL has 1.
	Importance, Weight float64

	// IsComplete means that all links to the page are known, except from Disallowed URLs that Googlebot may not fetch.
	IsComplete bool
	Disallowed int
	// KnowsHTMLInlinks is the same, without the links that scripts write.
	KnowsHTMLInlinks bool
	// IsOrphan means that no link leads to it. IsUnreachable means that some do, but none from the home page.
	IsOrphan, IsUnreachable bool
	// ByScripts and ByBlockedPages are nil unless the only links from the home page lead through those.
	ByScripts, ByBlockedPages *Detour

	// Broken and Redirected hold such targets of the page's anchors, the most linked first.
	Broken, Redirected []LinkTarget
	// Alternates holds the other versions that the page names, as far as the site has answered for them.
	Alternates []LinkTarget
	// These mean that the site has answered for all the targets in the page's navigation, all anchors, and alternates.
	KnowsNavigation, KnowsAnchors, KnowsAlternates bool

	SameTitle, SameText Duplicate
}

// Met lists the requirements that the graph meets for the page. The receiver may be nil.
func (l *Links) Met() (met []Requirement) {
	if l == nil {
		return nil
	}
	addIf := func(need Requirement, isMet bool) {
		if isMet {
			met = append(met, need)
		}
	}
	addIf(AllHTMLInlinks, l.KnowsHTMLInlinks)
	addIf(AllInlinks, l.IsComplete)
	addIf(NavigationTargets, l.KnowsNavigation)
	addIf(AnchorTargets, l.KnowsAnchors)
	addIf(AlternateTargets, l.KnowsAlternates)
	return met
}

// A LinkTarget is a URL that a page links to, as it was at its last check.
type LinkTarget struct {
	URL  string
	Kind linkblock.Kind
	// End is where its redirects lead, or else the URL itself. It is empty if that is not known.
	End               string
	Status, EndStatus int
	Inlinks           int
	// IsOwnIssue means that the link is likely to be in a template, or was so when its issue was opened.
	// A partial fix thus leaves the other pages in the same issue.
	IsOwnIssue                 bool
	Noindex, HasOtherCanonical bool
	// IsPermanentRedirect covers a refresh without a delay.
	IsPermanentRedirect bool
	// IsDisallowed means that Googlebot may not fetch an alternate. Nothing else is then said of it.
	IsDisallowed bool
	// LacksReturn means that an alternate does not name the page: by hreflang or, from AMP, as its canonical.
	LacksReturn bool
}

// Cause is the text that identifies the target's own issue.
func (t LinkTarget) Cause() string { return t.URL + " is linked" }

// Outcome says what a request for an error or a redirect leads to, as in "returns 404 Not Found".
func (t LinkTarget) Outcome() string {
	switch {
	case t.End == t.URL:
		return "returns " + httpstatus.Line(t.Status)
	case t.End == "":
		return "redirects"
	case IsGone(t.EndStatus):
		return "redirects to " + t.End + ", which returns " + httpstatus.Line(t.EndStatus)
	}
	return "redirects to " + t.End
}

// A Detour is a page that links lead to from the home page, but not for some crawlers.
type Detour struct {
	// Crawlers is nil for all those that run no scripts.
	Crawlers []string
	// BySitemap means that each can still find the page: a sitemap lists it, or a page from which links lead to it.
	BySitemap bool
}

// A Duplicate is the other indexable pages that have a page's title or its text.
type Duplicate struct {
	Others  int
	Example string
}

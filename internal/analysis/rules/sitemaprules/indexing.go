package sitemaprules

import (
	"net/http"
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// Indexing holds the facts that decide whether a URL is an indexable page, and so belongs in a sitemap.
type Indexing struct {
	Outcome pb.Outcome
	Status  uint32
	IsHTML  bool
	// Forwards means that the page has an immediate meta refresh or Refresh header.
	Forwards          bool
	HasOtherCanonical bool
	NoindexFor        []string
	Excluded          bool
	// Unlistable means that the URL has a finding of one of the Unlistable rules.
	Unlistable bool
}

// Obstacle says why the URL does not belong in a sitemap, as a key of sitemapfix.Reasons.
// It returns "" for an indexable page.
func (p Indexing) Obstacle() string {
	switch {
	case p.Excluded || p.Unlistable || slices.Contains(p.NoindexFor, robotspolicy.Googlebot):
		return "kept_out"
	case p.Outcome == pb.Outcome_OUTCOME_REDIRECTED || p.Forwards:
		return "redirect"
	case p.Outcome != pb.Outcome_OUTCOME_FETCHED:
		return "unread"
	case p.Status != http.StatusOK:
		return "error"
	case !p.IsHTML:
		return "not_html"
	case p.HasOtherCanonical:
		return "not_canonical"
	}
	return ""
}

func indexingOf(page *rules.CrawledPage) Indexing {
	return Indexing{
		Outcome:           page.Outcome,
		Status:            page.Status,
		IsHTML:            page.IsHTML(),
		Forwards:          page.Facts.GetForwards(),
		HasOtherCanonical: page.Canonical.URL != "",
		NoindexFor:        page.NoindexFor,
		Excluded:          page.Excluded,
		Unlistable:        page.Find(Unlistable...) != nil,
	}
}

// ObstacleOf is Indexing.Obstacle for a page with the findings that it has after the crawl.
func ObstacleOf(page *rules.CrawledPage, findings []*pb.Candidate) string {
	indexing := indexingOf(page)
	indexing.Unlistable = indexing.Unlistable || slices.ContainsFunc(findings, func(c *pb.Candidate) bool {
		return slices.ContainsFunc(Unlistable, func(r *rules.Rule) bool { return r.ID == c.Rule })
	})
	return indexing.Obstacle()
}

// IsIndexable reports whether a page was read, and belongs in a sitemap.
func IsIndexable(page *rules.CrawledPage) bool {
	return page.Read && indexingOf(page).Obstacle() == ""
}

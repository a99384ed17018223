package wording

import (
	"github.com/crawlsight/crawlsight/internal/analysis/linkgraph"
	"github.com/crawlsight/crawlsight/internal/base/text"
)

// Links sums up a site's link graph.
func Links(s *linkgraph.Summary) []CoverageRow {
	rows := []CoverageRow{
		{"Internal links", uint64(s.Links), "on " + text.Count(s.Pages, "page") + ", as last seen"},
		{"Broken URLs", uint64(s.BrokenURLs), "linked from the site, and not found"},
	}
	if s.Gap == "" {
		rows = append(rows, CoverageRow{"Orphans", uint64(s.Orphans), "indexable, and linked from no page"})
	}
	return rows
}

// LinkGap says why a link graph is not complete, and what follows from that. It is empty for a complete graph.
func LinkGap(s *linkgraph.Summary) string {
	const bounds = " Inlinks are lower bounds, depths are upper bounds, and no page is called an orphan."
	switch s.Gap {
	case linkgraph.Unread:
		return "The links of " + text.Count(max(1, s.Unread), "URL") + " have not been read." + bounds
	case linkgraph.Unlisted:
		return "The site may have pages that are not known yet." + bounds
	case linkgraph.Moving:
		return "Some of the site's lists have changed since others were read." + bounds
	case linkgraph.Unrendered:
		return "Scripts write links on this site, and only a sample was rendered; --render all renders every page." + bounds
	}
	return ""
}

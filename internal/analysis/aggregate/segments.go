package aggregate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/model/extract"
	"github.com/crawlsight/crawlsight/internal/model/segment"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// segmentsOf returns the segments of a fetched page. A page that is broken or has noindex may have lost its fields,
// and stays in the segments that it was in. Otherwise a fault would take it out of its own segment's report.
func segmentsOf(segments []*pb.Segment, page *classifiedPage) []string {
	if len(segments) == 0 {
		return nil
	}
	names := segment.Of(segments, page.url, page.field)
	if page.IsHTML() && 2*page.Facts.Words > page.History.GetWords() && len(page.NoindexFor) == 0 {
		return names
	}
	return segment.Known(segments, page.url, slices.Concat(names, page.History.GetSegments()))
}

// field is a segment.Fields. An extraction replaces a field of its name.
func (p *classifiedPage) field(name string) []string {
	if value, isExtracted := p.Extracted[name]; isExtracted {
		return append(strings.Split(value, extract.Separator), value)
	}
	switch name {
	case "page_type":
		return []string{p.Kind.PageType()}
	case "template":
		return []string{p.Template}
	case "section":
		return []string{p.Section, strings.Trim(p.Section, "/"), cmp.Or(p.Facts.GetSection(), p.Section)}
	}
	if !p.IsHTML() {
		return nil
	}
	switch name {
	case "author":
		return append(strings.Split(p.Facts.Author, ", "), p.Facts.Author)
	case "lang":
		language, _, _ := strings.Cut(p.Facts.Lang, "-")
		return []string{p.Facts.Lang, language}
	case "title":
		return []string{p.Facts.Title}
	}
	return nil
}

// A segmentSummary builds the report of one segment, as if the site had only its pages.
type segmentSummary struct {
	name    string
	summary *summary
	scores  *scoring
}

// segmentsWith returns the summaries that a page counts in. A file, whose page is nil, counts in all.
func (e *evaluation) segmentsWith(page *classifiedPage) []segmentSummary {
	return slices.DeleteFunc(slices.Clone(e.segments), func(s segmentSummary) bool {
		return page != nil && !slices.Contains(page.segments, s.name)
	})
}

// report leaves out agent readiness, which is about the site as a whole.
func (s segmentSummary) report(registry *rules.Registry) report.Segment {
	r := s.summary.report(s.scores.scores())
	r.Coverage.SitemapURLs = s.summary.listed
	return report.Segment{
		Name:      s.name,
		Scores:    r.Scores,
		Coverage:  r.Coverage,
		Access:    r.Access,
		Rendering: r.Rendering,
		Probing:   r.Probing,
		Groups:    slices.DeleteFunc(r.Groups, func(g report.Group) bool { return registry.IsReadiness(g.ID) }),
	}
}

package terminal

import (
	"fmt"
	"strings"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/gsc"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/georules"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/output/document"
	"github.com/crawlsight/crawlsight/internal/output/wording"
)

// Impressions prints an import from Search Console, compared with a run.
func (s *Screen) Impressions(i *georules.Impressions, run report.Run) {
	s.line(span{bold, "Generative-AI impressions of " + run.Site}, span{dim, "  compared with run " + run.ID})
	s.indented(plain("%s %s.", text.Count(i.Total, "impression"), wording.Impressions(i)))
	s.sections(document.BlockedPages(i), everything)
	if i.Unseen > 0 {
		s.line()
		s.hanging(span{dim, "`crawlsight audit --urls FILE` fetches every page in an export."})
	}
}

// Inspections prints how Google's verdicts on a sample compare with ours.
func (s *Screen) Inspections(sample []gsc.Sampled) {
	const maxListed = 20
	if len(sample) == 0 {
		return
	}
	groups := map[gsc.Agreement][]gsc.Sampled{}
	for _, i := range sample {
		groups[i.Agreement] = append(groups[i.Agreement], i)
	}
	s.heading("Google's own verdict", "on a sample of "+text.Count(len(sample), "URL"))
	disagreements := groups[gsc.Disagrees]
	counts := []string{fmt.Sprintf("It agrees on %d and disagrees on %d.", len(groups[gsc.Agrees]), len(disagreements))}
	if n := len(groups[gsc.NotIndexed]); n > 0 {
		counts = append(counts, fmt.Sprintf("It has not indexed %d with no obstacle on either side.", n))
	}
	if n := len(groups[gsc.Uncompared]); n > 0 {
		counts = append(counts, fmt.Sprintf("It has no verdict on %d.", n))
	}
	s.indented(span{normal, strings.Join(counts, " ")})
	for _, i := range disagreements[:min(len(disagreements), maxListed)] {
		s.line()
		s.indented(span{bold, i.URL})
		s.hanging(span{normal, wording.Join(" ", "Our answer is "+i.Answer+".", i.Reason)}, plain("    "))
		says := i.Says
		if i.Canonical != "" && i.Canonical != i.URL {
			says += " Its canonical there is " + i.Canonical + "."
		}
		if i.CrawledAt != nil {
			says += " Its last crawl was on " + i.CrawledAt.UTC().Format(time.DateOnly) + "."
		}
		s.hanging(span{normal, says}, plain("    "))
	}
	if more := len(disagreements) - maxListed; more > 0 {
		s.line()
		s.indented(span{dim, "--format json has the other " + text.Number(more) + "."})
	}
}

package judge

import (
	"github.com/crawlsight/crawlsight/internal/rules"
	"github.com/crawlsight/crawlsight/pkg/finding"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// The thresholds of scope.
const (
	sitePercent      = 90
	siteTemplates    = 2
	templatePercent  = 80
	templateMinPages = 5
)

// cause identifies the candidates that scope is decided for together.
type cause struct {
	rule, fingerprint string
	basis             pb.Basis
	unmeasured        bool
}

func causeOf(c *pb.Candidate) cause { return cause{c.Rule, c.Fingerprint, c.Basis, c.Unmeasured} }

// spread counts pages, in all and by template.
type spread struct {
	pages      int
	byTemplate map[string]int
}

func count[K comparable](spreads map[K]*spread, key K, template string) {
	if spreads[key] == nil {
		spreads[key] = &spread{byTemplate: map[string]int{}}
	}
	spreads[key].pages++
	spreads[key].byTemplate[template]++
}

// census is what the first reading of the pages counts.
type census struct {
	affected map[cause]*spread
	judged   map[pb.Basis]*spread
	// origins holds those that have a page which is judged.
	origins         map[string]bool
	sawSignalHeader bool
	// fillsTemplate remembers, for a cause, whether it has template scope anywhere.
	fillsTemplate map[cause]bool
}

func newCensus() *census {
	return &census{affected: map[cause]*spread{}, judged: map[pb.Basis]*spread{}, origins: map[string]bool{}, fillsTemplate: map[cause]bool{}}
}

func (c *census) add(s *standing) {
	for _, basis := range []pb.Basis{pb.Basis_BASIS_URL, pb.Basis_BASIS_REQUEST, pb.Basis_BASIS_CONTENT} {
		if s.judgedOn(basis) {
			count(c.judged, basis, s.Template)
		}
	}
	for _, candidate := range s.candidates {
		count(c.affected, causeOf(candidate), s.Template)
	}
	if s.judgedOn(pb.Basis_BASIS_URL) {
		c.origins[s.url.Origin()] = true
	}
	c.sawSignalHeader = c.sawSignalHeader || s.HasSignalHeader
}

// scope decides how far a candidate's cause reaches.
func (c *census) scope(candidate *pb.Candidate, s *standing) finding.Scope {
	key := causeOf(candidate)
	affected, judged := c.affected[key], c.judged[key.basis]
	if s.excluded {
		// Excluded pages are no share of anything, so only their number counts.
		return templateIf(affected.byTemplate[s.Template] >= templateMinPages)
	}
	if judged == nil {
		judged = &spread{}
	}
	if candidate.SiteWide || len(affected.byTemplate) >= siteTemplates && 100*affected.pages >= sitePercent*judged.pages {
		return finding.Site
	}
	fills := func(template string) bool {
		pages := affected.byTemplate[template]
		return pages >= templateMinPages && 100*pages >= templatePercent*judged.byTemplate[template]
	}
	if livesInTemplates(candidate.Rule, candidate.Line) && !candidate.Unmeasured {
		return templateIf(fills(s.Template))
	}
	anywhere, known := c.fillsTemplate[key]
	if !known {
		for template := range affected.byTemplate {
			anywhere = anywhere || fills(template)
		}
		c.fillsTemplate[key] = anywhere
	}
	return templateIf(anywhere)
}

// livesInTemplates reports whether a cause is mended template by template, and so has a
// scope and a row for each. A line of robots.txt is one cause wherever it bites, and what is
// no fault is not worth splitting.
func livesInTemplates(rule string, line uint32) bool {
	r := rules.Lookup(rule)
	return line == 0 && r.Status.IsProblem() || r == rules.RobotsExcluded || r == rules.IndexExcluded
}

func templateIf(condition bool) finding.Scope {
	if condition {
		return finding.Template
	}
	return finding.Page
}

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

// reach is how far a cause goes, over all templates.
type reach struct{ site, someTemplate bool }

// scope decides how far a candidate's cause reaches.
func (c *census) scope(candidate *pb.Candidate, s *standing) finding.Scope {
	key := causeOf(candidate)
	if s.excluded {
		// Excluded pages are no share of anything, so only their number counts.
		return templateIf(c.affected[key].byTemplate[s.Template] >= templateMinPages)
	}
	if candidate.SiteWide || c.reach(key).site {
		return finding.Site
	}
	if livesInTemplates(candidate.Rule, candidate.Line) && !candidate.Unmeasured {
		return templateIf(c.fills(key, s.Template))
	}
	return templateIf(c.reach(key).someTemplate)
}

func (c *census) reach(key cause) reach {
	if known, ok := c.reaches[key]; ok {
		return known
	}
	var r reach
	affected, whole := c.affected[key], c.judged[key.basis].pages
	pages, templates := affected.pages, len(affected.byTemplate)
	if c.restsOnSample(key.basis) {
		pages, templates, whole = 0, 0, c.pickable
	}
	for template := range affected.byTemplate {
		r.someTemplate = r.someTemplate || c.fills(key, template)
		if c.restsOnSample(key.basis) && c.holdsFor(key, template) {
			pages, templates = pages+c.templates[template].pages, templates+1
		}
	}
	r.site = c.siteWide[key] || templates >= siteTemplates && 100*pages >= sitePercent*whole
	// A cause that one page has is not asked about again, and a site can have as many as it has pages.
	if affected.pages > 1 {
		c.reaches[key] = r
	}
	return r
}

func (c *census) restsOnSample(basis pb.Basis) bool {
	return isSampled(basis) && samplingOf(c.settings, basis) == pb.Sampling_SAMPLING_SAMPLE
}

// holdsFor reports whether a cause is on enough of a template's sample to be taken for the template's.
func (c *census) holdsFor(key cause, template string) bool {
	t := c.templates[template]
	return t != nil && 100*c.affected[key].byTemplate[template] >= templatePercent*len(t.sample)
}

// fills reports whether a cause has template scope in a template.
func (c *census) fills(key cause, template string) bool {
	pages := c.affected[key].byTemplate[template]
	if c.restsOnSample(key.basis) {
		return c.holdsFor(key, template) && pages*c.templates[template].pages >= templateMinPages*samplePages
	}
	return pages >= templateMinPages && 100*pages >= templatePercent*c.judged[key.basis].byTemplate[template]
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

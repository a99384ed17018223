package strata

import (
	"math"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// ShowRegression reports whether the pages show that other pages in some strata have gained a finding too.
func (p Pages) ShowRegression(in Strata, ref *pageclass.FindingRef) bool {
	closest := p.TransitionsIn(in.SectionYear, ref)
	return closest.isRegression() ||
		closest.Affected() == closest.Total() && p.TransitionsIn(in.TemplateYear, ref).isRegression()
}

// ShowSpreadInYear reports whether nearly all the pages of a section's year have gained a finding, and scattered
// faults are too rare in the rest of the template to explain that.
func (p Pages) ShowSpreadInYear(in Strata, ref *pageclass.FindingRef) bool {
	const maxChance = 1.0 / 50_000 // a site has hundreds of such tests a night
	closest := p.TransitionsIn(in.SectionYear, ref)
	if !closest.isRegression() {
		return false
	}
	var gained, couldGain int
	for s := range p.groups {
		if s.template != in.Template.template || s.section == "" || !s.hasYear {
			continue
		}
		if t := p.TransitionsIn(s, ref); t.Lost+t.Without > 0 {
			gained, couldGain = gained+t.Gained, couldGain+t.Total()-t.Kept
		}
	}
	return gained == 0 || math.Pow(float64(gained)/float64(couldGain), float64(closest.Gained)) <= maxChance
}

// ShowAbsence reports whether the pages give reason to think that other pages in some strata were without a finding.
func (p Pages) ShowAbsence(in Strata, ref *pageclass.FindingRef) bool {
	closest := p.TransitionsIn(in.SectionYear, ref)
	return closest.Affected() < closest.Total() || closest.Total() == 0 && p.TransitionsIn(in.TemplateYear, ref).Lost > 0
}

// ShowRepair reports whether the pages show that other pages in some strata have lost a finding too.
func (p Pages) ShowRepair(in Strata, ref *pageclass.FindingRef) bool {
	closest := p.TransitionsIn(in.SectionYear, ref)
	if closest.Affected() > 0 || closest.isRepair() {
		return closest.isRepair()
	}
	if ref.Scope == finding.Page {
		// The finding filled no section, but it may have filled a year. Pages that never had it speak against that.
		year := p.TransitionsIn(in.TemplateYear, ref)
		return year.isRepair() && (closest.Lost > 0 || closest.Without == 0 && year.Lost >= year.Without)
	}
	section := p.TransitionsIn(in.Section, ref)
	if section.Affected() > 0 {
		return section.isRepair()
	}
	isSectionClean := section.Lost > 0 && section.Total() >= aggregate.TemplateMinPages
	return isSectionClean || section.isRepair() || p.TransitionsIn(in.Template, ref).isRepair()
}

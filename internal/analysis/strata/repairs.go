package strata

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/faults"
	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// Repairs holds when each issue was last shown to be repaired in a year of a section.
type Repairs map[repairKey]time.Time

type repairKey struct {
	issue string
	Stratum
}

// NewRepairs indexes the repairs of a status, which may be nil.
func NewRepairs(status *report.Status) Repairs {
	repairs := Repairs{}
	for _, r := range cmp.Or(status, &report.Status{}).Repairs {
		repairs[repairKey{r.Issue, Of(r.Template, r.Section, r.Year).SectionYear}] = r.Since
	}
	return repairs
}

// Cover reports whether a finding was shown to be repaired in a page's place after the page was checked.
func (r Repairs) Cover(in Strata, ref *pageclass.FindingRef, checkedAt time.Time) bool {
	return checkedAt.Before(r[repairKey{faults.IssueKey(ref), in.SectionYear}])
}

// Times returns the distinct times of the repairs. Cover needs to know a check's time only as exactly as these.
func (r Repairs) Times() []time.Time {
	return slices.CompactFunc(slices.SortedFunc(maps.Values(r), time.Time.Compare), time.Time.Equal)
}

// FindRepairs returns the repairs that a site's recent checks show, and those of its last status, which may be nil.
// Each is kept until every page in its place has been checked since.
func FindRepairs(census *inventory.Census, results inventory.Results, last *report.Status) []report.Repair {
	recent := NewPages()
	for _, c := range census.Cells {
		if result := results[c.Fetch]; result != nil && c.IsRecent() {
			recent.Add(Of(c.Template, c.Section, c.Year), &result.Class, results[c.Previous], c.Count)
		}
	}
	repairs := NewRepairs(last)
	oldestChecks := map[Stratum]int64{}
	for _, c := range census.Cells {
		result := results[c.Fetch]
		if result == nil || c.IsRecent() || c.OldestCheck == 0 {
			continue
		}
		in := Of(c.Template, c.Section, c.Year)
		oldestChecks[in.SectionYear] = min(c.OldestCheck, cmp.Or(oldestChecks[in.SectionYear], math.MaxInt64))
		for _, ref := range result.Class.Findings {
			if faults.IsFault(&ref) && recent.ShowRepair(in, &ref) {
				repairs[repairKey{faults.IssueKey(&ref), in.SectionYear}] = census.RotatedAt()
			}
		}
	}
	maps.DeleteFunc(repairs, func(key repairKey, since time.Time) bool {
		oldest, hasOldChecks := oldestChecks[key.Stratum]
		return !hasOldChecks || oldest >= since.UnixMilli()
	})
	return repairs.list()
}

// ShowRepair reports whether the pages show that other pages in some strata have lost a finding too.
func (p Pages) ShowRepair(in Strata, ref *pageclass.FindingRef) bool {
	closest := p.TransitionsIn(in.SectionYear, ref)
	if closest.Affected() > 0 || closest.IsRepair() {
		return closest.IsRepair()
	}
	if ref.Scope == finding.Page {
		// The finding filled no section, but it may have filled a year. Pages that never had it speak against that.
		year := p.TransitionsIn(in.TemplateYear, ref)
		return year.IsRepair() && (closest.Lost > 0 || closest.Without == 0 && year.Lost >= year.Without)
	}
	section := p.TransitionsIn(in.Section, ref)
	if section.Affected() > 0 {
		return section.IsRepair()
	}
	isSectionClean := section.Lost > 0 && section.Total() >= aggregate.TemplateMinPages
	return isSectionClean || section.IsRepair() || p.TransitionsIn(in.Template, ref).IsRepair()
}

func (r Repairs) list() (list []report.Repair) {
	for key, since := range r {
		list = append(list, report.Repair{
			Issue: key.issue, Template: key.template, Section: key.section, Year: key.year, Since: since,
		})
	}
	slices.SortFunc(list, func(a, b report.Repair) int {
		return cmp.Or(
			cmp.Compare(a.Issue, b.Issue),
			cmp.Compare(a.Template, b.Template),
			cmp.Compare(a.Section, b.Section),
			cmp.Compare(a.Year, b.Year),
		)
	})
	return list
}

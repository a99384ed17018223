package report

import (
	"cmp"
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/rules/georules"
	"github.com/crawlsight/crawlsight/internal/model/readiness"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// Readiness is how ready the site is for AI agents. It does not affect the Scores.
type Readiness struct {
	SiteType readiness.Classification `json:"site_type"`
	// Description is the home page's meta description.
	Description string `json:"description,omitempty"`
	// Estimate is nil, and Unestimated says why, if too little was measured.
	Estimate    *readiness.Estimate `json:"estimate,omitempty"`
	Unestimated string              `json:"unestimated,omitempty"`
	Codes       []Code              `json:"codes"`
	Files       []File              `json:"files"`
	Citability  Citability          `json:"citability"`
	// Impressions is nil unless a Search Console export had been imported for the site.
	Impressions *georules.Impressions `json:"impressions,omitempty"`
}

// A Code is the site's result for one code of the GEO catalogue.
type Code struct {
	ID       string         `json:"id"`
	Title    string         `json:"title"`
	Status   finding.Status `json:"status"`
	Severity int            `json:"severity"`
	Observed string         `json:"observed"`
	// Intended is the owner's reason, if expect entries cover all of the code's problems.
	Intended string `json:"intended,omitempty"`
	// Gain is what fixing the code's fault would add to the pooled estimate.
	Gain float64 `json:"gain,omitempty"`
	// SameFault is the id of another code with the same evidence. That code's Gain is for both.
	SameFault string  `json:"same_fault,omitempty"`
	Checks    []Check `json:"checks"`
}

// A Check is one check of the external graders, as Crawlsight measured it.
type Check struct {
	ID    string `json:"id"`
	State string `json:"state" enum:"measured,not_applicable,not_measured"`
	// Credit is from 0 to 1, and nil unless the check was measured.
	Credit *float64 `json:"credit"`
}

// A File is a file that the discovery checks requested.
type File struct {
	// Kind is the file's role, such as llms or openapi.
	Kind  string `json:"kind"`
	URL   string `json:"url"`
	State string `json:"state" enum:"valid,invalid,absent,unknown"`
	// Detail is the file's first error, or why it was not read.
	Detail string `json:"detail"`
}

// The states of a File that the site has.
const (
	ValidFile   = "valid"
	InvalidFile = "invalid"
)

// Found returns the files that the site has.
func (r *Readiness) Found() []File {
	isMissing := func(f File) bool { return f.State != ValidFile && f.State != InvalidFile }
	return slices.DeleteFunc(slices.Clone(r.Files), isMissing)
}

// With returns the codes that have some statuses, in the order of the statuses and then by severity.
// An intended code counts as not applicable.
func (r *Readiness) With(statuses ...finding.Status) (codes []Code) {
	for _, status := range statuses {
		from := len(codes)
		for _, c := range r.Codes {
			shownAs := c.Status
			if c.Intended != "" {
				shownAs = finding.NotApplicable
			}
			if shownAs == status {
				codes = append(codes, c)
			}
		}
		slices.SortStableFunc(codes[from:], func(a, b Code) int { return b.Severity - a.Severity })
	}
	return codes
}

// A Task is one fault, with the ids of any other codes and rules that report it.
type Task struct {
	Code
	Also []string
}

// ToDo returns the faults of the codes that are not met, or only partly. The one that would add most comes first.
// Causes holds the run's readiness issues. It also returns those that belong to no code and to no task.
func (r *Readiness) ToDo(causes []Cause) (tasks []Task, others []Cause) {
	unmet := r.With(finding.Fail, finding.Warn)
	isRepeat := func(c Code) bool {
		return slices.ContainsFunc(unmet, func(other Code) bool { return other.ID == c.SameFault })
	}
	for _, c := range unmet {
		if !isRepeat(c) {
			tasks = append(tasks, Task{Code: c})
		}
	}
	slices.SortStableFunc(tasks, func(a, b Task) int { return cmp.Compare(b.Gain, a.Gain) })
	snippets := map[string]string{}
	for _, c := range causes {
		snippets[c.ID] = c.Example.Evidence.Snippet
	}
	for _, c := range causes {
		at := slices.IndexFunc(tasks, func(t Task) bool {
			return c.Status.IsProblem() && c.ID != t.ID && snippets[t.ID] != "" && snippets[t.ID] == c.Example.Evidence.Snippet
		})
		isListed := func(t Task) bool { return t.ID == c.ID }
		switch {
		case at >= 0 && !slices.ContainsFunc(tasks, isListed):
			tasks[at].Also = append(tasks[at].Also, c.ID)
		case c.Example.Module != "GEO" && c.Status != finding.Pass:
			others = append(others, c)
		}
	}
	return tasks, others
}

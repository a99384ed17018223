package export

import (
	"slices"
	"sort"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// This file picks the findings that SARIF lists, and compares them with an earlier run's.

// maxSARIFResults is the most that GitHub accepts.
const maxSARIFResults = 25_000

// A sarifIssue is the first findings of an issue, and how many it has.
type sarifIssue struct {
	kept  []finding.Finding
	count int
}

func isSARIFResult(f finding.Finding) bool {
	return sarifKinds[f.Status] != "" && report.SectionOf(f) != report.Unlisted
}

// selectResults keeps up to limit findings. It shortens only the largest issues, so that none is left out.
// It keeps their first URLs, in whatever order they come, so that the same results are listed from night to night.
func selectResults(all findingStream, limit int) (issues []*sarifIssue, err error) {
	index := map[issueKey]*sarifIssue{}
	held := 0
	err = all(func(f finding.Finding) error {
		if !isSARIFResult(f) {
			return nil
		}
		issue := index[keyOf(f)]
		if issue == nil {
			issue = &sarifIssue{}
			index[keyOf(f)], issues = issue, append(issues, issue)
		}
		issue.count, issue.kept = issue.count+1, append(issue.kept, f)
		if held++; held > 2*limit {
			held = shorten(issues, limit)
		}
		return nil
	})
	shorten(issues, limit)
	return issues, err
}

// shorten cuts the issues to the greatest common length that fits a limit, and returns how many findings are left.
func shorten(issues []*sarifIssue, limit int) int {
	totalWith := func(length int) (total int) {
		for _, issue := range issues {
			total += min(issue.count, length)
		}
		return total
	}
	length := sort.Search(limit, func(length int) bool { return totalWith(length+1) > limit })
	byURL := func(a, b finding.Finding) int { return strings.Compare(a.Location.URL, b.Location.URL) }
	for _, issue := range issues {
		slices.SortStableFunc(issue.kept, byURL)
		issue.kept = slices.Clone(issue.kept[:min(len(issue.kept), length)])
	}
	return totalWith(length)
}

// fingerprintOf leaves out the site's origin, so that it is equal for a page and its preview.
func fingerprintOf(f finding.Finding, site string) uint64 {
	return fingerprint(f.ID, f.Cause, f.Location.URL, site)
}

func fingerprint(rule, cause, url, site string) uint64 {
	return xxh3.HashString(rule + cause + strings.TrimPrefix(url, site))
}

// A sarifBaseline calls each for every finding that was known before a run.
type sarifBaseline func(each func(fingerprint uint64, status finding.Status)) error

// statesOf returns each kept finding's baselineState, by its fingerprint. It returns nil if b is nil.
func (b sarifBaseline) statesOf(issues []*sarifIssue, site string) (map[uint64]string, error) {
	if b == nil {
		return nil, nil
	}
	states, statuses := map[uint64]string{}, map[uint64]finding.Status{}
	for _, issue := range issues {
		for _, f := range issue.kept {
			key := fingerprintOf(f, site)
			states[key], statuses[key] = "new", f.Status
		}
	}
	return states, b(func(key uint64, earlier finding.Status) {
		switch {
		case states[key] == "" || sarifKinds[earlier] == "":
		case statuses[key] == earlier:
			states[key] = "unchanged"
		case states[key] == "new":
			states[key] = "updated"
		}
	})
}

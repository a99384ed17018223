package export

import (
	"slices"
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
func selectResults(all findingStream, limit int) (issues []*sarifIssue, err error) {
	index := map[issueKey]*sarifIssue{}
	total, perIssue := 0, limit
	err = all(func(f finding.Finding) error {
		if !isSARIFResult(f) {
			return nil
		}
		issue := index[keyOf(f)]
		if issue == nil {
			issue = &sarifIssue{}
			index[keyOf(f)], issues = issue, append(issues, issue)
		}
		if issue.count++; len(issue.kept) < perIssue {
			issue.kept, total = append(issue.kept, f), total+1
		}
		for total > limit {
			perIssue--
			for _, issue := range issues {
				if len(issue.kept) > perIssue {
					issue.kept, total = slices.Delete(issue.kept, perIssue, perIssue+1), total-1
				}
			}
		}
		return nil
	})
	return issues, err
}

// fingerprintOf leaves out the site's origin, so that it is equal for a page and its preview.
func fingerprintOf(f finding.Finding, site string) uint64 {
	return xxh3.HashString(f.ID + f.Cause + strings.TrimPrefix(f.Location.URL, site))
}

// A sarifBaseline is an earlier run.
type sarifBaseline struct {
	site     string
	findings findingStream
}

// statesOf returns each kept finding's baselineState, by its fingerprint. It returns nil if b is nil.
func (b *sarifBaseline) statesOf(issues []*sarifIssue, site string) (map[uint64]string, error) {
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
	return states, b.findings(func(earlier finding.Finding) error {
		switch key := fingerprintOf(earlier, b.site); {
		case states[key] == "" || !isSARIFResult(earlier):
		case statuses[key] == earlier.Status:
			states[key] = "unchanged"
		case states[key] == "new":
			states[key] = "updated"
		}
		return nil
	})
}

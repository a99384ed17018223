package aggregate

import (
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/base/sorted"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// MaxCausesPerRule is how many of a rule's issues are reported separately. A site can have as many issues as pages.
const MaxCausesPerRule = 50

// A causeLimit holds, for each rule that has too many issues, the causes of the issues with the most pages.
type causeLimit map[string][]string

func newCauseLimit(affected pageCounts[issue], files []*pb.StageResult) causeLimit {
	sizesByRule := map[string]map[string]int{}
	count := func(rule, fingerprint string, subjects int) {
		if sizesByRule[rule] == nil {
			sizesByRule[rule] = map[string]int{}
		}
		sizesByRule[rule][fingerprint] += subjects
	}
	for key, counts := range affected {
		count(key.rule, key.fingerprint, counts.pages)
	}
	for _, file := range files {
		for _, c := range file.Candidates {
			count(c.Rule, c.Fingerprint, 1)
		}
	}
	limit := causeLimit{}
	for rule, sizes := range sizesByRule {
		if len(sizes) > MaxCausesPerRule {
			limit[rule] = slices.Clone(sorted.LargestFirst(sizes)[:MaxCausesPerRule])
		}
	}
	return limit
}

// of returns a cause, or rules.OtherCauses if it is past the limit.
func (l causeLimit) of(rule, cause string) string {
	if kept, hasTooMany := l[rule]; hasTooMany && !slices.Contains(kept, cause) {
		return rules.OtherCauses
	}
	return cause
}

// apply limits the causes of a page's findings.
func (l causeLimit) apply(page *PageResult) {
	for i, r := range page.Results {
		page.Results[i].Cause = l.of(r.Rule, r.Cause)
	}
	for _, refs := range [][]pageclass.FindingRef{page.Class.Findings, page.Class.Readiness} {
		for i, ref := range refs {
			refs[i].Cause = l.of(ref.Rule, ref.Cause)
		}
	}
}

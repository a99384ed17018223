package aggregate

import (
	"errors"
	"fmt"
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/boundaryrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/pagerules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/robotsrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/sitemaprules"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/segment"
	"github.com/crawlsight/crawlsight/pkg/finding"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// ValidateExpectation rejects an expect entry that would silently match nothing, or that gives no reason.
func ValidateExpectation(registry *rules.Registry, e *pb.Expectation) error {
	if !slices.ContainsFunc(registry.All(), func(r *rules.Rule) bool { return r.Matches(e.Rule) }) {
		return fmt.Errorf("no rule matches %q; `crawlsight rules` lists them", e.Rule)
	}
	if e.Reason == "" {
		return errors.New("it needs a reason, which reports will quote")
	}
	return weburl.Pattern(e.Url).Validate()
}

// MarkIntended sets the owner's reason on each of a URL's results that an expect entry covers.
// It knows only the segments that go by the URL.
func MarkIntended(registry *rules.Registry, settings *pb.Settings, url string, results []rules.Result) {
	markIntendedOn(registry, settings, &classifiedPage{Page: &Page{URL: url}}, results)
}

// markIntendedOn is MarkIntended for a page whose segments and section are known.
func markIntendedOn(registry *rules.Registry, settings *pb.Settings, page *classifiedPage, results []rules.Result) {
	if len(settings.Expect) == 0 {
		return
	}
	u, err := weburl.Parse(page.URL)
	if err != nil {
		return
	}
	segments := segment.Known(settings.Segments, u, page.segments)
	for _, e := range settings.Expect {
		isInSegment := e.Segment == "" || slices.Contains(segments, e.Segment)
		isInSection := len(e.Sections) == 0 || page.Section == "" || slices.Contains(e.Sections, page.Section)
		if isInSegment && isInSection && weburl.Pattern(e.Url).Matches(u) {
			markExpected(registry, e, results)
		}
	}
}

func markExpected(registry *rules.Registry, e *pb.Expectation, results []rules.Result) {
	for _, expected := range results {
		rule := registry.Lookup(expected.Rule)
		if rule == nil || !rule.Matches(e.Rule) || isAcceptance(e) && expected.Cause != e.Cause {
			continue
		}
		for i, r := range results {
			isCovered := implies(expected, r) && (!isAcceptance(e) || r.Cause == e.Cause)
			if r.Status != finding.Pass && r.Intended == "" && isCovered {
				results[i].Intended = e.Reason
			}
		}
	}
}

// implies reports whether intending one result also means intending another. One noindex is reported under
// three ids, and a line that blocks Googlebot also blocks every other crawler in its group.
func implies(intended, other rules.Result) bool {
	if intended.Rule == other.Rule {
		return true
	}
	keepsOut := isAnyOf(intended.Rule, pagerules.Noindex, pagerules.NotIndexable, robotsrules.BlocksGooglebot)
	return intended.Cause == other.Cause && (keepsOut || other.Rule == sitemaprules.ListedBroken.ID)
}

// markDeclared marks as intended the directives that the policy's declaration for a page calls for.
// A declaration never covers a line of robots.txt.
func markDeclared(registry *rules.Registry, d *pb.Declaration, results []rules.Result) {
	intendedRules := boundaryrules.IntendedBy[d.GetIntent()]
	for i, r := range results {
		if r.Intended == "" && r.Line == 0 && slices.Contains(intendedRules, registry.Lookup(r.Rule)) {
			results[i].Intended = fmt.Sprintf("The policy declares %s %s.", d.Pattern, d.Intent)
		}
	}
}

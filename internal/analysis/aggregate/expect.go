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
	markIntendedIn(registry, settings, url, nil, results)
}

// markIntendedIn is MarkIntended for a page whose segments are known.
func markIntendedIn(
	registry *rules.Registry, settings *pb.Settings, url string, segments []string, results []rules.Result,
) {
	if len(settings.Expect) == 0 {
		return
	}
	u, err := weburl.Parse(url)
	if err != nil {
		return
	}
	segments = segment.Known(settings.Segments, u, segments)
	for _, e := range settings.Expect {
		if !weburl.Pattern(e.Url).Matches(u) || e.Segment != "" && !slices.Contains(segments, e.Segment) {
			continue
		}
		for _, expected := range results {
			if !registry.Lookup(expected.Rule).Matches(e.Rule) {
				continue
			}
			for i, r := range results {
				if r.Status != finding.Pass && r.Intended == "" && implies(expected, r) {
					results[i].Intended = e.Reason
				}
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

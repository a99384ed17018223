package diff

import (
	"fmt"
	"slices"
	"testing"

	"github.com/zeebo/xxh3"
	"pgregory.net/rapid"

	"github.com/crawlsight/crawlsight/internal/analysis/faults"
	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/fetchrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/renderrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/robotsrules"
	_ "github.com/crawlsight/crawlsight/internal/testenv/seeded"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

var everyCheck = []pageclass.CheckKind{
	pageclass.Robots, pageclass.Request, pageclass.Content, pageclass.Render, pageclass.Probe,
}

func refTo(id string, check pageclass.CheckKind) pageclass.FindingRef {
	grade := builtin.Rules().Lookup(id).Grade
	return pageclass.FindingRef{Rule: id, Cause: id, Grade: grade, Scope: finding.Page, Check: check}
}

func classOf(checks []pageclass.CheckKind, refs ...pageclass.FindingRef) *pageclass.Class {
	return &pageclass.Class{Seen: checks, Findings: refs}
}

// A reportEdit makes a run differ from a complete run with every rule.
type reportEdit func(*report.Report)

func withoutRule(id string) reportEdit {
	return func(r *report.Report) {
		r.Rules = slices.DeleteFunc(r.Rules, func(rule string) bool { return rule == id })
	}
}

// sideOf returns a complete run with every rule, changed by edit, which may be nil.
func sideOf(edit reportEdit) *runSide {
	r := &report.Report{Run: report.Run{Site: "https://example.com", StartURL: "https://example.com/"}}
	r.Coverage.SitemapURLs = 10
	for _, rule := range builtin.Rules().All() {
		r.Rules = append(r.Rules, rule.ID)
	}
	if edit != nil {
		edit(r)
	}
	return newRunSide(r, nil)
}

func TestWhichChecksRanIsNeverAChange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var found []pageclass.FindingRef
		for _, rule := range rapid.SliceOfDistinct(rapid.SampledFrom(builtin.Rules().All()), rapid.ID).Draw(t, "rules") {
			found = append(found, refTo(rule.ID, rapid.SampledFrom(everyCheck).Draw(t, "check")))
		}
		audit := func() *pageclass.Class {
			page := classOf(rapid.SliceOfDistinct(rapid.SampledFrom(everyCheck), rapid.ID).Draw(t, "checks"))
			page.Findings = slices.DeleteFunc(slices.Clone(found), func(ref pageclass.FindingRef) bool {
				return !page.Saw(ref.Check)
			})
			if found := page.FindFinding(faults.IsExclusion); found != nil {
				exclusion := *found
				page.Excluded = true
				page.Findings = slices.DeleteFunc(page.Findings, func(ref pageclass.FindingRef) bool {
					return ref != exclusion && !faults.AppliesTo(&ref, page)
				})
			}
			return page
		}
		pair := classPair{before: sideOf(nil), after: sideOf(nil), shared: sharedParts{}, was: audit(), is: audit()}
		for _, change := range pair.changes() {
			if change.kind != OnlyBefore && change.kind != OnlyAfter {
				t.Fatalf("%s %s", change.kind, change.ref.Rule)
			}
		}
	})
}

func TestAFindingThatAnotherHidesIsNeitherNewNorFixed(t *testing.T) {
	const appShell, lazy = "M4.render.csr_only_primary_content", "M4.render.lazy_main_content"
	unprobed := everyCheck[:4]
	prerendered := refTo(renderrules.Prerendered.ID, pageclass.Probe)
	for name, c := range map[string]struct {
		was, is *pageclass.Class
		before  reportEdit
		want    []string
	}{
		"prerendering that is not probed for again": {
			was:  classOf(everyCheck, prerendered),
			is:   classOf(unprobed, refTo(appShell, pageclass.Render)),
			want: []string{"only_before M4.render.prerendered", "only_after " + appShell},
		},
		"prerendering that has stopped": {
			was:  classOf(everyCheck, prerendered),
			is:   classOf(everyCheck, refTo(appShell, pageclass.Render)),
			want: []string{"fixed M4.render.prerendered", "new " + appShell},
		},
		"a worse case of the same fault": {
			was:  classOf(everyCheck, refTo(lazy, pageclass.Render)),
			is:   classOf(everyCheck, refTo(appShell, pageclass.Render)),
			want: []string{"only_before " + lazy, "new " + appShell},
		},
		"the assets of a page that is blocked now": {
			was:  classOf(everyCheck, refTo("M1.robots.blocks_css_js", pageclass.Content)),
			is:   classOf(everyCheck, refTo(robotsrules.BlocksGooglebot.ID, pageclass.Robots)),
			want: []string{"only_before M1.robots.blocks_css_js", "new M1.robots.blocks_googlebot"},
		},
		"one slow response": {
			was: classOf(everyCheck),
			is:  classOf(everyCheck, refTo(fetchrules.SlowResponse.ID, pageclass.Request)),
		},
		"a rule that the earlier version lacked": {
			was:    classOf(everyCheck),
			is:     classOf(everyCheck, refTo(appShell, pageclass.Render)),
			before: withoutRule(appShell),
			want:   []string{"only_after " + appShell},
		},
	} {
		var got []string
		pair := classPair{before: sideOf(c.before), after: sideOf(nil), shared: sharedParts{}, was: c.was, is: c.is}
		for _, change := range pair.changes() {
			got = append(got, fmt.Sprint(change.kind, " ", change.ref.Rule))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

// Stored alerts hold these keys.
func TestKeysAreStable(t *testing.T) {
	ref := refTo("M2.index.noindex", pageclass.Content)
	access := AccessChange{Class: "retrieval", By: ByRobots, Line: 2, Rule: "Disallow: /"}
	for got, want := range map[string]string{
		pageChange{kind: New, ref: &ref}.key():                          "new M2.index.noindex M2.index.noindex false true",
		pageChange{kind: Lost, crawler: "GPTBot", access: access}.key(): "lost GPTBot {retrieval robots.txt 2 Disallow: /}",
	} {
		if got != fmt.Sprintf("%016x", xxh3.HashString(want+"\n")) {
			t.Errorf("the key is no longer the hash of %q", want)
		}
	}
}

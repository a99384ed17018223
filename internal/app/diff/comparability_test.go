package diff

import (
	"slices"
	"testing"

	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/fetchrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/pagerules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/sitemaprules"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

func truncated(r *report.Report) { r.Run.Truncated = true }

func filtered(r *report.Report) { r.Run.Selection = "--include /news/" }

func listOnly(r *report.Report) { r.Run.Selection = report.ListOnly }

func otherTable(r *report.Report) { r.Run.CrawlerTable = "other" }

func latestRules(r *report.Report) { r.RulesRevision = rules.Revision }

func sitemapDown(r *report.Report) {
	r.Groups = []report.Group{{ID: sitemaprules.SitemapUnreachable.ID, Pages: 1}}
}

func TestWhichPagesAnEarlierRunWouldHaveFound(t *testing.T) {
	const all, notLinked, none = "sitemap listed linked ", "sitemap listed ", ""
	for name, c := range map[string]struct {
		before, after reportEdit
		want          string
	}{
		"the same settings":           {want: all},
		"a budget in the later run":   {after: truncated, want: all},
		"a budget":                    {before: truncated, want: notLinked},
		"other flags":                 {before: func(r *report.Report) { r.Run.Flags = " --ignore-robots" }, want: notLinked},
		"no rendering":                {after: func(r *report.Report) { r.Rendering.Mode = "all" }, want: notLinked},
		"a failed render":             {before: func(r *report.Report) { r.Rendering.Failed = 1 }, want: notLinked},
		"another filter":              {before: filtered, want: none},
		"the same filter":             {before: filtered, after: filtered, want: all},
		"two lists of URLs":           {before: listOnly, after: listOnly, want: none},
		"another start page":          {before: func(r *report.Report) { r.Run.StartURL += "news/" }, want: none},
		"a sitemap that was down":     {before: sitemapDown, want: none},
		"a sitemap that stays down":   {before: sitemapDown, after: sitemapDown, want: all},
		"a sitemap over the budget":   {before: func(r *report.Report) { r.Coverage.SitemapsSkipped = 1 }, want: none},
		"sitemaps that listed no URL": {before: func(r *report.Report) { r.Coverage.SitemapURLs = 0 }, want: "sitemap "},
		"a preview on another origin": {
			after: func(r *report.Report) {
				r.Run.Site, r.Run.StartURL = "https://preview.example.com", "https://preview.example.com/"
			},
			want: all,
		},
	} {
		before, after := sideOf(c.before), sideOf(c.after)
		var got string
		for _, page := range []struct {
			name  string
			class pageclass.Class
		}{
			{"sitemap", pageclass.Class{Subject: rules.SitemapSubject}},
			{"listed", pageclass.Class{Subject: rules.PageSubject, Listed: true}},
			{"linked", pageclass.Class{Subject: rules.PageSubject}},
		} {
			if before.wouldHaveFound(&page.class, after) {
				got += page.name + " "
			}
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestWhichFindingsARunCouldHaveDetected(t *testing.T) {
	noindex := refTo(pagerules.Noindex.ID, pageclass.Content)
	byRobots, needsRender := noindex, noindex
	byRobots.ByRobots = true
	needsRender.AlsoNeeds = pageclass.Render
	cloaked := noindex
	cloaked.Agent = "Googlebot"
	trap := refTo(fetchrules.CrawlTrap.ID, pageclass.Content)
	all := builtin.Rules().All()
	tableRule := all[slices.IndexFunc(all, func(rule *rules.Rule) bool { return rule.UsesCrawlerTable })]
	ofTable := refTo(tableRule.ID, pageclass.Content)

	for name, c := range map[string]struct {
		ref     pageclass.FindingRef
		run     reportEdit
		skipped pageclass.CheckKind
		want    bool
	}{
		"every check ran":                   {ref: noindex, want: true},
		"an unrelated check was skipped":    {ref: noindex, skipped: pageclass.Render, want: true},
		"its check was skipped":             {ref: noindex, skipped: pageclass.Content},
		"its second check was skipped":      {ref: needsRender, skipped: pageclass.Render},
		"robots.txt was not read":           {ref: byRobots, skipped: pageclass.Robots},
		"the run lacked the rule":           {ref: noindex, run: withoutRule(noindex.Rule)},
		"the rule has been removed":         {ref: pageclass.FindingRef{Rule: "M0.gone", Check: pageclass.Content}},
		"another table that does not count": {ref: noindex, run: otherTable, want: true},
		"a case that older rules missed":    {ref: cloaked},
		"that case, under today's rules":    {ref: cloaked, run: latestRules, want: true},
		"the same table":                    {ref: ofTable, want: true},
		"another table":                     {ref: ofTable, run: otherTable},
		"a page fault in a truncated run":   {ref: noindex, run: truncated, want: true},
		"a trap in a complete run":          {ref: trap, want: true},
		"a trap in a truncated run":         {ref: trap, run: truncated},
		"a trap in a part of the site":      {ref: trap, run: filtered},
	} {
		checks := slices.DeleteFunc(slices.Clone(everyCheck), func(k pageclass.CheckKind) bool { return k == c.skipped })
		got := sideOf(c.run).couldDetect(classOf(checks), classOf(everyCheck, c.ref), &c.ref, sideOf(nil))
		if got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestAFaultOnANewURLIsNewOnlyIfItsTemplateWasKnownToBeHealthy(t *testing.T) {
	const template = "example.com/news/*"
	noindex := refTo(pagerules.Noindex.ID, pageclass.Content)
	templateWide := func(template string) reportEdit {
		return func(r *report.Report) {
			r.Groups = []report.Group{
				{ID: noindex.Rule, Scope: finding.Template, Subject: rules.PageSubject, Template: template},
			}
		}
	}
	for name, c := range map[string]struct {
		before reportEdit
		ref    pageclass.FindingRef
		// unread is how many of the template's four other pages the earlier run could not read.
		unread  int
		skipped bool
		want    Kind
	}{
		"a healthy template":            {ref: noindex, want: New},
		"half of it was read":           {ref: noindex, unread: 2, want: New},
		"most of it was not read":       {ref: noindex, unread: 3, want: OnlyAfter},
		"a sampled check":               {ref: refTo(noindex.Rule, pageclass.Render), want: OnlyAfter},
		"the URL was found but skipped": {ref: noindex, skipped: true, want: OnlyAfter},
		"a template with that fault":    {ref: noindex, before: templateWide("preview.example.com/news/*"), want: noChange},
		"another template had it":       {ref: noindex, before: templateWide("example.com/tag/*"), want: New},
	} {
		before, read := sideOf(c.before), classOf(everyCheck)
		comparison := Comparison{before: before, shared: sharedParts{}}
		shared := func(was *pageclass.Class, pages int) classPair {
			pair := store.Pair{Template: template, Section: "/", Pages: pages}
			return classPair{before: before, after: before, Pair: pair, was: was, is: read}
		}
		comparison.addSharedPages(shared(read, 4-c.unread))
		comparison.addSharedPages(shared(classOf(nil), c.unread))

		pair := classPair{before: before, after: sideOf(nil), shared: comparison.shared, is: classOf(everyCheck, c.ref)}
		pair.Pair = store.Pair{Template: template, Section: "/", Skipped: c.skipped}
		pair.is.Listed = true
		got := noChange
		for _, change := range pair.changes() {
			got = change.kind
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestOnlyAWholeTemplateIsNewlyBlocked(t *testing.T) {
	for _, c := range []struct {
		pages, before, after int
		want                 bool
	}{
		{pages: 10, after: 10, want: true},
		{pages: 10, before: 4, after: 10, want: true},
		{pages: 10, before: 5, after: 10},
		{pages: 100, after: 10},
		{pages: 2, after: 2},
	} {
		counts := sharedPages{pages: c.pages, blockedBefore: c.before, blockedAfter: c.after}
		counts.newlyBlocked = c.after - c.before
		if got := counts.isNewlyBlocked(); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}

func TestAnUpgradeChangesNoFindingThatIsNowReadDifferently(t *testing.T) {
	for _, id := range readDifferently {
		if builtin.Rules().Lookup(id) == nil {
			t.Errorf("there is no rule %s", id)
		}
	}
	ref := refTo("M14.ai_eligibility.data_nosnippet_primary", pageclass.Content)
	for want, before := range map[Kind]reportEdit{OnlyBefore: nil, Fixed: latestRules} {
		pair := classPair{before: sideOf(before), after: sideOf(latestRules), shared: sharedParts{}}
		pair.was, pair.is = classOf(everyCheck, ref), classOf(everyCheck)
		if got := pair.changes(); len(got) != 1 || got[0].kind != want {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
}

func TestARefreshIsComparedAsARedirect(t *testing.T) {
	ref := refTo(fetchrules.RedirectsToOnePage.ID, pageclass.Chain)
	checks := []pageclass.CheckKind{pageclass.Chain}
	there := classOf(checks, ref)
	there.Refreshes = true
	for name, c := range map[string]struct {
		run             reportEdit
		refreshes, want bool
	}{
		"the page was served":               {run: latestRules, want: true},
		"older rules did not follow it":     {},
		"a part of the site had too few":    {run: func(r *report.Report) { latestRules(r); truncated(r) }, refreshes: true},
		"the whole site had too few for it": {run: latestRules, refreshes: true, want: true},
	} {
		here := classOf(checks)
		here.Refreshes, here.Listed = c.refreshes, true
		if got := sideOf(c.run).couldDetect(here, there, &ref, sideOf(latestRules)); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

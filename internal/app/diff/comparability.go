package diff

import (
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/faults"
	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/contentrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/fetchrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/pagerules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/robotsrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/sitemaprules"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// This file decides what may be compared. The lack of a finding counts only if the run could have had the finding.

// learnedTemplates is the first rules.Revision with learned templates, sections, navigation and traits.
// Each of them can change a finding's scope, and so its grade.
const learnedTemplates = 2

// followsRefreshes is the first rules.Revision that takes a refresh without a delay for a redirect.
const followsRefreshes = 2

// readDifferently lists the rules that can give another result for the same response since learnedTemplates,
// which also brought microdata and a narrower main text.
var readDifferently = []string{
	"M1.fetch.client_error", "M2.article.incomplete", "M2.paywall.malformed", "M2.paywall.differs",
	"M2.cloaking.ua_content_divergence", "M14.access.content_differs",
	"M14.ai_eligibility.data_nosnippet_primary", "M14.ai_eligibility.data_nosnippet_partial",
	"M4.render.content_removed", "M4.render.lazy_main_content", "M14.render.content_js_only",
	"M17.sitemap.news_incomplete", "M17.sitemap.unlisted",
}

// isUpgrade reports whether only one of two runs has learned templates.
func isUpgrade(a, b *report.Report) bool {
	return a.RulesRevision < learnedTemplates != (b.RulesRevision < learnedTemplates)
}

// couldDetect reports whether this run would have reported a finding that the other run has, had the fault been there.
// The page has the class here in this run, and the class there in the other run.
func (s *runSide) couldDetect(here, there *pageclass.Class, ref *pageclass.FindingRef, other *runSide) bool {
	rule := builtin.Rules().Lookup(ref.Rule)
	if rule == nil || !s.hadRuleFor(ref, other) || !ranChecksFor(here, ref) {
		return false
	}
	// A run without the page's history says nothing about what the page has lost.
	if rule.Lacks != "" && !here.Has(rule.Lacks) {
		return false
	}
	if rule == contentrules.SameText && s.Run.Truncated && s.Coverage.HTML < aggregate.TemplateMinPages {
		return false
	}
	if rule.UsesCrawlerTable && !s.hasSameCrawlerTable(other) {
		return false
	}
	if there.Refreshes && ref.Check == pageclass.Chain && s.RulesRevision < followsRefreshes {
		return false
	}
	countsRedirects := rule == fetchrules.RedirectsToOnePage && (here.Outcome == "redirected" || here.Refreshes)
	if countsRedirects && !here.Listed && !s.coversSitemapURLs(other) {
		return false
	}
	// These two rules need a minimum number of pages, which a part of the site may lack.
	isPartial := s.Run.Truncated || s.Run.Selection != ""
	if isPartial && (countsRedirects || rule == fetchrules.CrawlTrap) {
		return false
	}
	return !faults.IsMasked(here, there, ref, rule)
}

// hadRuleFor reports whether this run applied a finding's rule, in a revision that reports such findings
// as the other run's does.
func (s *runSide) hadRuleFor(ref *pageclass.FindingRef, other *runSide) bool {
	if isUpgrade(s.Report, other.Report) && slices.Contains(readDifferently, ref.Rule) {
		return false
	}
	return slices.Contains(s.Rules, ref.Rule) && s.RulesRevision >= firstRevisionOf(ref)
}

// firstRevisionOf returns the first rules.Revision that is sure to report a finding.
func firstRevisionOf(ref *pageclass.FindingRef) int {
	switch ref.Rule {
	case pagerules.DirectivesConflict.ID, sitemaprules.ListedBroken.ID:
		return 1 // two canonical links, and a 204
	case pagerules.Noindex.ID, pagerules.NotIndexable.ID, pagerules.IndexExcluded.ID, sitemaprules.ListedNoindex.ID,
		pagerules.Nosnippet.ID, pagerules.MaxSnippetZero.ID:
		if ref.Agent != "" || ref.Check == pageclass.Probe {
			return 1 // a directive that only Googlebot's user agent is sent
		}
	}
	return 0
}

// ranChecksFor reports whether every check that a finding needs was completed on a page.
func ranChecksFor(page *pageclass.Class, ref *pageclass.FindingRef) bool {
	if ref.ByRobots && !page.Saw(pageclass.Robots) {
		return false
	}
	return page.Saw(ref.Check) && (ref.AlsoNeeds == "" || page.Saw(ref.AlsoNeeds))
}

// couldDetectInTemplate reports whether the earlier run would have reported a new page's finding on the other pages
// of the template. A sampled check covers too few pages to tell.
func (p classPair) couldDetectInTemplate(ref *pageclass.FindingRef) bool {
	if !p.before.hadRuleFor(ref, p.after) || ref.Check.IsSampled() {
		return false
	}
	dependsOnCrawlers := ref.ByRobots || usesCrawlerTable(ref.Rule)
	if dependsOnCrawlers && !p.before.hasSameCrawlerTable(p.after) {
		return false
	}
	return p.shared.of(part{template: p.Template}).coverageDelta[ref.Check] >= 0
}

// usesCrawlerTable reports whether a rule's findings, or their causes, depend on which crawlers the table has.
func usesCrawlerTable(id string) bool {
	rule := builtin.Rules().Lookup(id)
	return rule != nil && (rule.UsesCrawlerTable || rule.Class != "")
}

func (s *runSide) hasSameCrawlerTable(other *runSide) bool {
	return s.Run.CrawlerTable == other.Run.CrawlerTable
}

// hasSameScope reports whether the runs set out to find the same URLs.
func (s *runSide) hasSameScope(other *runSide) bool {
	if s.Run.Selection != other.Run.Selection || s.Run.Selection == report.ListOnly {
		return false
	}
	startPath := func(run report.Run) string { return strings.TrimPrefix(run.StartURL, run.Site) }
	return startPath(s.Run) == startPath(other.Run)
}

// coversSitemaps reports whether this run would have found every sitemap that the other run did.
func (s *runSide) coversSitemaps(other *runSide) bool {
	for issue, files := range s.sitemapIssues {
		if files > other.sitemapIssues[issue] {
			return false
		}
	}
	return s.hasSameScope(other) && s.Coverage.SitemapsSkipped == 0
}

// coversSitemapURLs reports whether a URL that only the other run found in a sitemap was really unlisted in this run.
func (s *runSide) coversSitemapURLs(other *runSide) bool {
	return s.coversSitemaps(other) && (s.Coverage.SitemapURLs > 0 || other.Coverage.SitemapURLs == 0)
}

// coversLinks reports whether this run would have found every link that the other run did.
func (s *runSide) coversLinks(other *runSide) bool {
	if s.Run.Truncated || s.missedLinks || s.Run.Flags != other.Run.Flags {
		return false
	}
	return s.Rendering.Mode == other.Rendering.Mode && s.Rendering.Failed <= other.Rendering.Failed
}

// wouldHaveFound reports whether this run would have found a page or file of the other run, had it existed then.
func (s *runSide) wouldHaveFound(page *pageclass.Class, other *runSide) bool {
	switch {
	case page.Subject == rules.SitemapSubject:
		return s.coversSitemaps(other)
	case page.Listed:
		return s.coversSitemapURLs(other)
	}
	return s.coversSitemapURLs(other) && s.coversLinks(other)
}

// auditedSamePages reports whether findings that depend on the set of pages may be compared.
func auditedSamePages(before, after *report.Report) bool {
	if before.Run.Truncated || after.Run.Truncated {
		return false
	}
	return before.Run.Selection == after.Run.Selection && before.Coverage.Unread == after.Coverage.Unread
}

// SitemapsUnread reports whether a run may have missed sitemaps, for reasons that need not be the sitemaps' fault.
func SitemapsUnread(r *report.Report) bool {
	return r.Coverage.SitemapsSkipped > 0 || slices.ContainsFunc(r.Groups, func(g report.Group) bool {
		isUnreadSitemap := g.Subject == rules.SitemapSubject && g.Status == finding.NeedsAPI
		return isUnreadSitemap || g.ID == robotsrules.RobotsUnreachable.ID
	})
}

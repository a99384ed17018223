package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/crawlsight/crawlsight/internal/report"
	"github.com/crawlsight/crawlsight/internal/rules"
	"github.com/crawlsight/crawlsight/internal/score"
	"github.com/crawlsight/crawlsight/internal/text"
	"github.com/crawlsight/crawlsight/internal/weburl"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// Report prints a scored run. Unless all is set, it keeps to a screen or two.
func (s *Screen) Report(r *report.Report, all bool) {
	run := r.Run
	s.line(span{bold, "Audit of " + run.StartURL})
	s.line(span{dim, fmt.Sprintf("Run %s · %s · %s · crawler table %s", run.ID, Duration(run.FinishedAt.Sub(run.StartedAt)), run.Environment, run.CrawlerTable)})
	s.line()
	s.table("  ", [][]span{scoreRow("Search access", r.Scores.Search), scoreRow("AI visibility", r.Scores.AI)})
	if start, err := weburl.Parse(run.StartURL); err == nil && run.Environment == score.Production && len(r.Scores.Search.Caps) > 0 && looksLikeStaging(start) {
		s.hanging(span{dim, "This host looks like a test site. If it is one, --environment staging lifts the caps that its noindex or robots.txt cause."}, plain("  "))
	}
	s.leftOut(r.Coverage)
	s.coverage(r)
	s.access(r.Access)

	rows := make([]cause, len(r.Groups))
	for i, g := range r.Groups {
		rows[i] = cause{Finding: g.Example, reach: reachOf(g), where: g.URLs[0]}
		if g.Pages > 1 {
			rows[i].where += fmt.Sprintf(" and %s more", text.Number(g.Pages-1))
		}
	}
	if all {
		s.causes(rows, everything)
	} else {
		s.causes(rows, summary)
	}
	s.line()
	s.hanging(span{dim, "Next: `crawlsight explain ID` for a rule, `crawlsight report --format jsonl` for every page."})
}

// Duration writes a span of time to the precision that a person cares about.
func Duration(d time.Duration) string {
	if d < 10*time.Second {
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}

var stagingLabels = []string{"staging", "stage", "preview", "dev", "test", "uat", "qa"}

// looksLikeStaging looks only at subdomains, so that dev.to is a site like any other.
func looksLikeStaging(u weburl.URL) bool {
	labels := strings.Split(u.Hostname(), ".")
	subdomain := strings.Join(labels[:max(0, len(labels)-2)], "-")
	return slices.ContainsFunc(strings.Split(subdomain, "-"), func(label string) bool { return slices.Contains(stagingLabels, label) })
}

func scoreRow(name string, sc score.Score) []span {
	if sc.Value == nil {
		return []span{{bold, name}, {dim, "unscored"}, plain("nothing that counts toward it could be measured; see Not measured, below")}
	}
	var notes, missing []string
	for _, c := range sc.Caps {
		notes = append(notes, fmt.Sprintf("%s capped at %d by %s", text.Count(c.Pages, "page"), score.Cap, c.ID))
	}
	for _, c := range sc.SuppressedCaps {
		notes = append(notes, "in production "+c.ID+" would cap it")
	}
	for _, c := range sc.Categories {
		if c.Value == nil {
			missing = append(missing, c.Name)
		}
	}
	if missing != nil {
		notes = append(notes, "partial: "+text.List(missing)+" not measured")
	}
	colour := map[string]style{"A": green, "B": green, "C": yellow, "D": yellow, "F": red}[sc.Band]
	return []span{{bold, name}, {colour, fmt.Sprintf("%5.1f %s", *sc.Value, sc.Band)}, {dim, strings.Join(notes, "; ")}}
}

// leftOut keeps a good score from standing for pages that had no part in it.
func (s *Screen) leftOut(c report.Coverage) {
	var parts []string
	if c.Unread > 0 {
		parts = append(parts, text.Count(c.Unread, "page")+" that could not be read")
	}
	if c.BrokenLinks > 0 {
		parts = append(parts, text.Count(c.BrokenLinks, "broken URL")+" that only links lead to")
	}
	if parts != nil {
		s.hanging(span{yellow, "Not in the scores: " + text.List(parts) + "."}, plain("  "))
	}
}

var reasons = map[string]string{
	"redirected": "redirected", "disallowed": "closed to Crawlsight by robots.txt", "walled": "stopped by a firewall or rate limit",
	"failed": "without an answer", "not_reached": "given up on",

	report.OverBudget: "over the page budget", "filtered": "left out by --include or --exclude", "not_a_page": "media or archives",
	"other_host": "on other hosts", report.TooManyHosts: "on hosts past --max-hosts", "too_many_redirects": "past the limit on redirects",
	"too_long": "too long (a trap)", "repeats": "with repeating parts (a trap)", "query_variants": "past the cap on query variants (a trap)",
}

// breakdown writes counts by reason, the largest first, and returns their sum.
func breakdown(counts map[string]uint64) (parts []string, sum uint64) {
	keys := slices.Sorted(maps.Keys(counts))
	slices.SortStableFunc(keys, func(a, b string) int { return cmp.Compare(counts[b], counts[a]) })
	for _, key := range keys {
		if counts[key] > 0 {
			parts, sum = append(parts, text.Number(counts[key])+" "+cmp.Or(reasons[key], key)), sum+counts[key]
		}
	}
	return parts, sum
}

func (s *Screen) coverage(r *report.Report) {
	c := r.Coverage
	s.heading("Coverage", "")
	found := "no sitemap was read"
	if c.Sitemaps > 0 || c.SitemapURLs > 0 {
		found = text.Number(c.SitemapURLs) + " of them in " + text.Count(max(1, c.Sitemaps), "sitemap")
	}
	unfetched := maps.Clone(c.Outcomes)
	delete(unfetched, "fetched")
	delete(unfetched, "redirected")
	fetchedParts, fetched := breakdown(map[string]uint64{
		"read as HTML": c.HTML, "not HTML": c.OtherFiles, "with an error status": c.Outcomes["fetched"] - c.HTML - c.OtherFiles,
		"redirected": c.Outcomes["redirected"],
	})
	maps.Copy(unfetched, c.Skipped)
	skippedParts, skipped := breakdown(unfetched)

	row := func(name string, count uint64, details ...string) []span {
		return []span{{dim, name}, plain("%*s", len(text.Number(c.Found)), text.Number(count)), plain("%s", strings.Join(details, ", "))}
	}
	rows := [][]span{row("Found", c.Found, found), row("Fetched", fetched, fetchedParts...), row("Skipped", skipped, skippedParts...)}
	if c.Excluded > 0 {
		rows = append(rows, row("Excluded", c.Excluded, "only linked and kept out of search, so not scored"))
	}
	s.table("  ", rows)
	if c.Skipped[report.OverBudget] > 0 {
		s.hanging(span{yellow, "Truncated: this covers only part of the site. --max-pages 0 audits all of it."}, plain("  "))
	}
	if c.SitemapsSkipped > 0 {
		s.hanging(span{yellow, fmt.Sprintf("Truncated: %s not read. --max-sitemaps 0 reads them all.", text.Count(c.SitemapsSkipped, "sitemap"))}, plain("  "))
	}
}

func (s *Screen) access(table []report.Access) {
	if len(table) == 0 {
		return
	}
	total := table[0].Allowed + table[0].Blocked + table[0].Uncertain
	if total == 0 {
		return
	}
	s.heading("Crawler access", "what robots.txt lets each fetch, of "+text.Count(total, "page"))
	rows := make([]crawlerRow, len(table))
	for i, a := range table {
		access := span{yellow, text.Number(a.Allowed)}
		switch {
		case a.Allowed == total:
			access = span{green, "all"}
		case a.Blocked == total:
			access = span{red, "none"}
		case a.Uncertain == total:
			access.text = "unknown"
		case a.Uncertain > 0:
			access.text += " or more"
		}
		rows[i] = crawlerRow{name: a.Bot, class: a.Class, legacy: a.Legacy, access: access, line: int(a.Line), rule: a.Rule, via: a.Via}
	}
	s.crawlers(rows)
}

func reachOf(g report.Group) string {
	switch {
	case g.Subject == rules.RobotsSubject && g.Pages == 1:
		return "site"
	case g.Subject != rules.PageSubject:
		return "site, " + text.Count(g.Pages, "file")
	case g.Template != "":
		return fmt.Sprintf("template %s, %s", g.Template[strings.IndexByte(g.Template, '/'):], text.Count(g.Pages, "page"))
	case g.Scope == finding.Template:
		return text.Count(g.Pages, "page") + ", filling a template"
	case g.Scope == finding.Page:
		return text.Count(g.Pages, "page")
	}
	return "site, " + text.Count(g.Pages, "page")
}

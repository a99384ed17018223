package wording

import (
	"cmp"
	"fmt"
	"maps"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/base/sorted"
	"github.com/crawlsight/crawlsight/internal/base/text"
)

// A CoverageRow is one line of a report's coverage.
type CoverageRow struct {
	Name    string
	Count   uint64
	Details string
}

// Coverage says how many URLs were found, and what happened to them.
func Coverage(r *report.Report) []CoverageRow {
	c := r.Coverage
	found := CoverageRow{"Found", c.Found, "no sitemap was read"}
	if c.Sitemaps > 0 || c.SitemapURLs > 0 {
		found.Details = text.Number(c.SitemapURLs) + " of them in " + text.Count(max(1, c.Sitemaps), "sitemap")
	}
	fetched := map[string]uint64{
		"read as HTML":         c.HTML,
		"not HTML":             c.OtherFiles,
		"with an error status": c.Outcomes["fetched"] - c.HTML - c.OtherFiles - c.Placeholders,
		"with a placeholder":   c.Placeholders,
		"redirected":           c.Outcomes["redirected"],
	}
	skipped := map[string]uint64{}
	maps.Copy(skipped, c.Outcomes)
	delete(skipped, "fetched")
	delete(skipped, "redirected")
	maps.Copy(skipped, c.Skipped)

	rows := []CoverageRow{found, breakdown("Fetched", fetched), breakdown("Skipped", skipped)}
	if c.Excluded > 0 {
		rows = append(rows, CoverageRow{"Excluded", c.Excluded, "deliberately excluded from search, so not scored"})
	}
	if r.Rendering.Of > 0 {
		unsettled := CountIfAny(r.Rendering.Unsettled, "captured before the page settled")
		rows = append(rows, stageRow("Rendered", r.Rendering.Stage, "--render", unsettled))
		rows = append(rows, stageRow("Probed", r.Probing.Stage, "--ua-diff", ""))
	}
	return rows
}

var skipReasons = map[string]string{
	"disallowed":  "disallowed for Crawlsight by robots.txt",
	"walled":      "blocked by a firewall or rate limit",
	"failed":      "with no response",
	"not_reached": "not reached",

	report.OverBudget:    "over the page budget",
	report.TooManyHosts:  "on hosts past --max-hosts",
	"filtered":           "left out by --include or --exclude",
	"not_a_page":         "media or archives",
	"other_host":         "on other hosts",
	"too_many_redirects": "past the limit on redirects",
	"too_long":           "too long (a crawl trap)",
	"repeats":            "with repeating parts (a crawl trap)",
	"query_variants":     "past the cap on query variants (a crawl trap)",
	"session_variants":   "with another session id (a crawl trap)",
}

// breakdown returns a row with the sum of counts. Its details list the counts by reason, the largest first.
func breakdown(name string, counts map[string]uint64) CoverageRow {
	row := CoverageRow{Name: name}
	for _, reason := range sorted.LargestFirst(counts) {
		if n := counts[reason]; n > 0 {
			row.Count += n
			row.Details = Join(", ", row.Details, text.Number(n)+" "+cmp.Or(skipReasons[reason], reason))
		}
	}
	return row
}

// stageRow returns the row of a stage that may check only a sample. flag is the stage's command-line flag.
func stageRow(name string, stage report.Stage, flag, note string) CoverageRow {
	total := "of " + text.Count(stage.Of, "page")
	switch {
	case stage.Mode == "off":
		total += " (" + flag + " off)"
	case stage.Mode == "sample" && stage.Checked > 0 && stage.Checked+stage.Failed < stage.Of:
		total += ", as a sample (" + flag + " all checks every page)"
	}
	details := Join(", ", total, note, CountIfAny(stage.Failed, "more gave no result"))
	return CoverageRow{name, uint64(stage.Checked), details}
}

// Caveats returns a sentence for each thing that narrowed or slowed the crawl.
func Caveats(r *report.Report) (caveats []string) {
	if appShells := r.Rendering.UncheckedShells; appShells > 0 {
		caveats = append(caveats, "Not rendered: "+text.Count(appShells, "page")+" with almost no text. "+
			"Links that only their scripts add were not followed; --render all follows them.")
	}
	caveats = append(caveats, backoffs(r.Backoffs)...)
	if r.Run.PastDeadline {
		caveats = append(caveats, "Truncated: the run was stopped at its deadline, "+
			"and is scored on the pages crawled by then.")
	} else if r.Coverage.Skipped[report.OverBudget] > 0 {
		caveats = append(caveats, "Truncated: this run fetched only part of the site. "+
			"Later runs fetch the rest in turn, and --max-pages 0 fetches all of it at once.")
	}
	if skipped := r.Coverage.SitemapsSkipped; skipped > 0 {
		caveats = append(caveats, "Truncated: "+text.Count(skipped, "sitemap")+" not read. "+
			"--max-sitemaps 0 reads them all.")
	}
	return caveats
}

var backoffCauses = map[string]string{
	"refusal": "it returned 429 or 503",
	"errors":  "its error rate rose",
	"latency": "its responses slowed down",
}

func backoffs(all []report.Backoff) (sentences []string) {
	const maxListed = 5
	for _, b := range all[:min(maxListed, len(all))] {
		var slowed, paused string
		if b.Slowed > 0 {
			slowed = "slowed " + text.Count(b.Slowed, "time")
		}
		if b.Paused > 0 {
			longest := time.Duration(b.LongestPauseMS) * time.Millisecond
			paused = fmt.Sprintf("paused %s, for up to %s,", text.Count(b.Paused, "time"), Duration(longest))
		}
		steps := Join(" and ", slowed, paused)
		sentences = append(sentences, fmt.Sprintf("%s was %s because %s.", b.Host, steps, backoffCauses[b.Cause]))
	}
	if len(all) > maxListed {
		sentences = append(sentences, fmt.Sprintf("The backoffs view has %d more such lines.", len(all)-maxListed))
	}
	return sentences
}

// AgentNote says what happened on the pages where a simulated user agent did not get the same response as Crawlsight.
func AgentNote(a report.Agent) string {
	return Join("; ",
		CountIfAny(a.Refused, "blocked ("+a.Wall+")"),
		CountIfAny(a.Different, "served differently"),
		CountIfAny(a.Prerendered, "prerendered"),
		CountIfAny(a.Inconclusive, "inconclusive"),
		CountIfAny(a.Disallowed, "disallowed by robots.txt"),
		CountIfAny(a.Stopped, "not requested after that"),
	)
}

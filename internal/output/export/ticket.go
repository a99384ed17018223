package export

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/app/triage"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/output/document"
	"github.com/crawlsight/crawlsight/internal/output/wording"
)

const ticketURLs = 10

// Ticket returns an issue in Markdown, with all that somebody who has never seen the report needs to fix it.
func Ticket(issue *query.CausePages) string {
	var m markdown
	c, f := issue.Cause, issue.Cause.Example
	m.block("# %s", prose(f.Title))
	item := func(name, value string) { fmt.Fprintf(&m, "- %s: %s\n", name, value) }
	item("Site", code(issue.Run.Name))
	open := issue.OpenPart()
	if open == nil {
		item("Affects", code(wording.IssueReach(c.Cause)))
	} else {
		item("Affects", text.Count(open.Pages, "page"))
		for _, g := range issue.Now.Groups {
			if g.Intended != "" {
				item("Leave as intended", text.Count(g.Pages, "other page")+", "+code(g.Intended))
			}
		}
	}
	if pages := openOnSite(issue.Now); pages > c.Pages {
		item("On the whole site", "about "+text.Estimate(pages)+" pages")
	}
	if issue.Now != nil && issue.Now.Loss != nil {
		item("Keeps pages from", prose(wording.Engines(issue.Now.Loss.Engines)))
	}
	if !c.FirstSeen.IsZero() {
		item("First seen", c.FirstSeen.Format(time.DateOnly))
	}
	item("Rule", code(strings.Join(append([]string{c.ID}, c.Also...), ", ")))
	m.WriteString("\n")
	m.block("%s", prose(f.Impact.Rationale))
	m.block("## Evidence")
	m.block("At %s:", code(f.Location.URL))
	m.evidence(document.Finding{Finding: f})

	urls := c.URLs
	if open != nil {
		urls = open.URLs
	} else if len(issue.Pages.Pages) > 0 {
		urls = nil
		for _, page := range issue.Pages.Pages[:min(len(issue.Pages.Pages), ticketURLs)] {
			urls = append(urls, page.URL)
		}
	}
	m.block("## Examples")
	m.codeBlock("text", urls)

	m.block("## Done when")
	m.block("%s To check:", prose(f.Expected))
	commands := []string{f.Verification.Reproduce}
	if issue.Now != nil && triage.CanRecheck(c.ID, c.Subject) {
		commands = append(commands, fmt.Sprintf("crawlsight recheck %.8s --site %s", f.Cause, text.ShellWord(issue.Now.Site)))
	}
	m.codeBlock("sh", commands)
	for _, source := range f.DocRef {
		m.block("Source: <%s>", source)
	}
	return strings.TrimSuffix(m.String(), "\n")
}

// openOnSite estimates the pages that have an issue and are not intended. Now may be nil.
func openOnSite(now *query.CauseNow) (pages int) {
	for _, g := range cmp.Or(now, &query.CauseNow{}).Groups {
		if g.Intended == "" {
			pages += g.Estimate.Value
		}
	}
	return pages
}

package export

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/output/document"
	"github.com/crawlsight/crawlsight/internal/output/wording"
)

// markdownTemplateRows gives an issue one entry however many templates have it, to keep a pull request comment short.
const markdownTemplateRows = 1

// writeMarkdown renders a whole document.
func writeMarkdown(out io.Writer, doc document.Document) error {
	var m markdown
	m.block("# %s", inline(doc.Title))
	m.block("%s", inline(doc.Subtitle))
	for _, section := range doc.Sections {
		m.section(section)
	}
	_, err := io.WriteString(out, strings.TrimSuffix(m.String(), "\n"))
	return err
}

func (m *markdown) section(section document.Section) {
	if section.Title != "" {
		m.block("## %s", prose(section.Title))
	}
	if section.Note != "" {
		m.block("%s.", prose(wording.Capitalise(section.Note)))
	}
	for _, block := range section.Blocks {
		switch block := block.(type) {
		case document.Paragraph:
			m.block("%s", inline(block.Text))
		case document.Table:
			m.table(block)
		case document.Findings:
			for _, f := range block.Items {
				m.findingSummary(f)
				m.evidence(f)
			}
		case document.SiteIssues:
			m.siteIssues(block)
		case document.Fixes:
			for i, f := range block {
				details := wording.Join(" ", prose(f.Effect)+".", code(f.Where), advice(f.Advice))
				m.block("%d. **%s.** %s", i+1, prose(f.Title), details)
			}
		case document.Changes:
			for _, change := range block {
				m.change(change)
			}
		case document.CrawlerAccess:
			m.crawlerAccess(block)
		case document.Checklist:
			m.checklist(block)
		case document.Articles:
			m.articles(block)
		}
	}
}

func (m *markdown) table(table document.Table) {
	if !table.Caption.IsEmpty() {
		m.block("**%s**", inline(table.Caption))
	}
	var columns []string
	for _, name := range table.Columns {
		columns = append(columns, wording.Capitalise(name))
	}
	var rows [][]string
	for _, row := range slices.Concat(table.Rows, table.Footer) {
		var cells []string
		for _, cell := range row {
			cells = append(cells, inline(cell))
		}
		rows = append(rows, cells)
	}
	m.grid(columns, rows)
	if table.Omitted > 0 {
		m.block("And %s more.", text.Number(table.Omitted))
	}
}

func (m *markdown) findingSummary(f document.Finding) {
	grade := ""
	if f.Status.IsProblem() {
		grade = fmt.Sprintf("%s %d: ", strings.ToUpper(string(f.Status)), f.Severity)
	}
	m.block("### %s%s", grade, prose(f.Title))
	item := func(name, value string) {
		if value != "" {
			fmt.Fprintf(m, "- %s: %s\n", name, value)
		}
	}
	item("Affects", code(f.Reach))
	item("At", code(f.Where))
	item("History", prose(f.History))
	item("Rule", code(strings.Join(f.RuleIDs, ", ")))
	m.WriteString("\n")
}

func (m *markdown) evidence(f document.Finding) {
	m.codeBlock("text", strings.Split(strings.TrimSpace(f.Evidence.Observed+"\n"+f.Evidence.Snippet), "\n"))
	if f.Intended != "" {
		m.block("**Intended:** %s", prose(f.Intended))
		return
	}
	m.block("**Fix:** %s", advice(f.Recommendation))
	if f.FixPreview != "" {
		preview := strings.TrimSuffix(strings.ReplaceAll(f.FixPreview, "\r", ""), "\n")
		m.codeBlock("diff", strings.Split(preview, "\n"))
	}
}

func (m *markdown) change(c document.Change) {
	if c.Finding != nil {
		m.findingSummary(*c.Finding)
		if c.Actionable {
			m.evidence(*c.Finding)
		}
		return
	}
	title := inline(c.Title)
	if c.Title.Tone == document.Strong {
		title = "**" + title + "**"
	}
	if c.Fixed {
		title += " (fixed)"
	}
	var details, lines []string
	for _, detail := range c.Details {
		details = append(details, inline(detail))
	}
	m.block("- %s", wording.Join(": ", title, strings.Join(details, ". ")))
	for _, line := range c.Lines {
		lines = append(lines, line.Op+line.Text)
	}
	if lines != nil {
		m.codeBlock("diff", lines)
	}
}

func (m *markdown) siteIssues(list document.SiteIssues) {
	var rows [][]string
	for _, issue := range list.Items {
		grade := fmt.Sprint(issue.Status, " ", issue.Severity)
		where := cmp.Or(issue.Where, issue.Example)
		rows = append(rows, []string{grade, prose(issue.Title), prose(issue.Count), code(where), code(issue.RuleIDs[0])})
	}
	m.grid([]string{"Grade", "Problem", "Count", "Where", "Rule"}, rows)
}

func (m *markdown) crawlerAccess(crawlers document.CrawlerAccess) {
	var rows [][]string
	for _, c := range crawlers {
		if c.Legacy {
			continue
		}
		counts := []string{text.Number(c.Allowed), text.Number(c.Blocked), text.Number(c.Unknown)}
		rows = append(rows, slices.Concat([]string{prose(c.Name), string(c.Class)}, counts, []string{code(c.Rule)}))
	}
	m.grid([]string{"Crawler", "Class", "Allowed", "Blocked", "Unknown", "Rule that blocks the most pages"}, rows)
}

// checklist gives each code a row. The findings behind the codes would make a pull request comment too long.
func (m *markdown) checklist(list document.Checklist) {
	var rows [][]string
	for _, c := range list.Checks {
		toDo := wording.Join(" ", prose(c.Intended), advice(c.Fix))
		ids := strings.Join(append([]string{c.ID}, c.Also...), ", ")
		result := wording.CodeStatus(c.Status)
		if c.Gain > 0 {
			result += ", " + wording.Gain(c.Gain) + " if fixed"
		}
		rows = append(rows, []string{prose(ids), prose(c.Title), result, inline(c.Evidence()), toDo})
	}
	m.grid([]string{"Code", "About", "Result", "Seen", "To do"}, rows)
}

func (m *markdown) articles(articles document.Articles) {
	var rows [][]string
	for _, a := range articles {
		rows = append(rows, []string{code(a.URL), fmt.Sprintf("%.1f", a.Score), code(a.WeakestPassage), code(a.TopAdvice)})
	}
	m.grid([]string{"Least citable articles", "Citability", "Weakest passage", "Advice"}, rows)
}

package display

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/crawlsight/crawlsight/internal/crawl"
	"github.com/crawlsight/crawlsight/internal/report"
	"github.com/crawlsight/crawlsight/internal/spot"
	"github.com/crawlsight/crawlsight/internal/text"
)

const (
	servedHeading = "Served to crawlers"
	imitationNote = "user agents imitated from this address; the real crawlers may fare otherwise"
)

// checked writes "26 of 10,000 pages", with what became of the others.
func checked(stage report.Stage, flag string, notes ...string) (count uint64, details []string) {
	details = []string{"of " + text.Count(stage.Of, "page")}
	switch {
	case stage.Mode == "off":
		details[0] += " (" + flag + " off)"
	case stage.Mode == "sample" && stage.Checked > 0 && stage.Checked+stage.Failed < stage.Of:
		details[0] += ", as a sample (" + flag + " all checks each)"
	}
	return uint64(stage.Checked), append(details, nonEmpty(append(notes, counted(stage.Failed, "more gave no result"))...)...)
}

// counted is empty for none.
func counted(n int, what string) string {
	if n == 0 {
		return ""
	}
	return text.Number(n) + " " + what
}

func (s *Screen) agents(probing report.Probing) {
	if probing.Checked+probing.Failed == 0 {
		return
	}
	s.heading(servedHeading, imitationNote)
	var rows [][]span
	for _, a := range probing.Agents {
		served, asked := a.Served(), a.Asked()
		verdict := span{green, fmt.Sprintf("got %s of %s", text.Number(served), text.Count(asked, "page"))}
		switch {
		case asked == 0:
			verdict = span{dim, "no verdict"}
		case served == 0:
			verdict.style = red
		case served < asked:
			verdict.style = yellow
		}
		rows = append(rows, []span{plain("%s", a.Bot), verdict, {dim, AgentNote(a)}})
	}
	s.table("  ", rows)
}

// AgentNote says what became of the pages that an imitated crawler did not get as we did.
func AgentNote(a report.Agent) string {
	return strings.Join(nonEmpty(
		counted(a.Refused, "refused ("+a.Wall+")"), counted(a.Different, "served otherwise"), counted(a.Prerendered, "prerendered"),
		counted(a.Inconclusive, "inconclusive"), counted(a.Disallowed, "closed to it by robots.txt"), counted(a.Stopped, "not asked for after that"),
	), "; ")
}

func rendered(r *spot.Render) string {
	switch {
	case r == nil:
		return ""
	case r.Facts == nil:
		return "no: " + r.Reason
	}
	return strings.Join(nonEmpty(text.Count(r.Facts.Words, "word"), counted(int(r.NewWords), "of them new"), r.Reason), ", ")
}

func (s *Screen) probes(probes []spot.Probe) {
	if len(probes) == 0 {
		return
	}
	s.heading(servedHeading, imitationNote)
	var rows [][]span
	for _, p := range probes {
		verdict := map[string]span{
			"baseline": {dim, "baseline"}, "same": {green, "same page"}, "different": {yellow, "differs"}, "prerendered": {yellow, "prerendered"},
			"refused": {red, "refused"}, "inconclusive": {yellow, "no verdict"},
		}[p.Outcome]
		var details []string
		if p.Status != 0 {
			details = append(details, crawl.StatusLine(int(p.Status)))
		}
		details = append(details, p.WallName, counted(int(p.Words), "words"))
		if len(p.DiffersIn) > 0 {
			details = append(details, "differs in "+text.List(p.DiffersIn))
		}
		rows = append(rows, []span{plain("%s", p.Agent), cmp.Or(verdict, span{dim, "not asked"}), {dim, strings.Join(nonEmpty(append(details, p.Reason)...), ", ")}})
	}
	s.table("  ", rows)
}

func changedByScripts(raw, dom spot.Facts) (changes []string) {
	for _, part := range [][3]string{
		{"title", raw.Title, dom.Title}, {"H1", raw.H1, dom.H1}, {"canonical", raw.Canonical, dom.Canonical},
		{"JSON-LD", jsonLD(raw.JSONLD), jsonLD(dom.JSONLD)}, {"noindex for", text.List(raw.NoindexFor), text.List(dom.NoindexFor)},
		{"nosnippet for", text.List(raw.NosnippetFor), text.List(dom.NosnippetFor)},
	} {
		if part[1] != part[2] {
			changes = append(changes, part[0]+": "+cmp.Or(part[2], "(none)"))
		}
	}
	return changes
}

package display

import (
	"fmt"
	"slices"

	"github.com/crawlsight/crawlsight/internal/text"
	"github.com/crawlsight/crawlsight/internal/usage"
)

const sourcesShown = 4

var stanceStyles = map[usage.Stance]style{usage.Yes: green, usage.Unknown: yellow, usage.AskedNot: cyan, usage.Limited: yellow, usage.No: red}

func (s *Screen) usage(table usage.Table, all bool) {
	if table.Pages == 0 {
		return
	}
	note := "as of " + table.AsOf
	if table.Pages > 1 {
		note = fmt.Sprintf("on most of %s, %s", text.Count(table.Pages, "page"), note)
	}
	s.heading("Usage policy", note)
	if slices.ContainsFunc(table.Rows, func(r usage.Row) bool { return r.Pages[usage.Yes] < table.Pages }) {
		s.stances(table)
	} else {
		s.hanging(plain("Nothing keeps any operator from search, answers, training or fetches for a user."), plain("  "))
	}
	sources := table.Sources()
	var rows [][]span
	for i, source := range sources {
		if i == sourcesShown && !all {
			rows = append(rows, []span{plain(""), {dim, fmt.Sprintf("and %s more", text.Number(len(sources)-i))}})
			break
		}
		rows = append(rows, []span{{dim, text.Count(source.Pages, "page")}, plain("%s — %s (%s)", source.Meaning(), text.Clip(source.Quote, 80), source.Where())})
	}
	for _, c := range table.Contradictions {
		rows = append(rows, []span{{dim, text.Count(c.Pages, "page")}, {yellow, "Contradiction: " + c.Sentence()}})
	}
	s.table("  ", rows)
	for _, address := range table.Unread {
		s.hanging(span{dim, address + " could not be read, and may say more."}, plain("  "))
	}
}

func (s *Screen) stances(table usage.Table) {
	rows := [][]span{{plain("")}}
	for _, purpose := range usage.Purposes {
		rows[0] = append(rows[0], span{dim, purpose.Name()})
	}
	for _, line := range table.Lines() {
		cells := []span{plain("%s", line.Operator)}
		for _, row := range line.Rows {
			cell := span{dim, row.Summary()}
			if row != nil {
				cell.style = stanceStyles[row.Stance]
			}
			cells = append(cells, cell)
		}
		rows = append(rows, cells)
	}
	s.table("  ", rows)
	if slices.ContainsFunc(table.Rows, func(r usage.Row) bool { return r.Pages[usage.AskedNot]+r.Pages[usage.Limited] > 0 }) {
		s.hanging(span{dim, usage.Legend}, plain("  "))
	}
}

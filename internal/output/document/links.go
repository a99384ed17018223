package document

import (
	"github.com/crawlsight/crawlsight/internal/analysis/linkgraph"
	"github.com/crawlsight/crawlsight/internal/output/wording"
)

func links(s *linkgraph.Summary) []Section {
	if s == nil || s.Pages == 0 {
		return nil
	}
	section := Section{Title: "Links", Blocks: []Block{countTable(wording.Links(s))}}
	if gap := wording.LinkGap(s); gap != "" {
		section.add(paragraph(Muted, gap))
	}
	if s.UnreadExample != "" {
		section.add(Paragraph{Text: words(Plain("One unread URL is"), Quote(s.UnreadExample)).In(Muted)})
	}
	return []Section{section}
}

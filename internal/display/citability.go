package display

import (
	"fmt"

	"github.com/crawlsight/crawlsight/internal/citability"
	"github.com/crawlsight/crawlsight/internal/report"
	"github.com/crawlsight/crawlsight/internal/text"
)

func citabilityFact(c report.Citability) Fact {
	fact := Fact{"Citability", "none", fmt.Sprintf("it holds for %s only", c.Languages)}
	if c.Mean != nil {
		fact.Value, fact.Details = fmt.Sprintf("%.1f", *c.Mean), fmt.Sprintf("the mean of %s; %s", text.Count(c.Articles, "article"), fact.Details)
	}
	if c.Unscored > 0 {
		fact.Details += fmt.Sprintf(", and %s could not be scored", text.Count(c.Unscored, "article"))
	}
	return fact
}

// Components writes those of an article's citability.
func Components(c citability.Components) string {
	originality := "originality not measured"
	if c.Originality != nil {
		originality = fmt.Sprintf("originality %.0f", *c.Originality)
	}
	return fmt.Sprintf("direct answer %.0f, stands alone %.0f, structure %.0f, figures %.0f, %s", c.DirectAnswer, c.StandsAlone, c.Structure, c.Figures, originality)
}

func (s *Screen) article(a *citability.Article) {
	excerpt := func(e citability.Excerpt) span {
		return plain("%.1f  “%s” (%s)", e.Score, e.Opening, text.Count(e.Words, "word"))
	}
	rows := [][]span{{{dim, "Citability"}, plain("%.1f  %s", a.Score, Components(a.Components))}, {{dim, "Best passage"}, excerpt(a.Best)}, {{dim, "Weakest"}, excerpt(a.Weakest)}}
	if a.Passages == 1 {
		rows = rows[:1]
	}
	for i, advice := range a.Advice {
		rows = append(rows, []span{{dim, map[int]string{0: "Advice"}[i]}, plain("%s", advice)})
	}
	s.table("  ", rows)
}

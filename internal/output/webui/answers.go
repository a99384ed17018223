package webui

import (
	"fmt"

	"github.com/crawlsight/crawlsight/internal/analysis/visibility"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/output/wording"
)

// answerCell shows the worst result that any of a cell's pages has, and marks the lesser problems of the others.
func answerCell(t visibility.Tally) cellLook {
	if t.Pages() == 0 {
		return cellLook{Class: "unknown", Text: "–", Label: "no pages"}
	}
	look := worstAnswer(t)
	if marks := lesserAnswers(t); marks != "" {
		look.Text += " +" + marks
	}
	if t.No > 0 && t.No == t.Intended {
		look.Class += " choice"
	}
	if isWorstInferred(t) {
		look.Class += " inferred"
	}
	look.Label = describeTally(t)
	return look
}

func worstAnswer(t visibility.Tally) cellLook {
	switch pages := t.Pages(); {
	case t.No == pages:
		return cellLook{Class: "shut all", Text: "No", Filter: "no"}
	case t.No > 0:
		return cellLook{Class: "shut " + shadeOf(t.No, pages), Text: "✕ " + partialShare(t.No, pages), Filter: "no"}
	case t.Unknown == pages:
		return cellLook{Class: "unknown", Text: "?", Filter: "unknown"}
	case t.Unknown > 0:
		return cellLook{Class: "unknown", Text: "? " + partialShare(t.Unknown, pages), Filter: "unknown"}
	case t.Limited == pages:
		return cellLook{Class: "limited", Text: "Limited", Filter: "limited"}
	case t.Limited > 0:
		return cellLook{Class: "limited", Text: "◐ " + partialShare(t.Limited, pages), Filter: "limited"}
	}
	return cellLook{Class: "open", Text: "✓"}
}

// lesserAnswers returns a mark for each result that a worse one would otherwise hide.
func lesserAnswers(t visibility.Tally) (marks string) {
	if t.Unknown > 0 && t.No > 0 {
		marks += "?"
	}
	if t.Limited > 0 && t.No+t.Unknown > 0 {
		marks += "◐"
	}
	return marks
}

func isWorstInferred(t visibility.Tally) bool {
	if t.No > 0 {
		return t.InferredNo > 0
	}
	return t.Unknown == 0 && t.Inferred > 0
}

func describeTally(t visibility.Tally) string {
	results := wording.Join(", ",
		"of "+text.Count(t.Pages(), "page"),
		wording.CountIfAny(t.Yes, "yes"),
		wording.CountIfAny(t.Limited, "limited"),
		wording.CountIfAny(t.No, "no"),
		wording.CountIfAny(t.Unknown, "unknown"),
	)
	inferred := wording.CountIfAny(t.Inferred+t.InferredNo, "inferred")
	return wording.Join("; ", results, inferred, wording.CountIfAny(t.Intended, "intended"))
}

func percentOf(part, whole int) string {
	return fmt.Sprintf("%.1f%%", 100*float64(part)/float64(max(1, whole)))
}

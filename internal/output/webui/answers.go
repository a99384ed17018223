package webui

import (
	"fmt"

	"github.com/crawlsight/crawlsight/internal/analysis/visibility"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/output/wording"
)

// answerCell shows the worst result that any of a cell's pages has. Access is then that result.
func answerCell(t visibility.Tally) cellLook {
	pages := t.Pages()
	share := func(n int) string {
		if percent := min(99, roundedPercent(n, pages)); percent > 0 {
			return fmt.Sprint(percent, "%")
		}
		return "<1%"
	}
	look, isInferred := cellLook{Class: "open", Text: "✓"}, t.Inferred > 0
	switch {
	case pages == 0:
		return cellLook{Class: "unknown", Text: "–", Label: "no pages"}
	case t.No == pages:
		look, isInferred = cellLook{Class: "shut all", Text: "No", Access: "no"}, t.InferredNo > 0
	case t.No > 0:
		look = cellLook{Class: "shut " + shadeOf(t.No, pages), Text: "✕ " + share(t.No), Access: "no"}
		isInferred = t.InferredNo > 0
		if t.Unknown > 0 {
			look.Text += " +?"
		}
	case t.Unknown == pages:
		look, isInferred = cellLook{Class: "unknown", Text: "?", Access: "unknown"}, false
	case t.Unknown > 0:
		look, isInferred = cellLook{Class: "unknown", Text: "? " + share(t.Unknown), Access: "unknown"}, false
	case t.Limited == pages:
		look = cellLook{Class: "limited", Text: "Limited", Access: "limited"}
	case t.Limited > 0:
		look = cellLook{Class: "limited", Text: "◐ " + share(t.Limited), Access: "limited"}
	}
	if t.No > 0 && t.No == t.Intended {
		look.Class += " choice"
	}
	if isInferred {
		look.Class += " inferred"
	}
	look.Label = fmt.Sprintf("of %s, %s", text.Count(pages, "page"), wording.Join(", ",
		wording.CountIfAny(t.Yes, "yes"), wording.CountIfAny(t.Limited, "limited"), wording.CountIfAny(t.No, "no"),
		wording.CountIfAny(t.Unknown, "unknown"),
	)) + wording.Join("", prefixed(t.Inferred+t.InferredNo, "inferred"), prefixed(t.Intended, "intended"))
	return look
}

func prefixed(n int, word string) string {
	if n == 0 {
		return ""
	}
	return "; " + wording.CountIfAny(n, word)
}

var answerClasses = map[string]string{"yes": "good", "limited": "warn", "no": "fail", "unknown": "unknown"}

// answerBadge takes a visibility.Result and a visibility.Basis, or their text.
func answerBadge(result, basis any) grade {
	badge := grade{answerClasses[fmt.Sprint(result)], capitalise(result)}
	if fmt.Sprint(basis) == string(visibility.Inferred) {
		badge.Class += " inferred"
	}
	return badge
}

func percentOf(part, whole int) string {
	return fmt.Sprintf("%.1f%%", 100*float64(part)/float64(max(1, whole)))
}

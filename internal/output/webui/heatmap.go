package webui

import (
	"fmt"
	"strings"

	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/pkg/bots"
)

// A cellLook is how a cell of the heat map is shown.
type cellLook struct {
	// Class sets the colour, and Text says the same without colour.
	Class, Text string
	// Label is the full description, for a tooltip or a screen reader.
	Label string
	// Filter is the result that the cell's link narrows its list to.
	Filter string
}

func heatCell(c query.Cell, class bots.Class) cellLook {
	var look cellLook
	switch pages := c.Allowed + c.Blocked + c.Unknown; {
	case pages == 0:
		look = cellLook{Class: "unknown", Text: "–"}
	case c.Blocked == pages:
		look = cellLook{Class: "shut all", Text: "Blocked", Filter: "blocked"}
	case c.Blocked > 0:
		look = partlyBlocked(c, pages)
	case c.Walled > 0:
		look = cellLook{Class: "walled", Text: "WAF", Filter: "walled"}
	case c.Unknown > 0:
		look = cellLook{Class: "unknown", Text: "?", Filter: "unknown"}
	case c.Probed == 0:
		look = cellLook{Class: "unprobed", Text: "Allowed"}
	default:
		look = cellLook{Class: "open", Text: "✓"}
	}
	// Blocking these crawlers is a choice, not a fault.
	if class == bots.Training || class == bots.Other {
		look.Class += " choice"
	}
	look.Label = describeCell(c)
	return look
}

func partlyBlocked(c query.Cell, pages int) cellLook {
	look := cellLook{Class: "shut " + shadeOf(c.Blocked, pages), Filter: "blocked"}
	look.Text = "✕ " + partialShare(c.Blocked, pages)
	if c.Walled > 0 {
		look.Class += " and-walled"
		look.Text += " + WAF"
		look.Filter = ""
	}
	return look
}

// partialShare formats the share of some but not all pages. It never rounds to 0% or to 100%.
func partialShare(part, pages int) string {
	percent := min(99, roundedPercent(part, pages))
	if percent == 0 {
		return "<1%"
	}
	return fmt.Sprint(percent, "%")
}

func roundedPercent(part, whole int) int { return (200*part/whole + 1) / 2 }

func shadeOf(part, pages int) string {
	share := roundedPercent(part, pages)
	if share == 0 {
		return "trace"
	}
	return []string{"few", "some", "most", "most"}[(share+15)/35]
}

func describeCell(c query.Cell) string {
	var parts []string
	add := func(format string, n, total int) {
		if n > 0 {
			parts = append(parts, fmt.Sprintf(format, text.Number(n), text.Count(total, "page")))
		}
	}
	pages := c.Allowed + c.Blocked + c.Unknown
	add("allowed on %s of %s", c.Allowed, pages)
	add("blocked on %s of %s", c.Blocked, pages)
	add("unknown on %s of %s", c.Unknown, pages)
	add("bot challenge or WAF block on %s of the %s requested with its user agent", c.Walled, c.Probed)
	switch {
	case c.Probed > c.Walled:
		parts = append(parts, "served on "+text.Count(c.Probed-c.Walled, "page")+" requested with its user agent")
	case c.Probed == 0 && c.Allowed > 0:
		parts = append(parts, "no page was requested with its user agent")
	}
	return strings.Join(parts, "; ")
}

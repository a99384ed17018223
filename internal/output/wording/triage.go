package wording

import (
	"fmt"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
)

// AcceptanceScope says what an acceptance covers, and until when. It may hold a user's text.
func AcceptanceScope(a report.Acceptance) string {
	var scope string
	switch {
	case a.State == report.Spread:
		return fmt.Sprintf("it was accepted on %s, and is now on more than %s",
			text.Count(a.Pages, "page"), text.Number(a.MaxPages()))
	case a.State == report.Expired:
		return "it ended on " + a.Until
	case a.URL != "" && a.Segment != "":
		scope = fmt.Sprintf("the URLs of the segment %s that match %s", a.Segment, a.URL)
	case a.URL != "":
		scope = "the URLs that match " + a.URL
	case a.Segment != "":
		scope = "the segment " + a.Segment
	case a.Pages > 0:
		scope = text.Count(a.Pages, "page") + " in " + weburl.Readable(text.ListUpTo(a.Sections, 3))
		if a.MaxPages() > a.Pages {
			scope += ", with a margin for growth to " + text.Number(a.MaxPages())
		}
	default:
		scope = "all of it"
	}
	if a.Until != "" {
		scope += ", until " + a.Until
	}
	return scope
}

// Recheck says how many of the rechecked pages are fixed.
func Recheck(r *query.Recheck) string {
	checked := text.Count(len(r.Pages), "page")
	var result string
	switch {
	case len(r.Pages) == 0:
		return "No page was fetched again."
	case r.Fixed == len(r.Pages):
		result = fmt.Sprintf("Fixed on every page that was fetched again (%s).", text.Number(r.Fixed))
	case r.Fixed == 0 && r.Unknown == 0:
		result = fmt.Sprintf("Not fixed on any page that was fetched again (%s).", text.Number(r.Present))
	default:
		counts := Join(", ", CountIfAny(r.Fixed, "fixed"), CountIfAny(r.Present, "not fixed"),
			CountIfAny(r.Unknown, "could not be checked for it"))
		result = fmt.Sprintf("Of %s: %s.", checked, counts)
	}
	if all := r.Run.Recheck.Pages; all > len(r.Pages) {
		result += fmt.Sprintf(" That is a sample of about %s. The others are fetched in their turn.",
			text.Number(all))
	}
	return result
}

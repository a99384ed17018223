package inventory

import (
	"cmp"

	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// An Entry is what is known of one URL, including what the current run has found.
type Entry struct {
	URL string
	// Source is the sitemap that lists the URL, or else where it was found. Its Modified is the latest of any sitemap.
	Source
	// Known is false for a link that is not worth remembering, such as an image or a crawl trap.
	Known bool
	// Listed means that a sitemap listed the URL when that file was last read. ListedNow means that this run read it.
	Listed, ListedNow bool
	// IsNew means that this run is the first to know the URL.
	IsNew    bool
	Admitted bool
	// Skip is why this run has found the URL and not admitted it, if that is so.
	Skip pb.SkipReason
	// InScope means that the run's filters let the URL in. Disallowed means that robots.txt keeps Crawlsight out.
	InScope, Disallowed bool
	// Transient means that the URL is unlisted, and is not a page of its own. It is fetched only if a link leads to it.
	Transient bool
	// WaitsForSource means that the page has moved, and is fetched in the turn of the listed URL that redirects to it.
	WaitsForSource bool
	// Expired means that the URL is transient, and that nothing leads to it any more.
	Expired bool

	// These are the latest checks of each part. Attempt is the latest check, even if it could not read the page.
	Fetch, Render, Probe, Attempt Check
	// Before is the last fetch that this run's own is compared with.
	Before Check
	// RunAt is the time of the latest check that a run has made, and TurnAt that of the latest in the URL's turn.
	RunAt, TurnAt int64

	// Importance is from the link graph. It is set only while a run is scored.
	Importance float64
	// Changed holds the sources that are to be stored. Stale counts the stored ones that no longer list the URL.
	Changed []Source
	Stale   int
}

// IsChecked reports whether the site has ever answered for the URL.
func (e *Entry) IsChecked() bool { return e.Fetch.At != 0 }

// Result returns the result of the last fetch or, if none has succeeded, of the last attempt.
func (e *Entry) Result() ResultID { return cmp.Or(e.Fetch.Result, e.Attempt.Result) }

// LeadsTo returns the Check.LeadsTo that still holds. An attempt that got no answer changes nothing.
func (e *Entry) LeadsTo() uint64 { return cmp.Or(e.Attempt.LeadsTo, e.Fetch.LeadsTo) }

// IsMoved reports whether the URL is unlisted, and was last found at the end of a listed URL's redirects.
func (e *Entry) IsMoved() bool {
	return !e.Listed && (e.Fetch.Marks.Has(Moved) || !e.IsChecked() && e.Attempt.Marks.Has(Moved))
}

func (e *Entry) addCheck(check Check, run Run) {
	keepLatest := func(latest *Check, applies bool) {
		if applies && check.At > latest.At {
			*latest = check
		}
	}
	keepLatest(&e.Attempt, true)
	keepLatest(&e.Fetch, check.Parts&Fetch != 0)
	keepLatest(&e.Render, check.Parts&Render != 0)
	keepLatest(&e.Probe, check.Parts&Probe != 0)
	if check.Sweep == Watcher {
		return
	}
	e.RunAt = max(e.RunAt, check.At)
	if check.Marks.Has(InTurn) && check.Parts&Fetch != 0 {
		e.TurnAt = max(e.TurnAt, check.At)
	}
	// A sweep compares with its own checks, or a manual audit would hide a regression from its alerts.
	isOwn := run.Settings.SiteName == "" || check.Sweep == run.Settings.SiteName
	keepLatest(&e.Before, isOwn && check.Parts&Fetch != 0 && check.At < run.StartedAt.UnixMilli())
}

package inventory

import (
	"slices"
	"strings"
	"time"

	"github.com/crawlsight/crawlsight/internal/base/sorted"
)

// URLsPerCell is how many example URLs a Cell has.
const URLsPerCell = 3

// AgeLimits divides checks by their age. There is one more group, for older checks.
var AgeLimits = []time.Duration{day, 7 * day, 30 * day, 90 * day}

// A CellKey is all that a site's status needs to know about a URL.
type CellKey struct {
	Key uint64
	Stratum
	Listed, IsNew bool
	// Fetch, Render and Probe are the latest results of each part. Fetch may be that of a failed attempt.
	Fetch, Render, Probe ResultID
	// Checked means that the site has answered for the URL. Age is then an index into AgeLimits.
	Checked bool
	Age     uint8
	// InRun means that it did so in the run that the census is for.
	InRun bool
	// IsRetryDue means that the URL has never been read, and was last tried before the last rotation.
	IsRetryDue bool
	// Recent holds the parts that are from the last run with a rotation, or later.
	Recent Parts
	// Marks and Previous are those of the latest fetch.
	// InTurn, Unplanned, Rechecked and Previous are set only if that is recent.
	Marks    Marks
	Previous ResultID
}

// IsRecent reports whether the URL was fetched in or since the last run with a rotation.
func (k *CellKey) IsRecent() bool { return k.Recent&Fetch != 0 }

// A Cell is the URLs that have one CellKey.
type Cell struct {
	CellKey
	Count int
	// Importance is the sum over the URLs.
	Importance float64
	// URLs holds the first few.
	URLs []string
	// OldestCheck is that of the URLs that the rotation will reach again, or 0.
	OldestCheck int64
	// Source is set for moved pages, and has the listed URLs that redirect to them. Several cells can then have one key.
	Source *Cell
}

// A Census counts a site's URLs into cells. Ten million URLs have a few thousand.
type Census struct {
	Cells []*Cell
	// OldestCheck is zero if no URL has been checked.
	OldestCheck time.Time

	runID          string
	now, rotatedAt int64
	byKey          map[CellKey]*Cell
	last           *Cell
	moves          moves
}

// NewCensus takes the site's latest run, and the start of its last run that had a rotation.
func NewCensus(runID string, now, rotatedAt time.Time) *Census {
	since := max(1, rotatedAt.UnixMilli()) // a part that was never checked has the time 0
	return &Census{runID: runID, now: now.UnixMilli(), rotatedAt: since, byKey: map[CellKey]*Cell{}}
}

// Add counts a URL, and keeps what Finish needs to know of its redirects.
func (c *Census) Add(e *Entry) { c.moves.add(e, c.Count(e)) }

// Count only counts a URL, and returns its cell.
func (c *Census) Count(e *Entry) *Cell {
	key := CellKey{
		Key:     e.Key,
		Stratum: e.Stratum,
		Listed:  e.Listed,
		IsNew:   e.IsNew,
		Fetch:   e.Result(),
		Render:  e.Render.Result,
		Probe:   e.Probe.Result,
	}
	if e.IsChecked() {
		c.addCheck(&key, e)
	} else {
		key.IsRetryDue = e.Attempt.At != 0 && e.Attempt.At < c.rotatedAt && !e.Transient
		key.Marks = e.Attempt.Marks & (Moved | NeedsRedirect)
	}
	cell := c.cellOf(key)
	cell.Importance += e.Importance
	cell.add(1, e.URL)
	if !e.Transient && !e.Disallowed {
		cell.addCheckTime(e.Fetch.At)
	}
	return cell
}

func (c *Census) cellOf(key CellKey) *Cell {
	// Neighbours in the order of URLs are often in one cell.
	if c.last == nil || c.last.CellKey != key {
		c.last = c.byKey[key]
		if c.last == nil {
			c.last = &Cell{CellKey: key}
			c.byKey[key] = c.last
			c.Cells = append(c.Cells, c.last)
		}
	}
	return c.last
}

func (c *Cell) addCheckTime(at int64) {
	if at != 0 && (c.OldestCheck == 0 || at < c.OldestCheck) {
		c.OldestCheck = at
	}
}

func (c *Cell) add(count int, urls ...string) {
	c.Count += count
	for _, url := range urls {
		if len(c.URLs) < URLsPerCell || url < c.URLs[URLsPerCell-1] {
			c.URLs = sorted.InsertBounded(c.URLs, url, URLsPerCell, strings.Compare)
		}
	}
}

// RotatedAt returns the start of the site's last run that had a rotation.
func (c *Census) RotatedAt() time.Time { return time.UnixMilli(c.rotatedAt).UTC() }

// CanMerge reports whether another census takes the same checks for recent.
func (c *Census) CanMerge(other *Census) bool { return c.rotatedAt == other.rotatedAt }

// Merge adds a census of other URLs.
func (c *Census) Merge(other *Census) {
	for _, cell := range other.Cells {
		c.cellOf(cell.CellKey).add(cell.Count, cell.URLs...)
		c.last.addCheckTime(cell.OldestCheck)
	}
	c.moves.merge(other.moves, c.cellOf)
	if c.OldestCheck.IsZero() || !other.OldestCheck.IsZero() && other.OldestCheck.Before(c.OldestCheck) {
		c.OldestCheck = other.OldestCheck
	}
}

// Finish gives moved pages their Source, and puts the cells in the order of their first URLs.
func (c *Census) Finish() FormerTargets {
	joined, former := c.moves.join()
	c.moves = moves{}
	c.Cells = slices.DeleteFunc(append(c.Cells, joined...), func(cell *Cell) bool { return cell.Count == 0 })
	slices.SortStableFunc(c.Cells, func(a, b *Cell) int { return strings.Compare(a.URLs[0], b.URLs[0]) })
	return former
}

func (c *Census) addCheck(key *CellKey, e *Entry) {
	key.Checked, key.InRun, key.Marks = true, e.Fetch.RunID == c.runID, e.Fetch.Marks&^(InTurn|Unplanned|Rechecked)
	if e.Fetch.At >= c.rotatedAt {
		key.Marks, key.Previous = e.Fetch.Marks, e.Fetch.Previous
	}
	// An audit that follows a sweep does not take its pages out of the sweep's sample.
	if e.TurnAt >= c.rotatedAt && !key.Marks.Has(Rechecked) {
		key.Marks |= InTurn
	}
	for _, check := range []*Check{&e.Fetch, &e.Render, &e.Probe} {
		if check.At >= c.rotatedAt {
			key.Recent |= check.Parts
		}
	}
	for _, limit := range AgeLimits {
		if c.now-e.Fetch.At > limit.Milliseconds() {
			key.Age++
		}
	}
	if c.OldestCheck.IsZero() || e.Fetch.At < c.OldestCheck.UnixMilli() {
		c.OldestCheck = time.UnixMilli(e.Fetch.At).UTC()
	}
}

// ResultIDs returns the distinct results that the cells have.
func (c *Census) ResultIDs() (ids []ResultID) {
	seen := map[ResultID]bool{0: true}
	for _, cell := range c.Cells {
		for _, id := range []ResultID{cell.Fetch, cell.Render, cell.Probe, cell.Previous} {
			if !seen[id] {
				seen[id] = true
				ids = append(ids, id)
			}
		}
	}
	return ids
}

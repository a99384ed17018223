package inventory_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
)

func checked(url string, isListed bool, marks inventory.Marks, leadsTo string) *inventory.Entry {
	e := &inventory.Entry{URL: url, Listed: isListed}
	e.Fetch = inventory.Check{Parts: inventory.Fetch, At: 1, RunID: "earlier", Result: 1, Marks: marks}
	if leadsTo != "" {
		e.Fetch.LeadsTo = weburl.Hash(leadsTo)
	}
	return e
}

func TestAMovedPageGoesWithTheOneListedURLThatLeadsToIt(t *testing.T) {
	t.Parallel()
	listed := func(url string) *inventory.Entry { return checked(url, true, inventory.WasListed, "/new") }
	unlisted := checked("/a", false, inventory.WasListed, "/new")
	for name, c := range map[string]struct {
		sources          []*inventory.Entry
		isJoined, isVoid bool
	}{
		"one listed URL":        {sources: []*inventory.Entry{listed("/a")}, isJoined: true},
		"two listed URLs":       {sources: []*inventory.Entry{listed("/a"), listed("/b")}},
		"an unlisted home page": {sources: []*inventory.Entry{checked("/", false, 0, "/new")}},
		"it left the sitemaps":  {sources: []*inventory.Entry{unlisted}, isVoid: true},
		"it is a page again":    {sources: []*inventory.Entry{checked("/a", true, inventory.WasListed, "")}, isVoid: true},
	} {
		// A run counts its own pages apart from the others.
		census, others := inventory.NewCensus("", time.Now(), time.Now()), inventory.NewCensus("", time.Now(), time.Now())
		for _, source := range c.sources {
			others.Add(source)
		}
		census.Merge(others)
		census.Add(checked("/new", false, inventory.Moved|inventory.NeedsRedirect, ""))
		isVoid := slices.Contains(census.Finish().Outdated, weburl.Hash("/new"))
		isJoined := slices.ContainsFunc(census.Cells, func(cell *inventory.Cell) bool {
			return cell.URLs[0] == "/new" && slices.Contains(census.Cells, cell.Source)
		})
		if isJoined != c.isJoined || isVoid != c.isVoid {
			t.Errorf("%s: joined %v, void %v", name, isJoined, isVoid)
		}
	}
}

func TestMovedPagesThatLinksHaveMadeKnownAreEstimatedOnce(t *testing.T) {
	t.Parallel()
	// With a noindex, a page that is not known to have moved passes for excluded on purpose.
	for isScored, want := range map[bool]string{true: "30", false: "90"} {
		cell := func(section string, isListed bool, count int) *inventory.Cell {
			c := &inventory.Cell{Count: count}
			c.Section, c.Listed = section, isListed
			return c
		}
		sampled, unchecked := cell("/old/", true, 10), cell("/old/", true, 90)
		moved, linked := cell("/new/", false, 10), cell("/new/", false, 60)
		moved.Source = sampled
		uses := map[*inventory.Cell]inventory.Use{
			sampled: inventory.InSample, moved: inventory.InSample, unchecked: inventory.Unchecked, linked: inventory.Measured,
		}
		cells := []*inventory.Cell{sampled, unchecked, moved, linked}
		x := inventory.Extrapolate(cells, inventory.Fetch, func(c *inventory.Cell) inventory.Use { return uses[c] })
		if got := fmt.Sprintf("%.0f", x.Weights(func(*inventory.Cell) bool { return isScored })[moved]); got != want {
			t.Errorf("scored %v: the moved pages stand for %s others, and not %s", isScored, got, want)
		}
	}
}

package inventory

import (
	"maps"
	"slices"

	"github.com/zeebo/xxh3"
)

// The rotation goes through a site's URLs in the order of their hashes, and then starts again. So each night's URLs
// are a random sample, whatever earlier nights have checked. The URLs that have waited longest would not be one:
// they are those that were fetched together before, such as one day's new articles.

// rotationSeed makes the order of the rotation independent of the control sample.
const rotationSeed = 1

// Cursors holds the hash at which the rotation goes on, for each origin. A slow host then misses no turns.
type Cursors map[string]uint64

// distance returns how far a URL is ahead of its cursor. The subtraction wraps around.
func (c Cursors) distance(origin, requestURI string) uint64 {
	return xxh3.HashStringSeed(requestURI, rotationSeed) - c[origin]
}

// Turns records the URLs that a run has planned in their turn.
type Turns struct {
	from      Cursors
	distances map[string][]uint64
	reached   map[string]int
}

// NewTurns takes the cursors that the run started from.
func NewTurns(from Cursors) *Turns {
	return &Turns{from, map[string][]uint64{}, map[string]int{}}
}

// Add records a URL, and whether it was requested before the run ended.
func (t *Turns) Add(url string, wasReached bool) {
	origin, requestURI := splitURL(url)
	t.distances[origin] = append(t.distances[origin], t.from.distance(origin, requestURI))
	if wasReached {
		t.reached[origin]++
	}
}

// Cursors returns where the next run goes on. Requests do not keep to the plan's order exactly,
// so each cursor moves by the number of URLs that were reached.
func (t *Turns) Cursors() Cursors {
	next := Cursors{}
	maps.Copy(next, t.from)
	for origin, reached := range t.reached {
		slices.Sort(t.distances[origin])
		next[origin] += t.distances[origin][reached-1] + 1
	}
	return next
}

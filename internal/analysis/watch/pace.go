package watch

import (
	"slices"
	"time"
)

// gapMemory is how long a long gap counts as usual.
const gapMemory = 28 * day

// A Pace is how often a feed gets a new article.
type Pace struct {
	// First and Latest are the earliest and the latest publication that are known.
	First  time.Time `json:"first,omitzero"`
	Latest time.Time `json:"latest,omitzero"`
	// Gap is the longest recent time without one, and GapEnd is when that was over.
	Gap    time.Duration `json:"gap,omitempty"`
	GapEnd time.Time     `json:"gap_end,omitzero"`
}

// Add takes the times of some publications. It ignores those before Latest.
func (p *Pace) Add(times []time.Time) {
	times = slices.SortedFunc(slices.Values(times), time.Time.Compare)
	isFirstRead := p.Latest.IsZero()
	for _, at := range times {
		if !at.After(p.Latest) || times[len(times)-1].Sub(at) > gapMemory {
			continue
		}
		// A gap that has raised an alert must not hide the next.
		isUsual := isFirstRead || !p.IsStale(at)
		switch gap := at.Sub(p.Latest); {
		case p.Latest.IsZero():
			p.First = at
		case isUsual && (gap > p.Gap || at.Sub(p.GapEnd) > gapMemory):
			p.Gap, p.GapEnd = gap, at
		}
		p.Latest = at
	}
}

// Limit is the longest time without a new article that raises no alert.
func (p *Pace) Limit() time.Duration {
	const longWeekend = 4 * day
	span := p.Latest.Sub(p.First)
	isRoundTheClock := span >= day && p.Gap < 2*time.Hour
	switch {
	case isRoundTheClock:
		return max(3*p.Gap, time.Hour)
	case span >= 7*day:
		return 3 * p.Gap
	}
	// The site's nights or weekends have not been seen yet.
	return max(3*p.Gap, longWeekend)
}

// IsStale reports whether a new article is long overdue. That takes two publications to tell.
func (p *Pace) IsStale(now time.Time) bool { return p.Gap > 0 && now.Sub(p.Latest) > p.Limit() }

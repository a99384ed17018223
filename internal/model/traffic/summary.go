package traffic

import (
	"cmp"
	"slices"
	"time"

	"github.com/crawlsight/crawlsight/pkg/bots"
)

// A Summary holds the totals for a Period of a site's logs.
type Summary struct {
	Period
	// Visitors has the busiest first.
	Visitors []*Visitor `json:"crawlers"`
	// Spoofers holds the networks that sent the most spoofed requests.
	Spoofers []Spoofer `json:"spoofers"`
	// Obstacles counts the hits that could not be verified, by reason.
	Obstacles map[Basis]uint64 `json:"obstacles"`
	// Simulated counts Crawlsight's own requests with simulated user agents. No other figure includes them.
	Simulated uint64 `json:"imitations"`
	// ByAddress counts the requests verified by their address. If it is 0, the log may show a proxy's address.
	ByAddress       uint64            `json:"verified_by_address"`
	RefusalEvidence []RefusalEvidence `json:"leads"`
}

// A Visitor holds the totals of all the requests in one crawler's name.
type Visitor struct {
	Bot string `json:"bot"`
	// Class is empty for a visitor that is known only by its signature.
	Class        bots.Class `json:"class"`
	Verified     uint64     `json:"verified"`
	Unverifiable uint64     `json:"unverifiable"`
	Counts
	// SpoofedServed counts the spoofed requests that got a 2xx or 304.
	SpoofedServed uint64  `json:"spoofed_served"`
	Days          []Daily `json:"days"`

	// The fields below cover only verified requests. Lately counts the requests in the period's last 24 hours.
	Lately uint64    `json:"-"`
	Last   time.Time `json:"last_verified,omitzero"`
	// LastServed is when the crawler was last served anything but robots.txt.
	LastServed time.Time   `json:"last_served,omitzero"`
	Wasted     Waste       `json:"wasted"`
	FirstFetch *FirstFetch `json:"first_fetch,omitempty"`
}

// Counts splits requests by status class. Spoofed requests are counted apart.
type Counts struct {
	Served     uint64 `json:"served" doc:"2xx and 304"`
	Redirected uint64 `json:"redirected"`
	Missing    uint64 `json:"missing" doc:"404, and any status not named here"`
	Blocked    uint64 `json:"turned_away" doc:"401, 403, 429, 444 and 499"`
	Failed     uint64 `json:"failed" doc:"5xx"`
	Spoofed    uint64 `json:"spoofed" doc:"Whatever their answer"`
}

// Total counts all the requests, including spoofed requests.
func (c Counts) Total() uint64 {
	return c.Served + c.Redirected + c.Missing + c.Blocked + c.Failed + c.Spoofed
}

func (c *Counts) add(t Tally) {
	switch class := ClassOf(t.Status); {
	case t.Basis.Verification() == Spoofed:
		c.Spoofed += t.Hits
	case class == Served:
		c.Served += t.Hits
	case class == Redirected:
		c.Redirected += t.Hits
	case class == Failed:
		c.Failed += t.Hits
	case class == Missing || class == Other:
		c.Missing += t.Hits
	default:
		c.Blocked += t.Hits
	}
}

// Daily is one day in UTC that has any requests.
type Daily struct {
	Day string `json:"day" format:"date"`
	Counts
}

// Waste counts requests that brought the crawler no page.
type Waste struct {
	Redirects uint64 `json:"redirects"`
	Errors    uint64 `json:"errors"`
	Traps     uint64 `json:"traps"`
}

// Add adds another Waste's counts.
func (w *Waste) Add(more Waste) {
	w.Redirects += more.Redirects
	w.Errors += more.Errors
	w.Traps += more.Traps
}

// Total counts all the wasted requests.
func (w Waste) Total() uint64 { return w.Redirects + w.Errors + w.Traps }

// FirstFetch says how soon a crawler fetched the pages that were published during the logged period.
type FirstFetch struct {
	Published int `json:"published"`
	Fetched   int `json:"fetched"`
	// Median and P90 are the delays of the fetched pages, in seconds.
	Median int64 `json:"median_seconds"`
	P90    int64 `json:"p90_seconds"`
	// DayOnly counts the pages that give no time of day, and so count from midnight.
	DayOnly int `json:"day_only"`
	// Due counts the pages for which the logs cover the whole FirstFetchDeadline.
	// Late counts the due pages that were not fetched in that time.
	Due  int `json:"due"`
	Late int `json:"late"`
}

// FirstFetchDeadline is how long a new page may wait for a crawler. The threshold is Crawlsight's own.
const FirstFetchDeadline = 2 * Day

// A Spoofer is a network that sent requests in crawlers' names.
type Spoofer struct {
	Network string   `json:"network" ch:"network"`
	Hits    uint64   `json:"hits"    ch:"hits"`
	Bots    []string `json:"bots"    ch:"bots"`
}

// RefusalEvidence says whether the real crawler's requests confirm a block that a simulated user agent met.
type RefusalEvidence struct {
	Rule    string `json:"id"`
	Cause   string `json:"cause"`
	Bot     string `json:"bot"`
	Verdict string `json:"verdict" enum:"confirmed,refuted,open"`
	// Says is added to the evidence of the findings.
	Says string `json:"says"`
}

// The values of RefusalEvidence.Verdict.
const (
	Confirmed = "confirmed"
	Refuted   = "refuted"
	Open      = "open"
)

// A Tally counts one day's hits in one name that have one status and one basis.
type Tally struct {
	Bot          string
	Class        bots.Class
	Basis        Basis
	Status       int
	Hits, Lately uint64
	Last         time.Time
}

// maxSigners keeps a sender who makes up hosts from filling the report.
const maxSigners = 10

// Summarize adds up tallies, which come in the order of their days.
func Summarize(period Period, tallies []Tally, spoofers []Spoofer) *Summary {
	s := &Summary{
		Period:          period,
		Visitors:        []*Visitor{},
		Spoofers:        append([]Spoofer{}, spoofers...),
		Obstacles:       map[Basis]uint64{},
		RefusalEvidence: []RefusalEvidence{},
	}
	byBot := map[string]*Visitor{}
	for _, t := range tallies {
		if t.Basis == SimulatedAgent {
			s.Simulated += t.Hits
			continue
		}
		if t.Basis == InRange || t.Basis == ReverseDNS {
			s.ByAddress += t.Hits
		}
		if byBot[t.Bot] == nil {
			byBot[t.Bot] = &Visitor{Bot: t.Bot, Class: t.Class}
			s.Visitors = append(s.Visitors, byBot[t.Bot])
		}
		byBot[t.Bot].count(t)
		if Obstacles[t.Basis] != "" {
			s.Obstacles[t.Basis] += t.Hits
		}
	}
	slices.SortFunc(s.Visitors, func(a, b *Visitor) int {
		return cmp.Or(
			cmp.Compare(b.Total()-b.Spoofed, a.Total()-a.Spoofed),
			cmp.Compare(b.Spoofed, a.Spoofed),
			cmp.Compare(a.Bot, b.Bot),
		)
	})
	signers := 0
	s.Visitors = slices.DeleteFunc(s.Visitors, func(v *Visitor) bool {
		if v.Class == "" {
			signers++
		}
		return v.Class == "" && signers > maxSigners
	})
	return s
}

func (v *Visitor) count(t Tally) {
	if day := t.Last.UTC().Format(time.DateOnly); len(v.Days) == 0 || v.Days[len(v.Days)-1].Day != day {
		v.Days = append(v.Days, Daily{Day: day})
	}
	v.Days[len(v.Days)-1].add(t)
	v.add(t)
	switch t.Basis.Verification() {
	case Verified:
		v.Verified += t.Hits
		v.Lately += t.Lately
		v.Last = Later(v.Last, t.Last)
	case Unverifiable:
		v.Unverifiable += t.Hits
	case Spoofed:
		if ClassOf(t.Status) == Served {
			v.SpoofedServed += t.Hits
		}
	}
}

// Visitor returns the visitor with a crawler's name, or nil.
func (s *Summary) Visitor(bot string) *Visitor {
	if at := slices.IndexFunc(s.Visitors, func(v *Visitor) bool { return v.Bot == bot }); at >= 0 {
		return s.Visitors[at]
	}
	return nil
}

// All sums the visitors' verification counts. It leaves out signers that are not in the crawler table,
// such as Crawlsight.
func (s *Summary) All() (all Visitor) {
	for _, v := range s.Visitors {
		if v.Class == "" {
			continue
		}
		all.LastServed = Later(all.LastServed, v.LastServed)
		all.Verified += v.Verified
		all.Unverifiable += v.Unverifiable
		all.Spoofed += v.Spoofed
		all.SpoofedServed += v.SpoofedServed
	}
	return all
}

// Later returns the later of two times.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

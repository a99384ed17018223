package watch

import (
	"fmt"
	"slices"
	"time"

	"github.com/zeebo/xxh3"
)

// minUpdatePause is the least time between two messages about an open incident.
const minUpdatePause = 15 * time.Minute

// SaveEvery is how often a site's state is stored while nothing happens.
const SaveEvery = 15 * time.Minute

// A Subject is what an incident is about.
type Subject string

// The subjects.
const (
	Pages      Subject = "pages"
	RobotsEdit Subject = "robots_edit"
	RobotsDown Subject = "robots_down"
	FeedDown   Subject = "feed_down"
	FeedStale  Subject = "feed_stale"
)

// A Fault is one cause, with all that it affects.
type Fault struct {
	Subject Subject `json:"subject" enum:"pages,robots_edit,robots_down,feed_down,feed_stale"`
	// Problem is that of the first of URLs. For a subject other than pages it has only Key and Observed.
	Problem Problem `json:"problem"`
	// URLs holds a few that have the problem now, key pages first.
	URLs []string `json:"urls"`
	// Articles and Fronts count the watched pages that have it now. OnHome means that the home page has.
	Articles int  `json:"articles"`
	Fronts   int  `json:"fronts"`
	OnHome   bool `json:"on_home"`
	// These count the pages that have had it, by how it ended. An article is not watched after 30 days.
	Fixed     int `json:"fixed"`
	Removed   int `json:"removed"`
	Unwatched int `json:"unwatched"`
	// Effect is set for an edit of robots.txt.
	Effect *Effect `json:"effect,omitempty"`
	// Since and Until are the earliest and the latest of the last checks that found it.
	Since time.Time `json:"-"`
	Until time.Time `json:"-"`
}

// Failing counts the watched pages that have the problem now.
func (f Fault) Failing() int {
	if f.OnHome {
		return f.Articles + f.Fronts + 1
	}
	return f.Articles + f.Fronts
}

// An Incident is a fault from its first alert until it is over.
type Incident struct {
	ID string `json:"id"`
	Fault
	OpenedAt time.Time `json:"opened_at"`
	// Messages counts its alerts. The last was sent at ToldAt, when ToldFailing pages had the problem.
	Messages    int       `json:"messages"`
	ToldAt      time.Time `json:"told_at"`
	ToldFailing int       `json:"told_failing"`
}

// A Stage is what a message says of its incident.
type Stage string

// The stages.
const (
	Opened Stage = "opened"
	Grown  Stage = "grown"
	Closed Stage = "closed"
)

// A Notice is an incident at a moment that is worth a message.
type Notice struct {
	Stage Stage `json:"stage" enum:"opened,grown,closed"`
	Incident
}

// State is what a site's watcher must remember, apart from its pages.
// It is stored as JSON, so fields may only be added.
type State struct {
	// StartURL is where the site's NamedURL leads. The watch of that address began at StartedAt.
	NamedURL  string        `json:"named_url"`
	StartURL  string        `json:"start_url"`
	StartedAt time.Time     `json:"started_at"`
	Every     time.Duration `json:"every"`
	// PolledAt is the time of a recent poll. It is stored every SaveEvery.
	PolledAt time.Time `json:"polled_at,omitzero"`
	// Robots is the last robots.txt that was read and confirmed, as a pb.RobotsSnapshot. RobotsAt is since when.
	Robots   []byte    `json:"robots,omitempty"`
	RobotsAt time.Time `json:"robots_at,omitzero"`
	// RobotsBefore is the file from before the earliest edit that has an open incident.
	RobotsBefore []byte `json:"robots_before,omitempty"`
	// Sources holds the home page and the feeds that have been read, by URL.
	Sources   map[string]*Source `json:"sources"`
	Incidents []*Incident        `json:"incidents"`
	// Rechecks asks for a check of every page that has a problem and was last checked before a time, by its key.
	Rechecks map[string]time.Time `json:"rechecks"`
	// Ended counts the incidents that are over.
	Ended int `json:"ended"`
	// Revision counts how often the state has been stored.
	Revision uint64 `json:"-"`
}

// A Source is a feed, a sitemap or the home page.
type Source struct {
	// ReadAt is the time of a recent read.
	ReadAt time.Time `json:"read_at"`
	Pace   Pace      `json:"pace"`
}

// IsRunning reports whether a watcher has polled the site lately.
func (s *State) IsRunning(now time.Time) bool { return now.Sub(s.PolledAt) < 2*(SaveEvery+s.Every) }

// Incident returns the open incident with a key, or nil.
func (s *State) Incident(key string) *Incident {
	if at := slices.IndexFunc(s.Incidents, func(i *Incident) bool { return i.Problem.Key == key }); at >= 0 {
		return s.Incidents[at]
	}
	return nil
}

// Report opens or updates a fault's incident. It returns a notice if that is worth a message.
func (s *State) Report(f Fault, now time.Time) []Notice {
	i, stage := s.Incident(f.Problem.Key), Grown
	if i == nil {
		// A watcher that dies before it has stored the state works out the same id again.
		id := xxh3.HashString(fmt.Sprint(s.StartURL, s.StartedAt.UnixNano(), s.Ended, f.Problem.Key))
		i = &Incident{ID: fmt.Sprintf("incident_%016x", id), OpenedAt: f.Since}
		stage = Opened
		s.Incidents = append(s.Incidents, i)
	}
	hasGrown := f.Failing() >= max(2, 2*i.ToldFailing) || f.OnHome && !i.OnHome
	i.Fault = f
	if stage == Grown && (!hasGrown || now.Sub(i.ToldAt) < minUpdatePause) {
		return nil
	}
	i.Messages++
	i.ToldAt = now
	i.ToldFailing = f.Failing()
	return []Notice{{stage, *i}}
}

// Close ends the incident with a key, if one is open, and returns its notice.
func (s *State) Close(key string, now time.Time) []Notice {
	i := s.Incident(key)
	if i == nil {
		return nil
	}
	s.Incidents = slices.DeleteFunc(s.Incidents, func(other *Incident) bool { return other == i })
	delete(s.Rechecks, key)
	s.Ended++
	i.Messages++
	i.ToldAt = now
	return []Notice{{Closed, *i}}
}

// ReportPages brings the incidents about pages up to date. Faults has every problem that a page has now,
// or has had since its incident was opened. A new one waits if mayOpen is false.
func (s *State) ReportPages(faults []Fault, mayOpen bool, now time.Time) (notices []Notice) {
	for _, f := range faults {
		switch i := s.Incident(f.Problem.Key); {
		case i != nil && f.Failing() == 0:
			f.Problem, f.URLs = i.Problem, i.URLs
			i.Fault = f
			notices = append(notices, s.Close(f.Problem.Key, now)...)
		case i != nil || f.Failing() > 0 && mayOpen && !s.isFromEdit(f):
			notices = append(notices, s.Report(f, now)...)
		}
	}
	return notices
}

// isFromEdit reports whether a fault belongs to an edit of robots.txt, or dates from before the last edit.
func (s *State) isFromEdit(f Fault) bool {
	return f.Problem.ByRobots && (f.Until.Before(s.RobotsAt) || f.Problem.ByEdit && s.HasOpenEdit())
}

// HasOpenEdit reports whether an edit of robots.txt has an open incident.
func (s *State) HasOpenEdit() bool {
	return slices.ContainsFunc(s.Incidents, func(i *Incident) bool { return i.Subject == RobotsEdit })
}

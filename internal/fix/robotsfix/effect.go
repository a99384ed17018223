package robotsfix

import (
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	"github.com/crawlsight/crawlsight/pkg/bots"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// An Effect counts what a new file would change for each crawler, over the URLs of a run.
type Effect struct {
	Run      string  `json:"run"`
	URLs     int     `json:"urls"`
	Crawlers []Tally `json:"crawlers"`

	before, after *robotspolicy.Policy
}

// A Tally is how many URLs one crawler would gain and lose, and may fetch in the end.
type Tally struct {
	Bot     string     `json:"bot"`
	Class   bots.Class `json:"class"`
	Gained  int        `json:"gained"`
	Lost    int        `json:"lost"`
	Allowed int        `json:"allowed"`
}

// NewEffect compares the file that a run was served with its proposed replacement.
func NewEffect(run, served, file string, crawlers []bots.Bot) *Effect {
	policy := func(body string) *robotspolicy.Policy {
		snapshot := &pb.RobotsSnapshot{State: pb.RobotsState_ROBOTS_STATE_READ, Body: []byte(body)}
		return robotspolicy.NewPolicy(snapshot, crawlers)
	}
	e := &Effect{Run: run, before: policy(served), after: policy(WithManaged(file, served))}
	for _, bot := range crawlers {
		e.Crawlers = append(e.Crawlers, Tally{Bot: bot.Token, Class: bot.Class})
	}
	return e
}

// Patterns returns the patterns by which either file tells URLs apart.
func (e *Effect) Patterns() []string {
	return append(append(e.before.Patterns(), e.after.Patterns()...), "/robots.txt$")
}

// Add counts some URLs that have the verdicts of u.
func (e *Effect) Add(u weburl.URL, urls int) {
	e.URLs += urls
	before := e.before.Verdicts(u)
	for i, is := range e.after.Verdicts(u) {
		tally := &e.Crawlers[i]
		was := before[i]
		if is.Allowed {
			tally.Allowed += urls
		}
		if is.Allowed && !was.Allowed {
			tally.Gained += urls
		} else if was.Allowed && !is.Allowed {
			tally.Lost += urls
		}
	}
}

package report

import (
	"fmt"
	"time"

	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// An Acceptance is somebody's decision that an issue, or a part of it, is intended. It acts as an expect entry.
type Acceptance struct {
	ID string `json:"id"`
	// Rules holds every rule that reports the cause on the same pages.
	Rules []string `json:"rules"`
	Cause string   `json:"cause"`
	Title string   `json:"title"`
	// URL is a pattern. It and Segment are set if only a part is accepted, which then has no limit on its growth.
	URL     string `json:"url,omitempty"`
	Segment string `json:"segment,omitempty"`
	// Pages and Sections say how far the issue reached, if all of it is accepted.
	Pages    int      `json:"pages,omitempty"`
	Sections []string `json:"sections,omitempty"`

	Reason string    `json:"reason"`
	By     string    `json:"by"`
	At     time.Time `json:"at"`
	// Until is the last day on which it holds, in UTC.
	Until string `json:"until,omitempty"`

	// State is set in a status.
	State AcceptanceState `json:"state,omitempty" enum:"active,expired,spread"`
}

// An AcceptanceState says whether an acceptance holds.
type AcceptanceState string

// The states of an acceptance.
const (
	Active  AcceptanceState = "active"
	Expired AcceptanceState = "expired"
	Spread  AcceptanceState = "spread"
)

// HasExpired reports whether its last day is over.
func (a Acceptance) HasExpired(now time.Time) bool {
	return a.Until != "" && a.Until < now.UTC().Format(time.DateOnly)
}

// MaxPages is how many pages the issue may have before it has spread, or 0 for any number.
// It leaves room for a section that grows by its usual new articles.
func (a Acceptance) MaxPages() int { return a.Pages + a.Pages/4 }

// Expectations returns the expect entries that it stands for.
func (a Acceptance) Expectations() (entries []*pb.Expectation) {
	reason := fmt.Sprintf("%s (accepted by %s on %s", a.Reason, a.By, a.At.UTC().Format(time.DateOnly))
	if a.Until != "" {
		reason += ", until " + a.Until
	}
	for _, rule := range a.Rules {
		entries = append(entries, &pb.Expectation{
			Rule: rule, Cause: a.Cause, Url: a.URL, Segment: a.Segment, Reason: reason + ")",
			Sections: a.Sections, MaxPages: uint64(a.MaxPages()),
		})
	}
	return entries
}

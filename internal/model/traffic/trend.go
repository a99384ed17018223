package traffic

import (
	"math"
	"slices"
	"time"
)

// This file finds the moment from which a crawler is refused, or stays away. The thresholds are Crawlsight's own.

const (
	// minRefused is the fewest refusals that can be a change, and minBefore the fewest requests to compare them with.
	minRefused = 10
	minBefore  = 20
	// minRise is by how much the share of refused requests must rise.
	minRise = 0.25

	// A crawler is regular if it has made minVisits requests, over at least minHistory of logs.
	minVisits  = 100
	minHistory = 7 * Day
	// A regular crawler has stopped after minSilence, and after silenceFactor times its longest pause.
	minSilence    = Day
	silenceFactor = 3
)

// An Hour counts the requests in one crawler's name in an hour of the clock.
type Hour struct {
	Start time.Time `ch:"start"`
	// Refused is a part of Verified.
	Verified     uint64 `ch:"verified"`
	Refused      uint64 `ch:"refused"`
	Unverifiable uint64 `ch:"unverifiable"`
	Spoofed      uint64 `ch:"spoofed"`
}

// A Share is how many of some verified requests were refused.
type Share struct {
	Refused  uint64 `json:"refused"`
	Requests uint64 `json:"requests"`
}

func (s Share) value() float64 { return float64(s.Refused) / float64(max(1, s.Requests)) }

// shareSince adds up the last hours: those from a time on, and as many more as it takes to have some requests.
func shareSince(hours []Hour, since time.Time, minRequests uint64) (s Share) {
	for _, h := range slices.Backward(hours) {
		if h.Start.Before(since) && s.Requests >= minRequests {
			break
		}
		s.Refused += h.Refused
		s.Requests += h.Verified
	}
	return s
}

// A Refusal is a rise in the share of a crawler's requests that are refused.
type Refusal struct {
	Since         time.Time
	Before, After Share
}

// FindRefusal returns the latest rise that lasts to the end of a crawler's hours, which are in order, or nil.
func FindRefusal(hours []Hour) (found *Refusal) {
	if len(hours) == 0 {
		return nil
	}
	latest := shareSince(hours, hours[len(hours)-1].Start, minRefused)
	var after Share
	for i, h := range slices.Backward(hours) {
		// Every hour of a refusal's first day follows some served requests. The first has the greatest excess.
		if found != nil && found.Since.Sub(h.Start) > Day {
			break
		}
		after.Refused += h.Refused
		after.Requests += h.Verified
		if h.Refused == 0 || after.Refused < minRefused {
			continue
		}
		r := &Refusal{Since: h.Start, Before: shareSince(hours[:i], h.Start.Add(-Day), minBefore), After: after}
		isLasting := latest.value()-r.Before.value() >= minRise
		if r.isRise() && isLasting && !r.isRepeatOf(hours[:i]) && (found == nil || r.excess() > found.excess()) {
			found = r
		}
	}
	return found
}

// isRise asks for a large rise that is also far beyond chance, since it is asked of every crawler every hour.
func (r *Refusal) isRise() bool {
	const minStandardErrors = 5
	pooled := Share{r.Before.Refused + r.After.Refused, r.Before.Requests + r.After.Requests}.value()
	standardError := math.Sqrt(pooled * (1 - pooled) * (1/float64(r.Before.Requests) + 1/float64(r.After.Requests)))
	rise := r.After.value() - r.Before.value()
	return r.Before.Requests >= minBefore && rise >= max(minRise, minStandardErrors*standardError)
}

// isRepeatOf reports whether about as much was refused, as hard, within the day before. A nightly burst is no news.
func (r *Refusal) isRepeatOf(earlier []Hour) bool {
	var refused uint64
	for _, h := range slices.Backward(earlier) {
		if r.Since.Sub(h.Start) > Day+2*time.Hour {
			break
		} else if (Share{h.Refused, h.Verified}).value() >= r.After.value()-minRise/2 {
			refused += h.Refused
		}
	}
	return r.After.Refused <= 2*refused
}

// excess is the number of refusals beyond what the earlier share, and half of the least rise, would explain.
func (r *Refusal) excess() float64 {
	return float64(r.After.Refused) - (r.Before.value()+minRise/2)*float64(r.After.Requests)
}

// A Silence is a time without any request from a crawler that came regularly.
type Silence struct {
	// LastSeen is the start of the hour of its last request.
	LastSeen time.Time
	// Length and LongestPause count only the time that the logs cover.
	Length, LongestPause time.Duration
	// Requests counts the verified requests before, and Spoofed the requests in its name since.
	Requests, Spoofed uint64
}

// FindSilence returns the silence that lasts to the end of a period, or nil. A line from the future does not count.
// The crawler's hours are in order. sourceEnds has the end of each source's logs: the crawler may use only one.
// A request that could not be verified may be the crawler's, so it ends a silence.
func FindSilence(hours []Hour, period Period, sourceEnds []time.Time, now time.Time) *Silence {
	var s Silence
	var first time.Time
	for _, h := range hours {
		if h.Verified+h.Unverifiable == 0 {
			s.Spoofed += h.Spoofed
			continue
		}
		if first.IsZero() {
			first = h.Start
		} else {
			s.LongestPause = max(s.LongestPause, period.loggedBetween(s.LastSeen, h.Start))
		}
		s.LastSeen = h.Start
		s.Requests += h.Verified
		s.Spoofed = 0
	}
	s.Length = period.loggedBetween(s.LastSeen.Add(time.Hour), completeUntil(sourceEnds, s.LastSeen, now))
	isRegular := s.Requests >= minVisits && period.loggedBetween(first, s.LastSeen) >= minHistory
	if !isRegular || s.Length < max(minSilence, silenceFactor*s.LongestPause) {
		return nil
	}
	return &s
}

func (p Period) loggedBetween(from, until time.Time) (total time.Duration) {
	for _, span := range p.Logged {
		start := Later(span.From, from)
		total += max(0, min(span.Until.Sub(start), until.Sub(start)))
	}
	return total
}

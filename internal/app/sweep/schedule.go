package sweep

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // a container may have none

	"github.com/robfig/cron/v3"
)

// A Schedule is the times at which a site is audited.
type Schedule struct {
	times cron.Schedule
	zone  *time.Location
}

// ParseSchedule reads a time of day, a cron line or "@every DURATION", in an IANA time zone.
func ParseSchedule(spec, zone string) (*Schedule, error) {
	location, err := time.LoadLocation(zone)
	if err != nil || zone == "Local" {
		return nil, fmt.Errorf("the time zone %q is unknown; write it like Europe/Berlin or UTC", zone)
	}
	if daily, err := time.Parse("15:04", spec); err == nil {
		spec = fmt.Sprintf("%d %d * * *", daily.Minute(), daily.Hour())
	}
	if strings.Contains(spec, "TZ=") {
		return nil, errors.New("give the schedule's time zone under timezone")
	}
	times, err := cron.ParseStandard("TZ=UTC " + sundayAsZero(spec))
	if err != nil {
		const message = `the schedule %q is not a time such as "02:30" or a cron line such as "30 2 * * 1-5": %w`
		return nil, fmt.Errorf(message, spec, err)
	}
	s := &Schedule{times: times, zone: location}
	if every, isDuration := strings.CutPrefix(spec, "@every "); isDuration {
		if d, _ := time.ParseDuration(every); d < time.Second {
			return nil, fmt.Errorf("the schedule %q is more often than once a second", spec)
		}
	}
	if s.Next(time.Now()).IsZero() {
		return nil, fmt.Errorf("the schedule %q names a day that never comes", spec)
	}
	return s, nil
}

var upToSeven = regexp.MustCompile(`\b(\d)-7\b`)

// sundayAsZero allows the 7 that crontab also accepts for Sunday.
func sundayAsZero(spec string) string {
	fields := strings.Fields(spec)
	if len(fields) != 5 || strings.Contains(fields[4], "/") {
		return spec
	}
	fields[4] = strings.ReplaceAll(upToSeven.ReplaceAllString(fields[4], "$1-6,0"), "7", "0")
	return strings.Join(fields, " ")
}

// Next returns the first time after t. It uses wall-clock time, so a nightly time comes once each night.
// The cron library would skip that time when the clocks go forward, and repeat it when they go back.
func (s *Schedule) Next(t time.Time) time.Time {
	if _, isDuration := s.times.(cron.ConstantDelaySchedule); isDuration {
		return s.times.Next(t)
	}
	const clocksGoBack = time.Hour
	for wall := sameClock(t.In(s.zone), time.UTC).Add(-clocksGoBack); ; {
		wall = s.times.Next(wall)
		if wall.IsZero() {
			return wall
		}
		if next := sameClock(wall, s.zone); next.After(t) {
			return next
		}
	}
}

// Latest returns the last time after from that is not after to.
func (s *Schedule) Latest(from, to time.Time) (latest time.Time, found bool) {
	for next := s.Next(from); !next.IsZero() && !next.After(to); next = s.Next(next) {
		latest, found = next, true
	}
	return latest, found
}

func sameClock(t time.Time, zone *time.Location) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, zone)
}

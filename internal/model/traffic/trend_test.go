package traffic

import (
	"math/rand/v2"
	"testing"
	"time"
)

var monday = time.Date(2026, time.November, 2, 0, 0, 0, 0, time.UTC)

// A stretch is some hours, each with the same requests. A crawler's first stretch begins on monday.
type stretch struct {
	hours int
	each  Hour
}

func hoursOf(stretches ...stretch) (hours []Hour, end time.Time) {
	end = monday
	for _, s := range stretches {
		for range s.hours {
			if h := s.each; h != (Hour{}) {
				h.Start = end
				hours = append(hours, h)
			}
			end = end.Add(time.Hour)
		}
	}
	return hours, end
}

func TestFindRefusal(t *testing.T) {
	served, refused := Hour{Verified: 20}, Hour{Verified: 20, Refused: 20}
	const none = -1
	for name, c := range map[string]struct {
		stretches []stretch
		since     int
	}{
		"an hour ago":            {[]stretch{{48, served}, {1, refused}}, 48},
		"days ago":               {[]stretch{{48, served}, {100, refused}}, 48},
		"a third of requests":    {[]stretch{{48, served}, {9, Hour{Verified: 21, Refused: 7}}}, 48},
		"on top of some":         {[]stretch{{48, Hour{Verified: 20, Refused: 4}}, {5, refused}}, 48},
		"a rare crawler":         {[]stretch{{30, Hour{Verified: 1}}, {10, Hour{Verified: 1, Refused: 1}}}, 30},
		"again after a repair":   {[]stretch{{48, served}, {120, refused}, {48, served}, {3, refused}}, 216},
		"every night":            {[]stretch{{48, served}, {1, refused}, {23, served}, {1, refused}}, none},
		"after a burst":          {[]stretch{{48, served}, {1, refused}, {20, served}, {3, refused}}, 69},
		"always":                 {[]stretch{{100, refused}}, none},
		"over":                   {[]stretch{{48, served}, {100, refused}, {2, served}}, none},
		"too few requests":       {[]stretch{{48, served}, {1, Hour{Verified: 9, Refused: 9}}}, none},
		"too little before":      {[]stretch{{1, Hour{Verified: 19}}, {1, refused}}, none},
		"a tenth of requests":    {[]stretch{{48, served}, {50, Hour{Verified: 20, Refused: 2}}}, none},
		"only spoofed since":     {[]stretch{{48, served}, {50, Hour{Spoofed: 20}}}, none},
		"a crawler with no hour": {nil, none},
	} {
		hours, _ := hoursOf(c.stretches...)
		got := none
		if r := FindRefusal(hours); r != nil {
			got = int(r.Since.Sub(monday).Hours())
		}
		if got != c.since {
			t.Errorf("%s: found it from hour %d, want %d", name, got, c.since)
		}
	}
}

func TestASteadyShareOfRefusalsIsNoRise(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // no secret
	for _, perHour := range []uint64{3, 20, 200} {
		for _, share := range []float64{0.02, 0.2, 0.5} {
			var hours []Hour
			for i := range 14 * 24 {
				h := Hour{Start: monday.Add(time.Duration(i) * time.Hour), Verified: perHour}
				for range perHour {
					if random.Float64() < share {
						h.Refused++
					}
				}
				if hours = append(hours, h); FindRefusal(hours) != nil {
					t.Fatalf("%d an hour, %v refused: found %+v", perHour, share, FindRefusal(hours))
				}
			}
		}
	}
}

func TestFindSilence(t *testing.T) {
	const week = 8 * 24
	came, nothing := Hour{Verified: 2}, Hour{}
	for name, c := range map[string]struct {
		stretches []stretch
		// unlogged is how many of the hours before the last are missing from the logs.
		unlogged time.Duration
		want     bool
	}{
		"for a day":              {[]stretch{{week, came}, {24, nothing}}, 0, true},
		"only spoofed":           {[]stretch{{week, came}, {24, Hour{Spoofed: 9}}}, 0, true},
		"for less than a day":    {[]stretch{{week, came}, {23, nothing}}, 0, false},
		"while logs are missing": {[]stretch{{week, came}, {72, nothing}}, 60, false},
		"only unverifiable":      {[]stretch{{week, came}, {48, Hour{Unverifiable: 1}}}, 0, false},
		"after a short history":  {[]stretch{{6 * 24, came}, {48, nothing}}, 0, false},
		"as it did before":       {[]stretch{{96, came}, {20, nothing}, {96, came}, {48, nothing}}, 0, false},
		"far longer than before": {[]stretch{{96, came}, {20, nothing}, {96, came}, {64, nothing}}, 0, true},
		"and came back":          {[]stretch{{week, came}, {48, nothing}, {1, came}}, 0, false},
		"never came":             {[]stretch{{week, Hour{Spoofed: 9}}}, 0, false},
	} {
		hours, end := hoursOf(c.stretches...)
		lastHour := end.Add(-time.Hour)
		period := PeriodOf([]Span{{monday, lastHour.Add(-c.unlogged * time.Hour)}, {lastHour, end}})
		if got := FindSilence(hours, period, nil, end); (got != nil) != c.want {
			t.Errorf("%s: got %+v", name, got)
		}
		period.Logged[len(period.Logged)-1].Until = end.Add(30 * time.Hour)
		if got := FindSilence(hours, period, nil, end); (got != nil) != c.want {
			t.Errorf("%s, with a line from the future: got %+v", name, got)
		}
	}
}

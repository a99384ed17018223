package traffic

import (
	"testing"
	"time"
)

func TestAServersFilesShareASourceThatOtherServersLack(t *testing.T) {
	// Each has two files of one server, and one of another.
	for _, files := range [][3]string{
		{"web01/access.log", "web01/access.log.2.gz", "web02/access.log"},
		{"logs/web1.log", "logs/web1.log-20261201.zst", "logs/web2.log"},
		{"2026/12/31/eu-1.log", "2027/01/01/eu-1.log", "2026/12/31/eu-2.log"},
		{"eu/year=2026/month=12/a.gz", "eu/year=2027/month=01/b.gz", "us/year=2026/month=12/c.gz"},
		{"us-east-1/2026/12/31/lb_x7.log.gz", "us-east-1/2027/01/01/lb_q2.log.gz", "us-east-2/2026/12/31/lb_k.log.gz"},
		{"W3SVC1/u_ex261231.log", "W3SVC1/u_ex270101.log", "W3SVC2/u_ex261231.log"},
		{"a.2026-12-31T23.log", "a.2027-01-01T00.log", "b.2026-12-31T23.log"},
	} {
		first, later, other := SourcesOf(files[0]), SourcesOf(files[1]), SourcesOf(files[2])
		isOwn := func(i int) bool { return first[i] == later[i] && first[i] != other[i] }
		if !isOwn(0) && !isOwn(1) {
			t.Errorf("the sources are %q, %q and %q", first, later, other)
		}
	}
}

func TestASilenceWaitsForALateSource(t *testing.T) {
	for name, c := range map[string]struct {
		// The source's logs end that many hours into the silence.
		silentHours, logged int
		want                bool
	}{
		"ends with the crawler":         {72, 0, false},
		"has under a day of silence":    {72, 23, false},
		"has a day of silence":          {72, 24, true},
		"ended while the crawler came":  {72, -5, true},
		"has sent nothing for one week": {7 * 24, 0, true},
	} {
		hours, end := hoursOf(stretch{8 * 24, Hour{Verified: 2}}, stretch{c.silentHours, Hour{}})
		ends := []time.Time{end, end.Add(time.Duration(c.logged-c.silentHours) * time.Hour)}
		if got := FindSilence(hours, PeriodOf([]Span{{monday, end}}), ends, end); (got != nil) != c.want {
			t.Errorf("a source that %s: got %+v", name, got)
		}
	}
}

package accesslog

import (
	"strings"
	"testing"
	"time"
)

func TestHAProxysZoneComesFromSyslogsTime(t *testing.T) {
	for prefix, want := range map[string]string{
		"2026-03-05T10:00:04.5+01:00 lb haproxy[7]: ":   "09:00:01",
		"<134>1 2026-03-05T04:30:02Z lb haproxy 7 - - ": "04:30:01",
		"2026-03-05T05:00:02-05:00 lb haproxy[7]: ":     "10:00:01",
		"Mar  5 10:00:02 lb haproxy[7]: ":               "10:00:01 at a guess",
		"":                                              "10:00:01 at a guess",
	} {
		e, err := open(t, strings.NewReader(prefix+`192.0.2.7:50312 [05/Mar/2026:10:00:01.000] www news/web1 `+
			`0/0/1/3/4 200 5120 - - ---- 1/1/0/0/0 0/0 {curl/8.5} "GET / HTTP/1.1"`+"\n")).Next()
		if err != nil {
			t.Fatal(err)
		}
		got := e.Time.Format(time.TimeOnly)
		if e.ZoneUnknown {
			got += " at a guess"
		}
		if got != want {
			t.Errorf("after %q the time is %s, want %s", prefix, got, want)
		}
	}
}

package accesslog

import (
	"errors"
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

func TestHAProxysCLFIsNamed(t *testing.T) {
	const start = `192.0.2.7 - - [05/Mar/2026:10:00:01 +0000] "GET /a?b=1 HTTP/1.1" 200 73 "" ""`
	// HAProxy 2.6 writes this after the empty user agent.
	const extras = ` 51550 838 "www" "www" "<NOSRV>" 0 -1 -1 -1 0 LR-- 1 1 0 0 0 0 0 "" "" `
	for _, line := range []string{
		start + extras,
		start + extras + `"example.com" "Mozilla/5.0 (compatible; Googlebot/2.1)" `,
		"Mar  5 10:00:02 lb haproxy[7]: " + start + extras,
	} {
		if _, err := Open(strings.NewReader(line+"\n"), Options{}); !errors.Is(err, errHAProxyCLF) {
			t.Errorf("%s: got %v", line, err)
		}
	}
	for _, line := range []string{
		start,
		start + ` 51550 838 "www"`,
		strings.TrimSuffix(start, `""`) + `"Googlebot/2.1"` + extras, // a log-format that fills in the user agent
	} {
		if format := open(t, strings.NewReader(line+"\n")).Format(); format != "combined" {
			t.Errorf("%s is %s", line, format)
		}
	}
}

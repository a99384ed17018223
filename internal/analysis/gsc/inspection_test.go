package gsc

import "testing"

func TestCompare(t *testing.T) {
	const url = "https://example.com/a"
	indexed := Inspection{URL: url, Verdict: "PASS", PageFetch: "SUCCESSFUL", Canonical: url}
	for name, c := range map[string]struct {
		googles      Inspection
		answer, step string
		want         Agreement
	}{
		"indexed":              {indexed, "yes", "", Agrees},
		"indexed, no snippet":  {indexed, "no", "quote", Agrees},
		"indexed, now noindex": {indexed, "no", "index", Disagrees},
		"unknown to us":        {indexed, "unknown", "served", Uncompared},
		"refused only Google":  {Inspection{Verdict: "FAIL", PageFetch: "ACCESS_FORBIDDEN"}, "limited", "quote", Disagrees},
		"noindex only there":   {Inspection{Verdict: "NEUTRAL", Indexing: "BLOCKED_BY_HTTP_HEADER"}, "yes", "", Disagrees},
		"another canonical":    {Inspection{URL: url, Verdict: "NEUTRAL", Canonical: url + "b"}, "yes", "", Disagrees},
		"listed but blocked":   {Inspection{Verdict: "PASS", RobotsTxt: "DISALLOWED"}, "no", "allowed", Agrees},
		"redirected":           {Inspection{Verdict: "NEUTRAL", Coverage: "Page with redirect"}, "yes", "", Disagrees},
		"not chosen":           {Inspection{Verdict: "NEUTRAL", PageFetch: "SUCCESSFUL"}, "yes", "", NotIndexed},
		"Google's own fault":   {Inspection{Verdict: "NEUTRAL", PageFetch: "INTERNAL_CRAWL_ERROR"}, "yes", "", NotIndexed},
		"no verdict":           {Inspection{Verdict: "VERDICT_UNSPECIFIED"}, "no", "index", Uncompared},
	} {
		if got := Compare(c.googles, c.answer, c.step); got.Agreement != c.want {
			t.Errorf("%s: got %s (%s)", name, got.Agreement, got.Says)
		}
	}
}

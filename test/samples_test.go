package test

import (
	"strings"
	"testing"

	"github.com/crawlsight/crawlsight/internal/app/query"
)

// Three of five templates begin to block a crawler. Each has 12 pages, and the probes stop after 10 blocks.
func TestASamplesCountIsNeverShownAsATotal(t *testing.T) {
	const refused = " 403 | X-For: OAI-SearchBot\nForbidden\n"
	const sections = `-- /robots.txt
-- /news/{1..12}
-- /sport/{1..12}
`
	u := newOperator(t).withProbes()
	s := newSite(t, sections+`-- /live/{1..12}
-- /video/{1..12}
-- /maps/{1..12}`)
	file := u.write("sites.yaml", "sites: [{url: '"+s.URL+"', name: courier}]")
	u.runHistory().add(s, sweptAs("courier"), sampledProbes)
	s.Become(sections + "-- /live/{1..12}" + refused + "-- /video/{1..12}" + refused + "-- /maps/{1..12}" + refused)
	u.run("sweep", file)

	const sample = "10 of the 10 checked, out of 36 pages"
	for _, format := range []string{"text", "markdown", "html", "sarif"} {
		contains(t, u.run("report", "--format", format), sample)
	}
	gate := u.start("report", "--fail-on", "3")
	gate.exitStatus()
	contains(t, gate.stderr.String(), "10 pages of the 10 checked")

	d := u.serve(file, "--no-workers")
	id := decode[query.Sites](t, d.call(call{path: "/api/v1/sites"})).Sites[0].Scored.ID
	cause := decode[query.Overview](t, d.call(call{path: "/api/v1/runs/" + id + "?q=OAI-SearchBot"})).Causes[0]
	if cause.Sample == nil || cause.Sample.Checked != 10 || cause.Sample.Of != 36 {
		t.Errorf("the API gives the sample as %+v", cause.Sample)
	}
	contains(t, d.call(call{path: "/runs/" + id}), sample, "<small>of 10 checked</small>")
	contains(t, d.call(call{path: "/runs/" + id + "/causes/" + cause.ID + "/" + cause.Example.Cause}),
		"10 checked pages",
		"Only 10 of 36 pages were checked",
	)
	alert := decode[query.Alerts](t, d.call(call{path: "/api/v1/alerts"})).Alerts[0]
	contains(t, strings.Join(alert.Details, "\n"), "the sample had 10 of 36 pages")
}

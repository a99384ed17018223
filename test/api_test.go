package test

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"github.com/getkin/kin-openapi/openapi3"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/testenv"
	"github.com/crawlsight/crawlsight/internal/testenv/testlog"
	"github.com/crawlsight/crawlsight/internal/testenv/testsite"
)

// A call is a request to serve, with the expected status. The defaults are GET and 200.
type call struct {
	method, path, body, token string
	header                    map[string]string
	want                      int
}

func (d *daemon) call(c call) string {
	d.t.Helper()
	method := cmp.Or(c.method, "GET")
	address := "http://" + d.address + c.path
	request := must(http.NewRequestWithContext(d.t.Context(), method, address, strings.NewReader(c.body)))
	request.Header.Set("Content-Type", "application/json")
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	for name, value := range c.header {
		request.Header.Set(name, value)
	}
	request.Host = c.header["Host"]
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		d.t.Fatal(err)
	}
	defer response.Body.Close()
	body := string(must(io.ReadAll(response.Body)))
	if response.StatusCode != cmp.Or(c.want, http.StatusOK) {
		d.t.Errorf("%+v: got %d: %s", c, response.StatusCode, body)
	}
	return body
}

func (u *user) serve(args ...string) *daemon {
	return u.daemon(append([]string{"serve"}, args...)...).await("/readyz", http.StatusOK)
}

func TestAPIResponsesMatchTheOpenAPIDocument(t *testing.T) {
	u := newOperator(t).withProbes().withDiscovery()
	s := newSite(t, newsroom+articles)
	file := u.write("sites.yaml", "sites: [{url: '"+s.URL+"', name: courier, watch: 1h}]")
	u.runHistory().addWithPages(s, sweptAs("courier"), sampledProbes, withDiscoveryChecks)
	s.Become(injectedSite + "-- /more/{1..60}")
	u.run("sweep", file)
	log := testlog.Lines(
		"-1h 3 Googlebot /news/1 503",
		"-1h 1 Bingbot /news/1 200 from 198.51.100.1",
		`-1h 1 GPTBot /<script>alert(1)</script> 403`,
	)
	u.withRanges().loadLog(s.URL, log)
	d := u.serve(file).await("/api/v1/articles?name=courier", http.StatusOK)

	source := d.call(call{path: "/api/v1/openapi.json"})
	document := must(openapi3.NewLoader().LoadFromData([]byte(source)))
	if err := document.Validate(t.Context()); err != nil {
		t.Error(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("api.json", must(jsonschema.UnmarshalJSON(strings.NewReader(source)))); err != nil {
		t.Fatal(err)
	}
	latest := decode[query.Sites](t, d.call(call{path: "/api/v1/sites"})).Sites[0].Scored.ID
	run := "/api/v1/runs/" + latest
	cause := decode[query.Overview](t, d.call(call{path: run})).Causes[0]
	changes := decode[diff.Diff](t, d.call(call{path: run + "/changes"}))
	fill := strings.NewReplacer(
		"{run}", latest,
		"{rule}", cause.ID,
		"{cause}", cause.Example.Cause,
		"{key}", changes.Changes[0].Key,
	)
	queries := map[string]string{
		"/site":             "?name=courier",
		"/status":           "?name=courier",
		"/articles":         "?name=courier",
		"/runs/{run}/url":   "?url=/news/1",
		"/runs/{run}/links": "?url=/news/1",
		"/runs/{run}/pages": "?crawler=PerplexityBot",
		"/site/urls":        "?name=courier&engine=chatgpt",
		"/url":              "?url=" + s.URL + "/news/1",

		"/site/causes/{rule}/{cause}": "?name=courier",
	}
	recheck := decode[query.Recheck](t, u.run("recheck", "M2.index.noindex", "--format", "json")).Run.ID
	for path, item := range document.Paths.Map() {
		if item.Get == nil {
			continue
		}
		address := fill.Replace(strings.Replace(path, "{run}/recheck", recheck+"/recheck", 1))
		address += queries[strings.TrimPrefix(path, "/csv")]
		body := d.call(call{path: "/api/v1" + address})
		content := item.Get.Responses.Status(200).Value.Content["application/json"]
		if content != nil && content.Schema != nil {
			schema := content.Schema
			value := must(jsonschema.UnmarshalJSON(strings.NewReader(body)))
			if err := compiler.MustCompile("api.json" + schema.Ref).Validate(value); err != nil {
				t.Errorf("%s: %v", path, err)
			}
			page := d.call(call{path: strings.NewReplacer("/sites", "/", "/status", "/site", "/recheck", "").Replace(address)})
			equal(t, "the page "+path, slices.DeleteFunc(activeContent(page, s.URL), func(found string) bool {
				isInternal := strings.Contains(found, " href=/") || strings.Contains(found, " href=#")
				return isInternal || strings.Contains(found, "href=https://developers.google.com/")
			}))
		}
	}
	equal(t, "an export", []string{d.call(call{path: run + "/export?format=csv"})}, u.run("report", "--format", "csv"))

	// The heat map, its lists and SQL agree.
	heat := decode[query.HeatMap](t, d.call(call{path: run + "/crawlers?class=retrieval&q=news"}))
	row := heat.Crawlers[slices.IndexFunc(heat.Crawlers, func(c query.Crawler) bool { return c.Token == "PerplexityBot" })]
	cell := decode[query.Pages](t, d.call(call{path: run + "/pages?crawler=perplexitybot&access=blocked&section=/news/"}))
	summary := fmt.Sprint(heat.Sections, row.Cells[0].Allowed, row.Cells[0].Blocked, cell.Total, " ", cell.Lines[0].Rule,
		" ", cell.Pages[0].URL, " ", cell.Pages[0].Title)
	equal(t, "the cell", []string{summary},
		"[{/news/ 6}] 5 1 1 Disallow: /news/1* "+s.URL+"/news/1 "+injection)
	first := decode[query.Pages](t, d.call(call{path: run + "/pages"}))
	second := decode[query.Pages](t, d.call(call{path: run + "/pages?after=" + url.QueryEscape(first.Next)}))
	back := decode[query.Pages](t, d.call(call{path: run + "/pages?before=" + url.QueryEscape(second.Previous)}))
	urls := func(pages ...query.Page) (all []string) {
		for _, p := range pages {
			all = append(all, p.URL)
		}
		return all
	}
	equal(t, "every page", urls(append(first.Pages, second.Pages...)...),
		u.sql("SELECT url FROM pages WHERE run_id = '"+latest+"' ORDER BY url")...)
	equal(t, "the page before", append(urls(back.Pages...), back.Previous, second.Next),
		append(urls(first.Pages...), "", "")...)

	for path, want := range map[string]int{
		"/runs/none":                         404,
		"/site?name=none":                    404,
		"/nothing":                           404,
		"/runs/" + latest + "/url?url=/none": 404,
		"/runs/" + latest + "/causes/M1.robots.ok/x": 404,
		"/runs/" + latest + "/changes?from=none":     404,
		"/runs/" + latest + "/pages?crawler=Nobody":  422,
		"/runs/" + latest + "/pages?show=some":       422,
		"/alerts?page=0":                             422,
		"/runs/" + latest + "/pages?q=" + url.QueryEscape(`') OR 1 -- \ $1 {a:String}`) + "&section=%00%FF": 200,
	} {
		d.call(call{path: "/api/v1" + path, want: want})
		if strings.Contains(path, "url=/none") {
			want = http.StatusOK // the page offers to check it
		}
		contains(t, d.call(call{path: path, want: want, header: map[string]string{"Accept": "text/html"}}), "<main")
	}
	contains(t, d.call(call{path: run + "/pages?crawlers=GPTBot", want: 422}), "unknown query parameter")
}

func TestAPIStartsAndCancelsRunsAndRejectsPrivateAddresses(t *testing.T) {
	u := newOperator(t)
	stalled, _ := newStalledSite(t)
	allowed := testsite.New(t, "127.0.0.2", `-- /robots.txt
User-agent: *
Disallow: /p/2
-- /p/{1..3}`)
	private := newSite(t, "")
	file := u.write("sites.yaml", `timeout: 10m
header: ['X-Key: hunter2']
ignore_robots: true
allow_private: [127.0.0.2]
sites: [{url: '`+stalled.URL+"', name: held}]")
	d := u.serve(file)
	start := func(order string, want int) string {
		return d.call(call{method: "POST", path: "/api/v1/runs", body: order, want: want})
	}
	contains(t, start(`{"url": "`+private.URL+`"}`, 422), "is a private address")
	if len(private.Requests("/")) > 0 {
		t.Error("the private site received a request")
	}
	start(`{}`, 422)
	start(`{"site": "other"}`, 404)
	start(`{"url": "`+allowed.URL+`", "allow_private": ["127.0.0.1"]}`, 422)

	id := decode[struct{ ID string }](t, start(`{"url": "`+allowed.URL+`"}`, 202)).ID
	u.awaitSQL("SELECT state, pages, swept FROM runs WHERE run_id = '"+id+"'", "done 4 false")
	isPrivileged := func(r testsite.Request) bool { return r.Header.Get("X-Key") != "" || r.URI == "/p/2" }
	if slices.ContainsFunc(allowed.Requests("/"), isPrivileged) {
		t.Error("a caller's site was treated as the operator's own")
	}

	var clicks sync.WaitGroup
	allowed.Handle("/p/1", func(w http.ResponseWriter, _ *http.Request) {
		testsite.WriteHTML(w, testsite.Article+testsite.Links("/held"))
	})
	allowed.Handle("/held", hang)
	for range 3 {
		clicks.Go(func() { start(`{"url": "`+allowed.URL+`/p/1?again"}`, 202) })
	}
	clicks.Wait()
	equal(t, "runs of a triple click", u.sql("SELECT count() FROM runs WHERE start_url LIKE '%again'"), "1")

	id = decode[struct{ ID string }](t, start(`{"site": "held"}`, 202)).ID
	contains(t, start(`{"site": "held"}`, 202), `"id":"`+id+`","joined":true`)
	testenv.Await(t, "progress", func() bool {
		p := decode[query.Progress](t, d.call(call{path: "/api/v1/runs/" + id + "/progress"}))
		return p.UnderWay && p.Task == "crawling" && p.Done == 10 && p.Waiting == 1
	})
	d.call(call{path: "/api/v1/runs/" + id + "/pages", want: 409})
	d.call(call{method: "POST", path: "/api/v1/runs/" + id + "/cancel", want: 202})
	u.awaitSQL("SELECT state FROM runs WHERE run_id = '"+id+"'", "cancelled")
}

func TestWithoutAuthenticationForeignHostsAndOriginsAreRejected(t *testing.T) {
	d := newOperator(t).serve("--no-workers")
	_, port, _ := strings.Cut(d.address, ":")
	const cancel = "/api/v1/runs/none/cancel"
	for _, c := range []call{
		{path: "/", header: map[string]string{"Host": "localhost:" + port, "Sec-Fetch-Site": "cross-site"}},
		{path: "/", header: map[string]string{"Host": "rebound.example.org:" + port}, want: 403},
		{path: "/metrics", header: map[string]string{"Host": "192.0.2.1"}, want: 403},
		{path: "/api/v1/sites", header: map[string]string{"Origin": "https://example.org"}, want: 403},
		{method: "POST", path: cancel, header: map[string]string{"Origin": "http://" + d.address}, want: 404},
		{method: "POST", path: cancel, header: map[string]string{"Origin": "http://127.0.0.1:1"}, want: 403},
		{method: "POST", path: "/runs", header: map[string]string{"Origin": "null"}, want: 403},
		{method: "POST", path: "/runs", header: map[string]string{"Sec-Fetch-Site": "cross-site"}, want: 403},
	} {
		d.call(c)
	}
}

func TestReadAndStartAreSeparatePermissions(t *testing.T) {
	u := newOperator(t)
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	otherKey := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	issuer := &oidctest.Server{
		PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "k", Algorithm: oidc.ES256}},
		Algorithms: []string{oidc.ES256},
	}
	server := httptest.NewUnstartedServer(issuer)
	issuer.SetIssuer("http://" + server.Listener.Addr().String())
	server.Start()
	t.Cleanup(server.Close)
	claims := func(changes map[string]any) []byte {
		all := map[string]any{
			"iss": server.URL,
			"aud": "crawlsight",
			"sub": "repo:courier/site:ref:main",
			"exp": time.Now().Add(10 * time.Minute).Unix(),
		}
		maps.Copy(all, changes)
		return must(json.Marshal(all))
	}
	workload := func(changes map[string]any) string {
		return oidctest.SignIDToken(key, "k", oidc.ES256, string(claims(changes)))
	}
	encode := base64.RawURLEncoding.EncodeToString
	all := rand.Text()
	reader := rand.Text()
	starter := rand.Text()
	u.env = append(u.env, "CRAWLSIGHT_TOKEN="+all, "CRAWLSIGHT_READ_TOKEN="+reader, "CRAWLSIGHT_START_TOKEN="+starter)
	d := u.serve(
		"--no-workers",
		"--public-url", "https://crawlsight.example.com",
		"--oidc-issuer", server.URL,
		"--oidc-audience", "crawlsight",
		"--oidc-read", "repo:courier/*",
		"--oidc-start", "repo:courier/site:ref:main",
	)

	const mayStart, refused, forbidden = 404, 401, 403 // there is no such run to cancel
	for name, c := range map[string]struct {
		token       string
		read, start int
	}{
		"no token":       {"", refused, refused},
		"wrong token":    {all + "x", refused, refused},
		"full token":     {all, 200, mayStart},
		"read token":     {reader, 200, forbidden},
		"start token":    {starter, forbidden, mayStart},
		"main branch":    {workload(nil), 200, mayStart},
		"other branch":   {workload(map[string]any{"sub": "repo:courier/site:ref:main2"}), 200, forbidden},
		"other owner":    {workload(map[string]any{"sub": "repo:other/repo:courier/site"}), forbidden, forbidden},
		"other audience": {workload(map[string]any{"aud": "other"}), refused, refused},
		"other issuer":   {workload(map[string]any{"iss": server.URL + "/other"}), refused, refused},
		"expired":        {workload(map[string]any{"exp": time.Now().Add(-time.Minute).Unix()}), refused, refused},
		"long-lived":     {workload(map[string]any{"exp": time.Now().AddDate(1, 0, 0).Unix()}), refused, refused},
		"forged":         {oidctest.SignIDToken(otherKey, "k", oidc.ES256, string(claims(nil))), refused, refused},
		"unsigned":       {encode([]byte(`{"alg":"none"}`)) + "." + encode(claims(nil)) + ".", refused, refused},
	} {
		t.Log(name)
		for _, path := range []string{"/api/v1/sites", "/", "/metrics"} {
			d.call(call{path: path, token: c.token, want: c.read})
		}
		for _, path := range []string{"/api/v1/runs/none/cancel", "/runs/none/cancel"} {
			d.call(call{method: "POST", path: path, token: c.token, want: c.start})
		}
	}
	d.call(call{path: "/", token: all, header: map[string]string{"Host": "crawlsight.example.com"}})
	d.call(call{path: "/", token: all, header: map[string]string{"Host": "other.example.com"}, want: 403})
	sameOrigin := map[string]string{"Origin": "https://crawlsight.example.com"}
	d.call(call{method: "POST", path: "/runs/none/cancel", token: all, header: sameOrigin, want: mayStart})
	d.call(call{path: "/static/%2e%2e/api/v1/sites", want: refused})
	server.Close()
	d.call(call{path: "/", token: workload(nil)})
	unknownKey := oidctest.SignIDToken(otherKey, "next", oidc.ES256, string(claims(nil)))
	d.call(call{path: "/", token: unknownKey, want: http.StatusServiceUnavailable})
	if strings.Contains(d.log(), all) {
		t.Error("the log has a token")
	}
}

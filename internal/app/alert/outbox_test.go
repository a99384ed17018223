package alert_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"go.uber.org/zap"

	"github.com/crawlsight/crawlsight/internal/app/alert"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/internal/testenv"
	"github.com/crawlsight/crawlsight/internal/testenv/storedrun"
	"github.com/crawlsight/crawlsight/internal/testenv/testdb"
	"github.com/crawlsight/crawlsight/internal/testenv/testsite"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

func TestMain(m *testing.M) { testdb.Main(m) }

const (
	newsroom  = storedrun.Newsroom
	articles  = storedrun.Articles
	noindex   = storedrun.Noindex
	nosnippet = storedrun.Nosnippet

	healthy  = newsroom + articles
	withTags = newsroom + "~/tag/{1..5}\n-- /more/{1..9}\n"
)

// disallowAll describes a robots.txt that disallows the whole site for some crawlers.
func disallowAll(crawlers ...string) string {
	return storedrun.RobotsTxt("User-agent: "+strings.Join(crawlers, "\nUser-agent: "), "Disallow: /")
}

// challenging describes a site whose articles challenge the user agents that match a pattern.
func challenging(pattern string) string {
	return healthy + "-- /news/{1..6} 403 | Cf-Mitigated: challenge | X-For: " + pattern + "\n"
}

// A run is the site at the time of one audit, and the alerts that the audit raises, as "[kinds] title", sorted.
type run struct {
	site   string
	alerts []string
}

func raises(site string, alerts ...string) run { return run{site, alerts} }

func quiet(site string) run { return run{site: site} }

// Alerts that several cases raise.
const (
	mostlyUnread = "[run_failed] Most of the site could not be read"
	robotsEdited = "[robots_changed] robots.txt changed"
	adminExposed = "[private_exposed] A private URL is served to anyone (1 URL)"
	robotsBlocks = "[citation_bot_blocked robots_changed score_drop] robots.txt now blocks "
	articlesLost = "[eligibility_lost score_drop] 6 pages lost eligibility: "
)

var privateAdmin = []*pb.Declaration{{Pattern: "/admin/", Intent: "private"}}

// Each case starts with a run of the healthy site, which raises nothing.
var regressionCases = map[string]struct {
	probeAgents []string
	policy      []*pb.Declaration
	expect      []*pb.Expectation
	// The defaults are every kind, and 5 points.
	alertOn   []alert.Kind
	scoreDrop float64
	runs      []run
}{
	"robots.txt": {runs: []run{
		raises(healthy+disallowAll("GPTBot"), robotsEdited),
		raises(healthy+disallowAll("GPTBot", "OAI-SearchBot"), robotsBlocks+"OAI-SearchBot on 7 pages"),
		quiet(healthy + disallowAll("GPTBot", "OAI-SearchBot")),
	}},
	"a sitemap that is cut short": {runs: []run{
		raises(healthy+"-- /s.txt\n<urlset><url><loc>~/news/1</loc></url><url><loc>~/ne\n",
			"[sitemap_emptied score_drop] A sitemap is malformed"),
	}},
	"a run that measured nothing hides nothing": {runs: []run{
		raises(healthy+"-- /robots.txt 403\n", "[robots_down run_failed] robots.txt cannot be read"),
		raises(healthy+"-- /robots.txt 500\n", "[robots_down] robots.txt cannot be read"),
		quiet(healthy + "-- /robots.txt 403\n"),
		quiet(healthy + "-- /robots.txt 500\n"),
		raises(healthy+disallowAll("PerplexityBot"), robotsBlocks+"PerplexityBot on 7 pages"),
	}},
	"a bot challenge for everyone": {runs: []run{
		raises(healthy+"-- /news/{1..6} 403 | Cf-Mitigated: challenge\n", mostlyUnread),
		raises(healthy+"-- /news/{1..6}"+nosnippet, articlesLost+"nosnippet forbids quoting the page"),
	}},
	"a bot challenge for some crawlers": {
		probeAgents: []string{"GPTBot", "OAI-SearchBot", "Claude-SearchBot"},
		scoreDrop:   50,
		runs: []run{
			quiet(challenging("GPTBot")),
			raises(challenging("GPTBot|SearchBot"),
				"[citation_bot_walled] The site now turns away the user agent of OAI-SearchBot and Claude-SearchBot"),
		},
	},
	"an old broken link hides no broken template": {runs: []run{
		raises(healthy+"-- /gone 404\n-- /news/{1..6} 403\n"+disallowAll("GPTBot"), robotsEdited, mostlyUnread),
		raises(newsroom+"-- /gone 404\n-- /news/{1..6} 404\n"+disallowAll("GPTBot"),
			articlesLost+"The URL returns 404 or 410"),
	}},
	"a new article repeats no alert": {runs: []run{
		raises(newsroom+"-- /news/{1..6} 500\n", articlesLost+"The URL returns a server error"),
		quiet(newsroom + "~/news/7\n-- /news/{1..7} 502\n"),
		raises(newsroom+"~/news/7\n-- /news/{1..7} 403\n", mostlyUnread),
		quiet(newsroom + "~/news/{7..8}\n-- /news/{1..8} 502\n"),
	}},
	"taking noindex pages out of the sitemap": {scoreDrop: 50, runs: []run{
		quiet(newsroom + "~/news/{7..12}\n" + articles + "-- /news/7\n-- /news/{8..12}" + noindex),
		quiet(newsroom + "~/news/7\n" + articles + "-- /news/7\n-- /news/{8..12}" + noindex),
	}},
	"bad pages that come back into the score": {runs: []run{
		raises(healthy+"-- /news/{1..3}"+noindex,
			"[score_drop] Search access fell from 100.0 to 83.7: The page tells Google not to index it"),
		quiet(healthy + "-- /news/{1..3} 403\n"),
		quiet(healthy + "-- /news/{1..3}" + noindex + "-- /typo 404\n"),
	}},
	"a login, and a template that is blocked": {runs: []run{
		raises(newsroom+"-- /news/{1..6} 302 | Location: /login\n-- /login",
			articlesLost+"Many listed URLs redirect to one page"),
		quiet(healthy + "-- /more/{1..9}"),
		raises(healthy+"-- /more/{1..9}\n-- /news/{1..6} 403", "[run_failed] 6 pages can no longer be read"),
	}},
	"an old fault that is read again does not repeat a newer alert": {scoreDrop: 100, runs: []run{
		raises(withTags+articles+"-- /tag/{1..5}"+nosnippet,
			"[eligibility_lost] 5 pages lost eligibility: nosnippet forbids quoting the page"),
		raises(withTags+"-- /tag/{1..5} 403\n-- /news/{1..6}"+nosnippet,
			"[eligibility_lost] 6 pages lost eligibility: nosnippet forbids quoting the page",
			"[run_failed] 5 pages can no longer be read"),
		quiet(withTags + "-- /tag/{1..5}" + nosnippet + "-- /news/{1..6}" + nosnippet),
	}},
	"a private URL that loses its login": {policy: privateAdmin, runs: []run{
		quiet(healthy + "-- /admin/ 401"),
		raises(healthy+"-- /admin/", adminExposed),
		quiet(healthy + "-- /admin/ 500"),
		quiet(healthy + "-- /admin/"),
		raises(healthy+"-- /admin/\n-- /admin/new\n-- /\n{{article}}<a href=/admin/new>new</a>", adminExposed),
	}},
	"a private URL that accepts any signature": {policy: privateAdmin, runs: []run{
		quiet(healthy + "-- /admin/ 401"),
		raises(healthy+"-- /admin/ 401\n-- /admin/ 200 | X-Signed: .",
			"[private_exposed] A private URL is served to a request with a bad signature (1 URL)"),
		quiet(healthy + "-- /admin/ 401\n-- /admin/ 200 | X-Signed: ."),
	}},
	"a release with the wrong base URL": {runs: []run{
		raises(newsroom+"-- /news/{1..6}\n<link rel=canonical href=https://staging.example.com/news/>{{article}}",
			articlesLost+"The canonical link points to a test site"),
	}},
	"Google News": {scoreDrop: 100, runs: []run{
		raises(newsroom+"-- /news/{1..6}\n<meta name=googlebot-news content=noindex>{{article}}",
			"[eligibility_lost] 6 pages lost eligibility: The page tells Google News not to index it"),
		raises(healthy+disallowAll("Googlebot-News"),
			"[eligibility_lost robots_changed] The whole site lost eligibility: robots.txt blocks Googlebot-News"),
	}},
	"everything disallowed": {runs: []run{
		raises(healthy+disallowAll("*"),
			"[eligibility_lost citation_bot_blocked robots_changed score_drop] "+
				"The whole site lost eligibility: robots.txt blocks Googlebot"),
	}},
	"sitemaps and scores": {runs: []run{
		raises(healthy+"-- /news/{1..3} 404\n",
			"[score_drop] Search access fell from 100.0 to 60.0: The URL returns 404 or 410"),
		raises(healthy+"-- /news/{1..3} 404\n-- /s.txt\n<urlset></urlset>",
			"[sitemap_emptied] The sitemaps listed 7 pages, and now list none"),
	}},
	"an expected finding, and a kind that is turned off": {
		alertOn: []alert.Kind{alert.EligibilityLost},
		expect:  []*pb.Expectation{{Rule: "M14.ai_eligibility.nosnippet", Reason: "paywall"}},
		runs:    []run{quiet(healthy + disallowAll("OAI-SearchBot") + "-- /news/{1..6}" + nosnippet)},
	},
}

func TestEachRegressionRaisesOneAlertOnce(t *testing.T) {
	// The cases share a database. Their sites all stay up to the end, so no two of them have the same address.
	db := testdb.Store(t, testdb.EmptyDatabase(t))
	for name, c := range regressionCases {
		site := testsite.New(t, "127.0.0.1", healthy)
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			hook := newWebhook(t)
			outbox := alert.Outbox{Store: db, Site: name, Log: zap.NewNop()}
			outbox.Home, _ = weburl.Parse(site.URL) // a test server's URL is valid
			outbox.Receivers = []alert.Receiver{hook.receiver}
			outbox.ScoreDrop = cmp.Or(c.scoreDrop, 5)
			outbox.On = alert.Kinds
			if c.alertOn != nil {
				outbox.On = c.alertOn
			}

			for i, r := range append([]run{quiet(healthy)}, c.runs...) {
				settings := testenv.Settings(site.URL + "/")
				settings.SiteName = name
				settings.Policy = c.policy
				settings.Expect = c.expect
				if c.probeAgents != nil {
					settings.UaDiff = pb.Sampling_SAMPLING_SAMPLE
					settings.ProbeAgents = c.probeAgents
				}
				site.Become(r.site)
				runID := storedrun.Audit(t, db, settings).Run.ID
				if err := outbox.Process(t.Context(), runID); err != nil {
					t.Fatal(err)
				}

				var got []string
				for _, a := range hook.take() {
					got = append(got, fmt.Sprint(a.Kinds, " ", a.Title))
					requireStored(t, db, runID, a.ID)
				}
				slices.Sort(got)
				if !slices.Equal(got, r.alerts) {
					t.Errorf("run %d: got %q, want %q", i, got, r.alerts)
				}
			}
		})
	}
}

// requireStored checks that an alert is stored under its run, which is where a sweep finds the alerts that it prints.
func requireStored(t *testing.T, db *store.Store, runID, alertID string) {
	t.Helper()
	rows, err := db.Alerts(t.Context(), store.AlertFilter{RunID: runID, State: alert.Delivered}, 0, 10)
	if err != nil || !slices.ContainsFunc(rows, func(row store.Alert) bool { return row.ID == alertID }) {
		t.Errorf("%s is not stored as delivered (%v)", alertID, err)
	}
}

// A webhook receives alerts, and checks their signatures.
type webhook struct {
	receiver alert.Receiver

	mu       sync.Mutex
	received []alert.Alert
}

func newWebhook(t *testing.T) *webhook {
	const secret = "the operator's secret"
	verifier, err := standardwebhooks.NewWebhookRaw([]byte(secret))
	if err != nil {
		t.Fatal(err)
	}
	hook := &webhook{}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var a alert.Alert
		body, err := io.ReadAll(r.Body)
		if err := cmp.Or(err, verifier.Verify(body, r.Header), json.Unmarshal(body, &a)); err != nil {
			t.Error(err)
		}
		hook.mu.Lock()
		defer hook.mu.Unlock()
		hook.received = append(hook.received, a)
	}))
	t.Cleanup(server.Close)
	if hook.receiver, err = alert.Webhook(server.URL, secret); err != nil {
		t.Fatal(err)
	}
	return hook
}

// take returns the alerts that have arrived since the last call.
func (hook *webhook) take() []alert.Alert {
	hook.mu.Lock()
	defer hook.mu.Unlock()
	received := hook.received
	hook.received = nil
	return received
}

package test

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/testenv/dnsserver"
	"github.com/crawlsight/crawlsight/internal/testenv/testlog"
	"github.com/crawlsight/crawlsight/internal/testenv/testsite"
	"github.com/crawlsight/crawlsight/pkg/bots"
)

// startNginx serves the user's folder www, and logs in the combined format and as JSON. It blocks OAI-SearchBot's
// user agent. It blocks Googlebot's too, except from the addresses in crawlers.conf.
func (u *user) startNginx() (origin string, stop func()) {
	address := fixedAddress(u.t)
	conf := u.write("nginx.conf", `daemon off; master_process off; pid nginx.pid; events {}
http {
	client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
	set_real_ip_from 127.0.0.1;
	include crawlers.conf;
	map $verified_crawler$http_user_agent $refused { ~OAI-SearchBot 1; ~^0.*Googlebot 1; }
	log_format signed escape=json '{"time_iso8601": "$time_iso8601", "remote_addr": "$remote_addr", `+
		`"http_host": "$http_host", "request": "$request", "status": $status,'
		'"http_user_agent": "$http_user_agent", "http_signature": "$http_signature", `+
		`"http_signature_input": "$http_signature_input", "http_signature_agent": "$http_signature_agent"}';
	access_log access.log;
	access_log signed.log signed;
	server { listen `+address+`; root www; default_type text/html; if ($refused) { return 403; } }
}`)
	command := []string{program(u.t, "nginx"), "-e", "stderr", "-p", u.dir, "-c", conf}
	d := u.spawn("nginx", address, command, nil).await("/", http.StatusOK)
	return "http://" + address, func() { d.signal(syscall.SIGQUIT) }
}

// getFrom sends a request with a crawler's user agent, as a load balancer would for a client at that address.
func getFrom(t *testing.T, address, token, url string, header ...string) {
	request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil))
	for pair := range slices.Chunk(append(header, "User-Agent", testlog.UserAgent(token), "X-Real-IP", address), 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
}

func TestNginxsOwnLogGivesTheVerdictsAndTheFindings(t *testing.T) {
	u := newOperator(t).withProbes()
	lists := newSite(t, "-- /google.txt\n"+rangeList("198.51.100.2/32", "2001:db8::/64")+
		"\n-- /searchbot.txt\n"+rangeList("198.51.100.16/30")+
		"\n-- /gptbot.txt\n"+rangeList("198.51.100.32/32"))
	dns := dnsserver.Start(t, dnsserver.Records{
		PTR: map[string][]string{
			"198.51.100.3": {"crawl-3.googlebot.com"},
			"198.51.100.4": {"crawl-4.googlebot.com"},
			"198.51.100.5": {"crawl.evilgooglebot.com"},
		},
		Hosts: map[string][]string{
			"crawl-3.googlebot.com":   {"198.51.100.3"},
			"crawl-4.googlebot.com":   {"198.51.100.99"},
			"crawl.evilgooglebot.com": {"198.51.100.5"},
		},
		ServFail: []string{"198.51.100.6"},
	})
	table := bots.Builtin()
	table.Version, table.Bots = "", nil
	for token, list := range map[string]string{
		"Googlebot":     "/google.txt",
		"OAI-SearchBot": "/searchbot.txt",
		"GPTBot":        "/gptbot.txt",
	} {
		bot, _ := bots.Builtin().Lookup(token)
		bot.Ranges = lists.URL + list
		table.Bots = append(table.Bots, bot)
	}
	u.env = append(u.env,
		"CRAWLSIGHT_BOTS="+u.write("bots.json", string(must(json.Marshal(table)))),
		"CRAWLSIGHT_DNS="+dns.Addr,
		"HOME="+u.dir,
	)
	u.run("allowlist", "Googlebot", "--format", "nginx", "--out", "crawlers.conf")
	u.write("www/index.html", testsite.Article+testsite.Links("/news.html", "/drafts/"))
	u.write("www/news.html", testsite.Article)
	u.write("www/drafts/index.html", testsite.Article)
	u.write("www/robots.txt", "User-agent: GPTBot\nDisallow: /drafts/")
	site, stop := u.startNginx()

	key, _ := u.newKey("bot.key")
	u.write("keys/bot.test.jwks.json", u.run("key", "directory", key))
	before := u.audit(site, "--ua", "Googlebot,OAI-SearchBot", "--sign-key", key, "--sign-agent", signingAgent)
	for _, visit := range []string{
		"2 Googlebot /", "2 Googlebot /news.html", "3 Googlebot /gone", "4 Googlebot /", "5 Googlebot /", "6 Googlebot /",
		"16 OAI-SearchBot /", "17 OAI-SearchBot /", "17 OAI-SearchBot /news.html", "20 OAI-SearchBot /",
		"32 GPTBot /drafts/", "40 Bytespider /", "77 - /news.html",
	} {
		words := strings.Fields(visit)
		getFrom(t, "198.51.100."+words[0], words[1], site+words[2])
	}
	getFrom(t, "198.51.100.50", "GPTBot", site+"/", "X-Forwarded-For", "198.51.100.32")
	stop()

	for range 2 {
		contains(t, u.run("logs", "access.log", "--site", site), "access.log combined", "Googlebot fetched just now")
		rows := u.sql(`SELECT bot, verification, basis, address, path(url), status, count()
			FROM bot_hits
			WHERE basis != 'imitation'
			GROUP BY ALL
			ORDER BY ALL`)
		equal(t, "the hits", rows,
			"Bytespider unverifiable unpublished 198.51.100.0/24 / 200 1",
			"GPTBot spoofed out_of_range 198.51.100.0/24 / 200 1",
			"GPTBot verified range 198.51.100.32 /drafts/ 200 1",
			"Googlebot spoofed denied_by_dns 198.51.100.0/24 / 403 2",
			"Googlebot unverifiable dns_failed 198.51.100.0/24 / 403 1",
			"Googlebot verified range 198.51.100.2 / 200 1",
			"Googlebot verified range 198.51.100.2 /news.html 200 1",
			"Googlebot verified reverse_dns 198.51.100.3 /gone 403 1",
			"OAI-SearchBot spoofed out_of_range 198.51.100.0/24 / 403 1",
			"OAI-SearchBot verified range 198.51.100.16 / 403 1",
			"OAI-SearchBot verified range 198.51.100.17 / 403 1",
			"OAI-SearchBot verified range 198.51.100.17 /news.html 403 1")
	}
	queries := dns.Queries()
	needlessLookup := slices.Contains(queries, "198.51.100.77") || slices.Contains(queries, "198.51.100.2")
	if len(lists.Requests("/")) != 3 || needlessLookup {
		t.Errorf("the lists took %d requests, and the DNS queries were %v", len(lists.Requests("/")), queries)
	}
	rows := u.sql(`SELECT id, status, severity, path(url), splitByChar(' ', observed)[1]
		FROM findings
		WHERE part = 'traffic'
		ORDER BY ALL`)
	equal(t, "the findings", rows,
		"M14.logs.disallowed_fetched warn 3 /drafts/ GPTBot",
		"M14.logs.never_fetched manual_review 0 / No",
		"M14.logs.not_verified needs_api 0 / For",
		"M14.logs.refused fail 4 / OAI-SearchBot",
		"M14.logs.refused fail 4 /news.html OAI-SearchBot",
		"M14.logs.refused manual_review 0 /gone Googlebot",
		"M14.logs.spoofed warn 1 / 4")
	rows = u.sql(`SELECT DISTINCT id, extract(observed, 'The logs [a-z]+ it: the real [^ ]+')
		FROM findings
		WHERE id LIKE 'M14.access.%'
		ORDER BY ALL`)
	equal(t, "the unconfirmed signals", rows,
		"M14.access.ai_bot_challenged The logs confirm it: the real OAI-SearchBot",
		"M14.access.googlebot_blocked_at_edge The logs refute it: the real Googlebot",
	)
	for _, format := range []string{"json", "jsonl", "text"} {
		contains(t, u.run("report", "--format", format),
			"With its own user agent it got the page.",
			"The logs confirm it",
			"The logs refute it",
		)
	}
	equal(t, "the scores", scores(decode[report.Report](t, u.run("report", "--format", "json"))), scores(before)...)

	u.run("logs", "signed.log", "--site", site, "--keys", "keys")
	rows = u.sql(`SELECT DISTINCT bot, verification, basis
		FROM bot_hits
		WHERE signature != '' OR basis = 'imitation'
		ORDER BY ALL`)
	equal(t, "our own requests", rows,
		"Googlebot spoofed imitation", "OAI-SearchBot spoofed imitation", "bot.test verified signature")
	tables := u.sql("SELECT name FROM system.tables WHERE database = currentDatabase() AND engine LIKE '%MergeTree'")
	for _, table := range tables {
		content := u.run("query", "SELECT * FROM "+table, "--format", "tsv")
		if strings.Contains(content, "198.51.100.77") || strings.Contains(content, "Firefox") {
			t.Errorf("%s has the person's visit", table)
		}
	}
}

package test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func rangeList(prefixes ...string) string {
	for i, prefix := range prefixes {
		key := "ipv4Prefix"
		if strings.Contains(prefix, ":") {
			key = "ipv6Prefix"
		}
		prefixes[i] = fmt.Sprintf(`{%q: %q}`, key, prefix)
	}
	return `{"creationTime": "2026-12-01T10:00:00.000000", "prefixes": [` + strings.Join(prefixes, ", ") + `]}`
}

// A rangeServer serves two IP range lists: AlphaBot's, which TwinBot shares, and BetaBot's.
type rangeServer struct {
	requests atomic.Int32
	broken   atomic.Bool
}

// newRangeServer adds the server's crawlers to the user's crawler table, and gives the user a separate cache.
func newRangeServer(u *user) *rangeServer {
	ranges := &rangeServer{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ranges.requests.Add(1)
		list := rangeList("192.0.2.0/24", "192.0.2.0/24", "2001:db8::/64")
		if r.URL.Path == "/beta" && ranges.broken.Load() {
			list = rangeList("203.0.113.0/24", "0.0.0.0/0 1; } injected")
		} else if r.URL.Path == "/beta" {
			list = rangeList("192.0.2.128/25", "198.51.100.7")
		}
		_, _ = io.WriteString(w, list)
	}))
	u.t.Cleanup(server.Close)
	table := u.write("bots.yaml", fmt.Sprintf(`crawlers:
- {token: AlphaBot, class: other, ranges: "%s/alpha"}
- {token: TwinBot, class: other, ranges: "%[1]s/alpha"}
- {token: BetaBot, class: other, ranges: "%[1]s/beta"}`, server.URL))
	u.env = append(u.env,
		"CRAWLSIGHT_BOTS="+table,
		"HOME="+u.dir,
		"XDG_CACHE_HOME="+filepath.Join(u.dir, "Library", "Caches"),
	)
	return ranges
}

// ageRanges backdates the user's cached range lists.
func (u *user) ageRanges(age time.Duration) {
	for _, path := range must(filepath.Glob(filepath.Join(u.dir, "Library/Caches/crawlsight/ranges/*"))) {
		fetched := `"fetched":"` + time.Now().Add(-age).Format(time.RFC3339) + `"`
		older := regexp.MustCompile(`"fetched":"[^"]*"`).ReplaceAllString(string(must(os.ReadFile(path))), fetched)
		u.write(must(filepath.Rel(u.dir, path)), older)
	}
}

func TestAllowlistFormats(t *testing.T) {
	u := newUser(t)
	ranges := newRangeServer(u)
	inFormat := func(args ...string) string {
		command := []string{"allowlist", "alphabot", "--agent", "TwinBot", "--agent", "BetaBot", "--format"}
		return u.run(append(command, args...)...)
	}
	for _, format := range []string{"cidr", "text"} {
		equal(t, format, strings.Fields(inFormat(format)), "192.0.2.0/24", "198.51.100.7/32", "2001:db8::/64")
	}
	const cloudflare = "[map[comment:AlphaBot TwinBot BetaBot ip:192.0.2.0/24] " +
		"map[comment:BetaBot ip:198.51.100.7] map[comment:AlphaBot TwinBot ip:2001:db8::/64]]"
	const aws = "map[Addresses:[2001:db8::/64] IPAddressVersion:IPV6 Name:crawlers-ipv6 Scope:REGIONAL]"
	equal(t, "cloudflare", []string{fmt.Sprint(decode[any](t, inFormat("cloudflare")))}, cloudflare)
	equal(t, "aws", []string{fmt.Sprint(decode[any](t, inFormat("aws", "--family", "6")))}, aws)
	contains(t, fmt.Sprint(decode[[]any](t, inFormat("aws"))),
		"[192.0.2.0/24 198.51.100.7/32] IPAddressVersion:IPV4",
		"IPV6",
	)
	contains(t, inFormat("json"),
		`"created": "2026-12-01T10:00:00Z", "fetched":`,
		`"cidr": "198.51.100.7/32", "crawlers": [ "BetaBot" ]`,
	)
	u.fails(2, "no IPv6 ranges", "allowlist", "BetaBot", "--family", "6")
	if ranges.requests.Load() != 2 {
		t.Errorf("two lists took %d requests", ranges.requests.Load())
	}

	config := u.write("c.yaml", "{format: nginx, agent: [AlphaBot], offline: true}")
	contains(t, u.run("allowlist", "--config", config), "2001:db8::/64 1;")
	overridden := u.run("allowlist", "BetaBot", "--config", config, "--format", "cidr")
	equal(t, "flags override the config file", strings.Fields(overridden), "192.0.2.128/25", "198.51.100.7/32")
	contains(t, u.run("bots", "--config", config), "AlphaBot")
}

func TestNginxAcceptsTheAllowlistGeoBlock(t *testing.T) {
	u := newUser(t)
	nginx := program(t, "nginx")
	ranges := newRangeServer(u)
	u.run("allowlist", "BetaBot")
	u.ageRanges(72 * time.Hour)
	ranges.broken.Store(true)
	block := u.run("allowlist", "AlphaBot", "TwinBot", "BetaBot", "--format", "nginx")
	contains(t, block,
		"/beta, created 2026-12-01, fetched 2",
		"geo $verified_crawler { default 0; 192.0.2.0/24 1;",
		"198.51.100.7/32 1;",
		"2001:db8::/64 1;",
	)
	if strings.Contains(block, "injected") {
		t.Errorf("a server's text is in:\n%s", block)
	}
	u.write("crawlers.conf", block)
	conf := u.write("nginx.conf", `pid nginx.pid; error_log stderr warn; events {}
http { access_log off; client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; `+
		`uwsgi_temp_path tmp; scgi_temp_path tmp; include crawlers.conf; }`)
	output, err := exec.CommandContext(t.Context(), nginx, "-t", "-e", "stderr", "-p", u.dir, "-c", conf).CombinedOutput()
	if err != nil || strings.Contains(string(output), "[warn]") {
		t.Errorf("%v: %s", err, output)
	}
}

func TestAllowlistFailsOnStaleOrInvalidRanges(t *testing.T) {
	u := newUser(t)
	ranges := newRangeServer(u)
	u.fails(3, "BetaBot: --offline forbids a download, and no copy is cached", "allowlist", "BetaBot", "--offline")
	ranges.broken.Store(true)
	u.fails(3, "/beta was refused: entry 2", "allowlist", "AlphaBot", "BetaBot")
	ranges.broken.Store(false)
	u.run("allowlist", "AlphaBot", "BetaBot", "--out", "list.txt")

	ranges.broken.Store(true)
	u.ageRanges(6 * 24 * time.Hour)
	run := u.start("allowlist", "AlphaBot", "BetaBot")
	good := run.output(t)
	contains(t, run.stderr.String(),
		"AlphaBot: 2 ranges, fetched just now",
		"BetaBot: 2 ranges, a copy of 6 days ago, since",
	)
	u.ageRanges(8 * 24 * time.Hour)
	u.fails(3, "only a copy of 8 days ago", "allowlist", "AlphaBot", "BetaBot", "--out", "list.txt")
	equal(t, "the file", []string{string(must(os.ReadFile(filepath.Join(u.dir, "list.txt"))))}, good)
}

func TestAllowlistByClassFailsIfIncomplete(t *testing.T) {
	u := newUser(t)
	u.env = append(u.env, "CRAWLSIGHT_RANGES=lists")
	u.fails(2, "--ranges: cannot read the folder lists", "allowlist")
	tokens := strings.Fields("googlebot Bingbot Applebot OAI-SearchBot Claude-SearchBot PerplexityBot " +
		"DuckAssistBot Amzn-SearchBot MistralAI-Index")
	for i, token := range tokens {
		u.write("lists/"+token+".json", rangeList(fmt.Sprint("192.0.2.", i)))
	}
	run := u.start("allowlist")
	all := run.output(t)
	explicit := u.run("allowlist", "search", "--class", "Retrieval", "--except", "meta-webindexer,YouBot")
	if strings.Count(all, "\n") != 9 || explicit != all {
		t.Errorf("the default is:\n%s", all)
	}
	contains(t, run.stderr.String(),
		"from lists/googlebot.json, created 2026-12-01",
		"Left out, with no published list: Meta-WebIndexer and YouBot",
	)
	u.run("allowlist", "retrieval", "--published-only")
	for message, args := range map[string]string{
		"add --except Meta-WebIndexer,YouBot or --published-only":    "retrieval",
		"--except Meta-ExternalAgent,Bytespider,MistralAI-Training,": "training",
		"Bytespider: its operator publishes no list":                 "Bytespider --published-only",
		"sends no requests":        "Google-Extended",
		"lists has no GPTBot.json": "search GPTBot --published-only",
		`no crawler "Gogglebot"`:   "search --except Gogglebot",
		`no class "Googlebot"`:     "--class Googlebot",
		"both chosen and left out": "Bingbot --except Bingbot",
		"would be empty":           "search --except search",
	} {
		u.fails(2, message, strings.Fields("allowlist "+args)...)
	}

	var many []string
	for i := range 10_001 {
		many = append(many, fmt.Sprintf("10.0.%d.%d", i/256, i%256))
	}
	u.write("lists/Bytespider.json", rangeList(many...))
	u.fails(2, "holds 10,000 ranges, and there are 10,001", "allowlist", "Bytespider", "--format", "aws")
}

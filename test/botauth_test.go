package test

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/gather/webbotauth"
	"github.com/crawlsight/crawlsight/internal/testenv/testsite"
	"github.com/crawlsight/crawlsight/internal/version"
)

const signingAgent = "https://bot.test"

type jwk struct{ Kid, X, D string }

// newKey creates a signing key, and returns its path and content.
func (u *user) newKey(name string) (string, jwk) {
	path := filepath.Join(u.dir, name)
	output := u.run("key", "new", path)
	key := decode[jwk](u.t, string(must(os.ReadFile(path))))
	if !strings.Contains(output, key.Kid) || strings.Contains(output, key.D) || must(os.Stat(path)).Mode() != 0o600 {
		u.t.Errorf("the file has the mode %s, after:\n%s", must(os.Stat(path)).Mode(), output)
	}
	return path, key
}

// directory returns the key directory that serve publishes for a host name, and how many keys have signed it.
func (d *daemon) directory(host string) (body string, proofs int) {
	address := "http://" + d.address + webbotauth.DirectoryPath
	request := must(http.NewRequestWithContext(d.t.Context(), http.MethodGet, address, nil))
	request.Host = host
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		d.t.Fatal(err)
	}
	defer response.Body.Close()
	body = string(must(io.ReadAll(response.Body)))
	sum := sha256.Sum256([]byte(body))
	digest := "sha-256=:" + base64.StdEncoding.EncodeToString(sum[:]) + ":"
	equal(d.t, "the directory's headers",
		[]string{response.Header.Get("Content-Type"), response.Header.Get("Content-Digest")},
		"application/http-message-signatures-directory+json",
		digest,
	)
	if response.Header.Get("Signature") == "" {
		return body, 0
	}
	inputs := strings.Split(response.Header.Get("Signature-Input"), ", ")
	values := strings.Split(response.Header.Get("Signature"), ", ")
	for i, key := range decode[struct{ Keys []jwk }](d.t, body).Keys {
		_, input, _ := strings.Cut(inputs[i], "=")
		contains(d.t, input,
			`("@authority";req "content-digest");created=`,
			";expires=",
			`tag="http-message-signatures-directory"`,
			key.Kid,
		)
		base := fmt.Sprintf("\"@authority\";req: %s\n\"content-digest\": %s\n\"@signature-params\": %s", host, digest, input)
		publicKey := must(base64.RawURLEncoding.DecodeString(key.X))
		signature := must(base64.StdEncoding.DecodeString(strings.Split(values[i], ":")[1]))
		if ed25519.Verify(publicKey, []byte(base), signature) {
			proofs++
		}
	}
	return body, proofs
}

// behindFirewall returns a site that forwards a request to s only if its signature is valid and not replayed.
func behindFirewall(t *testing.T, s *testsite.Site, keys *webbotauth.Directories) *testsite.Site {
	var seen sync.Map
	firewall := newSite(t, "")
	admit := func(w http.ResponseWriter, r *http.Request) {
		result := keys.Verify(r.Context(), webbotauth.Request{
			Method: r.Method,
			URL:    must(weburl.Parse("http://" + r.Host + r.RequestURI)),
			Header: r.Header,
			At:     time.Now(),
		})
		_, replayed := seen.LoadOrStore(r.Header.Get("Signature"), true)
		if replayed || result.Outcome != webbotauth.Verified {
			w.Header().Set("X-Robots-Tag", "noindex")
			http.Error(w, "unsigned", http.StatusForbidden)
			return
		}
		s.ServeHTTP(w, r)
	}
	firewall.Handle("/", admit)
	firewall.Handle("/*", admit)
	return firewall
}

func TestAFirewallAdmitsCrawlsightByTheKeyThatServePublishes(t *testing.T) {
	const token = "0123456789abcdef0123456789abcdef"
	u := newOperator(t).withProbes().withDiscovery()
	keys := &webbotauth.Directories{Offline: true, Dir: t.TempDir(), Cache: t.TempDir()}
	elsewhere := newSite(t, "")
	s := newSite(t, `-- /
{{story}}<a href=/old>old</a>
-- /old 301 | Location: /new
-- /new
-- /flaky 500
-- /admin/
-- /robots.txt
Sitemap: /s.txt
License: `+elsewhere.URL+"/license.xml")
	firewall := behindFirewall(t, s, keys)
	s.Describe("/s.txt", firewall.URL+"/flaky")
	first, firstKey := u.newKey("first.key")
	second, secondKey := u.newKey("second.key")
	config := fmt.Sprintf(`sign_key: %s
sign_agent: %s
allow_private: [127.0.0.1]
discovery: off
sites: [{url: '%s', sign_key: %s, sign_form: dictionary}]`, first, signingAgent, firewall.URL, second)
	d := u.serve("--token", token, "--log-level", "debug", "--no-workers", "--config", u.write("sites.yaml", config))
	worker := u.daemon("service", "all", "--log-level", "debug")

	directory, proofs := d.directory("bot.test")
	if _, forStrangers := d.directory("stranger.test"); proofs != 2 || forStrangers != 0 {
		t.Errorf("%d keys sign for our host, and %d for another", proofs, forStrangers)
	}
	contains(t, directory, decode[struct{ Keys []jwk }](t, u.run("key", "directory", first)).Keys[0].X)
	if err := os.WriteFile(filepath.Join(keys.Dir, "bot.test.jwks.json"), []byte(directory), 0o600); err != nil {
		t.Fatal(err)
	}

	output := u.run("audit", firewall.URL,
		"--no-workers", "--sign-key", first, "--sign-agent", signingAgent, "--policy", "/admin/=private",
		"--ua", "GPTBot", "--format", "jsonl")
	contains(t, output,
		"was signed and the simulated request was not",
		`--sign-key \"$CRAWLSIGHT_SIGN_KEY\" --sign-agent `+signingAgent,
		"private_locked",
	)
	output += u.run("sweep", "--no-workers", "--config", filepath.Join(u.dir, "sites.yaml"))
	output += u.run("report", "--format", "html")
	rows := u.sql("SELECT path(url), status, count() FROM pages WHERE path(url) != '/admin/' GROUP BY ALL ORDER BY 1")
	equal(t, "what both runs got", rows, "/ 200 2", "/flaky 500 2", "/new 200 2", "/old 301 2")

	forms, ownAndOpen := map[string]bool{}, 0
	for _, r := range firewall.Requests("/") {
		own := r.Header.Get("User-Agent") == version.UserAgent()
		agent := r.Header.Get("Signature-Agent")
		forms[agent] = true
		if own && r.URI != "/admin/" {
			ownAndOpen++
		} else if !own && agent+r.Header.Get("Signature") != "" {
			t.Errorf("a request with a simulated user agent was signed: %v", r.Header)
		}
	}
	admittedOwn := len(s.Requests("/")) == ownAndOpen && len(s.Requests("/llms.txt")) > 0
	usedBothForms := forms[`"https://bot.test"`] && forms[`sig1="https://bot.test"`]
	if !admittedOwn || !usedBothForms || len(s.Requests("/admin/")) > 0 {
		t.Errorf("%d of our %d requests were admitted, in the forms %v", len(s.Requests("/")), ownAndOpen, forms)
	}

	order := fmt.Sprintf(`{"url": "%s/strange"}`, elsewhere.URL)
	d.call(call{method: "POST", path: "/api/v1/runs", token: token, body: order, want: http.StatusAccepted})
	received := elsewhere.Requests("/")
	reached := len(elsewhere.Requests("/license.xml")) > 0 && len(elsewhere.Requests("/strange")) > 0
	isSigned := func(r testsite.Request) bool { return r.Header.Get("Signature") != "" }
	if !reached || slices.ContainsFunc(received, isSigned) {
		t.Errorf("another host received %v", received)
	}

	output += directory + d.log() + worker.log()
	tables := u.sql("SELECT name FROM system.tables WHERE database = currentDatabase() AND engine LIKE '%MergeTree'")
	output += u.dumpTables(tables)
	for _, key := range []jwk{firstKey, secondKey} {
		seed := must(base64.RawURLEncoding.DecodeString(key.D))
		encodings := []string{key.D, base64.RawStdEncoding.EncodeToString(seed), fmt.Sprintf("%x", seed), string(seed)}
		for _, encoded := range encodings {
			if strings.Contains(output, encoded) {
				t.Error("a private key was leaked")
			}
		}
	}
}

func TestInvalidSigningOptionsAreRejected(t *testing.T) {
	u := newUser(t)
	s := newSite(t, "")
	path, _ := u.newKey("a.key")
	signed := []string{"check", s.URL, "--sign-key", path, "--sign-agent", signingAgent}
	u.fails(2, "never overwrites", "key", "new", path)
	u.fails(2, "this takes the name of a file", "key", "directory", string(must(os.ReadFile(path))))
	u.fails(2, "needs a --sign-agent", signed[:4]...)
	u.fails(2, "needs --sign-key", "check", s.URL, "--sign-agent", signingAgent)
	u.fails(2, "does not sign a simulated user agent", append(signed, "--user-agent", "Crawlsight, like Googlebot")...)
	u.fails(2, "does not sign a simulated user agent", append(signed, "-H", "user-agent: curl/8")...)
}

func TestABadSignatureThatOpensAPrivateURLIsTheOnlyFinding(t *testing.T) {
	const site = `-- /
-- /m/* 401 | X-Robots-Tag: noindex
-- /m/a 401 | X-Robots-Tag: noindex
-- /m/ 401 | X-Robots-Tag: noindex
`
	u := newOperator(t)
	s := newSite(t, site+"-- /m/ 200 | X-Signed: crawlsight.invalid\n-- /m/a 400 | X-Signed: .")
	policy := []string{"--policy", "/m/=private", "--policy", "/m/a=private"}
	first := u.audit(s.URL, policy...)
	equal(t, "the findings", u.sql("SELECT path(url), id, status FROM findings WHERE match(url, '/m/') ORDER BY url"),
		"/m/ M14.boundary.private_bad_signature fail", "/m/a M14.boundary.private_locked pass")
	contains(t, fmt.Sprint(u.check(s.URL+"/m/", policy...).Findings), "M14.boundary.private_bad_signature")

	history := u.runHistory()
	changes := func(description string) (kinds []diff.Kind) {
		s.Become(description)
		last := history.add(s, declaring("/m/=private", "/m/a=private"))
		for _, c := range u.diff(first.Run.ID, last.Run.ID).Changes {
			if c.ID == "M14.boundary.private_bad_signature" {
				kinds = append(kinds, c.Kind)
			}
		}
		return kinds
	}
	afterError := changes(site + "-- /m/ 500 | X-Signed: .")
	afterFix := changes(site)
	if slices.Contains(afterError, diff.Fixed) || !slices.Contains(afterFix, diff.Fixed) {
		t.Errorf("after a server error the change is %v, and after the fix %v", afterError, afterFix)
	}
}

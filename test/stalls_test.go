package test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/testenv"
	"github.com/crawlsight/crawlsight/internal/testenv/testsite"
)

// stallDatabase puts a proxy in front of the user's database.
// The proxy never responds to a request whose query parameter satisfies hold.
func (u *user) stallDatabase(hold func(query string) bool) {
	dsn := must(url.Parse(u.dsn))
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: dsn.Scheme, Host: dsn.Host})
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if hold(r.URL.Query().Get("query")) {
			_, _ = io.Copy(io.Discard, r.Body) // only then does the server notice that the client has left
			<-r.Context().Done()
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	u.t.Cleanup(server.Close)
	dsn.Host = server.Listener.Addr().String()
	u.env = append(u.env, "CRAWLSIGHT_CLICKHOUSE="+dsn.String())
}

func TestRepeatedCtrlCDuringScoringDoesNotCountAsACrash(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, articles)
	const interruptions = 6
	var scorings atomic.Int32
	u.stallDatabase(func(query string) bool {
		return strings.Contains(query, "INSERT INTO verdicts") && scorings.Add(1) <= interruptions
	})
	for n := range int32(interruptions) {
		p := u.start("audit", s.URL, "--resume")
		testenv.Await(t, "scoring to be under way", func() bool {
			return scorings.Load() > n || strings.Contains(p.stderr.String(), "crawlsight: ")
		})
		_ = p.Process.Signal(syscall.SIGINT) // it may have failed
		p.exitStatus()
		contains(t, p.stderr.String(), "interrupted")
	}
	u.run("audit", s.URL, "--resume")
	equal(t, "runs", u.sql("SELECT state, pages FROM runs"), "done 7")
}

func TestAFrozenDatabaseEndsTheCommandAfterTheRetryTimeout(t *testing.T) {
	u := newOperator(t)
	u.run("migrate") // on a busy machine that can take longer than the patience below
	var frozen atomic.Bool
	u.stallDatabase(func(string) bool { return frozen.Load() })
	s, release := newStalledSite(t)
	u.env = append(u.env, "CRAWLSIGHT_PATIENCE=6s")
	p := u.startStalledAudit(s)
	frozen.Store(true)
	release()
	if status := p.exitStatus(); status != 3 {
		t.Errorf("it exited with %d", status)
	}
	contains(t, p.stderr.String(), "the database has not responded for 6s", "--resume")
	u.fails(3, "the database has not responded for 6s", "audit", s.URL)
}

func TestALongCrawlDelayIsExplainedAndEndsAtTheDeadlineOrCtrlC(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, `-- /robots.txt
User-agent: *
Crawl-delay: 3600`)
	for _, command := range []string{"audit", "check"} {
		u.fails(3, "the deadline passed while waiting out the Crawl-delay of 1h0m0s", command, s.URL, "--deadline", "2s")

		p := u.start(command, s.URL)
		testenv.Await(t, command+" to say why it waits", func() bool {
			return strings.Contains(p.stderr.String(), "waiting between requests")
		})
		_ = p.Process.Signal(syscall.SIGINT) // the status says whether that worked
		if status := p.exitStatus(); status != 3 {
			t.Errorf("%s exited with %d", command, status)
		}
	}
}

func TestCtrlCEndsACommandThatWaitsForItsInput(t *testing.T) {
	u := newOperator(t)
	pipe := filepath.Join(u.dir, "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, command := range []string{"robots pipe", "audit example.test --urls pipe"} {
		p := u.start(strings.Fields(command)...)
		writer := must(os.OpenFile(pipe, os.O_WRONLY, 0)) // this waits until the command is reading
		_ = p.Process.Signal(syscall.SIGINT)              // the status says whether that worked
		if status := p.exitStatus(); status != 3 {
			t.Errorf("%s exited with %d", command, status)
		}
		_ = writer.Close()
	}
}

func TestARulesSmallerIssuesAreCountedTogether(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, "")
	describe := func(pages int) {
		s.Become("-- /\n{{article}}" + fmt.Sprintf("\n<a href=/news/{1..%d}></a>", pages))
		s.Handle("/news/*", func(w http.ResponseWriter, r *http.Request) {
			host := "host" + strings.TrimPrefix(r.URL.Path, "/news/")
			if strings.HasSuffix(host, "0") {
				host = "partner"
			}
			testsite.WriteHTML(w, "<link rel=canonical href=https://"+host+".example.com/>"+
				testsite.Distinct(testsite.Article, r.URL.Path))
		})
	}
	describe(60)
	u.audit(s.URL)
	describe(120)
	r := u.audit(s.URL)

	var causes []report.Cause
	for _, c := range r.Causes() {
		if c.ID == "M2.canonical.other_host" {
			causes = append(causes, c)
		}
	}
	if len(causes) != aggregate.MaxCausesPerRule+1 {
		t.Fatalf("the rule has %d causes", len(causes))
	}
	largest := fmt.Sprint(causes[0].Pages, " ", causes[0].Example.Cause)
	second := fmt.Sprint(causes[1].Pages, " ", causes[1].Example.Evidence.Observed)
	equal(t, "the largest", []string{largest, second},
		"59 "+rules.OtherCauses, "12 The canonical link points to partner.example.com.")
	contains(t, causes[0].Example.Evidence.Observed, "counted together")
	d := u.serve("--no-workers")
	listed := d.call(call{path: "/api/v1/runs/" + r.Run.ID + "/causes/" + causes[0].ID + "/" + rules.OtherCauses})
	if total := decode[query.CausePages](t, listed).Total; total != 59 {
		t.Errorf("the dashboard lists %d pages", total)
	}
	for _, change := range decode[diff.Diff](t, u.run("diff", "--format", "json")).Changes {
		if change.Kind == diff.Changed || change.Kind == diff.Fixed {
			t.Errorf("a cause that moved past the limit is %s", change.Kind)
		}
	}
}

package test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/crawlsight/crawlsight/internal/testenv/testdb"
	"github.com/crawlsight/crawlsight/internal/testenv/testlog"
)

func TestAUserWithReadonly1CanReadEverything(t *testing.T) {
	u := newOperator(t).withRanges()
	s := newSite(t, newsroom+articles)
	u.runHistory().addWithPages(s)
	u.loadLog(s.URL, testlog.Lines("-1h 3 Googlebot /news/1 403"))
	s.Become(newsroom + "-- /news/{1..6}" + noindex)
	u.audit(s.URL)
	readOnly := testdb.ReadOnly(t, u.dsn)
	for _, command := range []string{
		"runs", "status", "diff", "diff --format csv", "report --format html", "report --format sarif", "fix sitemap",
	} {
		args := strings.Fields(command)
		if want, got := u.run(args...), u.run(append(args, "--clickhouse", readOnly)...); got != want {
			t.Errorf("%s printed:\n%s\nwant:\n%s", command, got, want)
		}
	}
	u.fails(3, "Not enough privileges", "audit", s.URL, "--clickhouse", readOnly, "--patience", "0s")

	u.run("query", "--clickhouse", readOnly, "--format", "parquet", "--out", "runs.parquet", "SELECT * FROM runs")
	native := strings.Replace(testdb.DSN(t, "clickhouse"), "/crawlsight_test_", "/?", 1)
	native, _, _ = strings.Cut(native, "?")
	for _, dsn := range []string{readOnly, testdb.ReadOnly(t, native) + must(url.Parse(u.dsn)).Path[1:]} {
		db := testdb.Store(t, dsn)
		equal(t, "readonly", []string{testdb.SQL(t, db, "SELECT getSetting('readonly')")}, "1")
		for _, view := range u.sql("SELECT name FROM system.tables WHERE database = currentDatabase() AND engine = 'View'") {
			const count = "SELECT count() FROM "
			equal(t, view, []string{testdb.SQL(t, db, count+view)}, u.sql(count+view)...)
		}
	}
}

// behindProxy puts a proxy in front of the user's database. Its handler gets each query, and forwards one.
func (u *user) behindProxy(handle func(r *http.Request, query []byte, forward func([]byte))) {
	target := must(url.Parse(u.dsn))
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: target.Host})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		handle(r, body, func(query []byte) {
			r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(query)), int64(len(query))
			proxy.ServeHTTP(w, r)
		})
	}))
	u.t.Cleanup(server.Close)
	u.env = append(u.env, "CRAWLSIGHT_CLICKHOUSE="+strings.Replace(u.dsn, target.Host, server.Listener.Addr().String(), 1))
}

func TestALoadBalancerOverSeveralServersIsRefusedBeforeAnythingIsCreated(t *testing.T) {
	u := newUser(t)
	u.dsn = testdb.DSN(t, "http")
	var requests atomic.Int32
	u.behindProxy(func(_ *http.Request, query []byte, forward func([]byte)) {
		if bytes.HasPrefix(query, []byte("CREATE")) {
			t.Errorf("one of the servers got %s", query)
		}
		forward(bytes.ReplaceAll(query, []byte("hostName()"), fmt.Appendf(nil, "'ch-%d'", requests.Add(1)%2)))
	})
	u.fails(3, "several servers, on ch-0 and ch-1; every read must see the last write", "migrate")
}

// laggingReplica acknowledges each insert at once, and applies it only for a read that asks for consistency.
func (u *user) laggingReplica(canCatchUp bool) {
	database := must(url.Parse(u.dsn)).Host
	var mu sync.Mutex
	var held []*http.Request
	u.behindProxy(func(r *http.Request, query []byte, forward func([]byte)) {
		mu.Lock()
		if strings.HasPrefix(r.URL.Query().Get("query"), "INSERT") {
			defer mu.Unlock()
			address := "http://" + database + r.RequestURI
			insert := must(http.NewRequestWithContext(u.t.Context(), r.Method, address, bytes.NewReader(query)))
			insert.Header, held = r.Header, append(held, insert)
			return
		}
		for canCatchUp && r.URL.Query().Get("select_sequential_consistency") == "1" && len(held) > 0 {
			response, err := http.DefaultClient.Do(held[0])
			if err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusOK {
				u.t.Errorf("an insert got %v, %v", response, err)
			}
			held = held[1:]
		}
		mu.Unlock()
		forward(query)
	})
}

func TestALaggingReplicaIsAskedToCatchUpAndIsRefusedIfItCannot(t *testing.T) {
	u := newOperator(t)
	s := newSite(t, newsroom+articles)
	u.store()
	u.laggingReplica(false)
	u.fails(3, "a row that was just inserted is not there", "audit", s.URL)
	u.fails(3, "a row that was just inserted is not there", "migrate")
	u.laggingReplica(true)
	if r := u.audit(s.URL); r.Run.Pages != 7 || r.Status.Checked != 7 {
		t.Errorf("the run is %+v", r.Run)
	}
}

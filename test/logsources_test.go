package test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/crawlsight/crawlsight/internal/app/alert"
	"github.com/crawlsight/crawlsight/internal/app/sweep"
	"github.com/crawlsight/crawlsight/internal/testenv"
	"github.com/crawlsight/crawlsight/internal/testenv/testlog"
)

// hourly returns an entry of testlog.Lines for each hour from one offset until before another.
func hourly(from, until int, request string) (entries []string) {
	for hour := from; hour < until; hour++ {
		entries = append(entries, fmt.Sprintf("%dh %s", hour, request))
	}
	return entries
}

func TestASweepLoadsAFoldersNewLogsAndAlertsOnceOnEachCrawler(t *testing.T) {
	robots := robotsTxt("User-agent: *", "Disallow: /drafts/", "User-agent: PerplexityBot", "Disallow: /")
	u, s := newOperator(t).withRanges(), newSite(t, newsroom+articles+robots)
	box := newInbox(t, true)
	file := u.sitesFile(s, box, "logs: logs\npublic_url: https://crawlsight.example.com")
	write := func(name string, entries ...[]string) {
		u.write("logs/"+name, testlog.Lines(slices.Concat(entries...)...))
	}
	night := func() (sweep.Result, []string) {
		result := decode[[]sweep.Result](t, u.run("sweep", file, "--format", "json"))[0]
		var titles []string
		for _, a := range result.Alerts {
			titles = append(titles, a.Title)
		}
		return result, titles
	}
	write("access.log",
		hourly(-240, -40, "2 Googlebot /news/1 200"), hourly(-240, -40, "1 Bingbot /news/1 200"),
		hourly(-240, -40, "1 OAI-SearchBot /news/1 200"), hourly(-240, -40, "1 GPTBot /news/1 200"),
		hourly(-240, -40, "1 PerplexityBot /robots.txt 200"))
	u.write("logs/error.log", "2026/12/01 10:00:00 [error] 7#7: upstream timed out\n")
	result, titles := night()
	contains(t, fmt.Sprint(result.Logs), "{1 1200 0 1200 [logs/error.log ")
	equal(t, "the first night's alerts", titles)

	// Bingbot is refused only where robots.txt disallows it. GPTBot need not come daily, nor PerplexityBot at all.
	if err := os.Rename(filepath.Join(u.dir, "logs/access.log"), filepath.Join(u.dir, "logs/access.log.1")); err != nil {
		t.Fatal(err)
	}
	write("access.log", hourly(-40, -12, "2 Googlebot /news/1 200"), hourly(-12, -4, "2 Googlebot /news/2 403"),
		hourly(-40, -4, "1 Bingbot /news/1 200"), hourly(-12, -4, "5 Bingbot /drafts/1 403"))
	result, titles = night()
	equal(t, "the second night's files", []string{fmt.Sprint(*result.Logs)}, "{1 148 0 148 [] []}")
	slices.Sort(titles)
	equal(t, "its alerts", titles, "The logs show no more requests from OAI-SearchBot",
		"The logs show that the site has started to refuse Googlebot")
	bodies, _ := box.take()
	contains(t, strings.Join(bodies, " "), `"kind":"crawler_stopped"`,
		"16 of Googlebot's 16 verified requests have failed",
		s.URL+"/news/2", "https://crawlsight.example.com/runs/"+result.Run.ID+"/traffic")

	// The server loads the next file by itself, and has nothing new to say of the first two crawlers.
	d := u.serve(u.sitesFile(s, box, "logs: [logs/access.log*, logs/edge]\nlogs_every: 1s"), "--no-workers")
	write("edge/today.log", hourly(-4, 0, "2 Googlebot /news/2 403"), hourly(-4, 0, "9 Bingbot /news/3 429"))
	bodies = nil
	testenv.Await(t, "an alert", func() bool {
		bodies, _ = box.take()
		return bodies != nil
	})
	equal(t, "the crawlers", decode[alert.Alert](t, bodies[0]).Logs.Crawlers, "Bingbot")
	equal(t, "the alerts", u.sql("SELECT count() FROM alerts"), "3")
	contains(t, d.call(call{path: "/"}), "3 open alerts")
}

func TestALateServersCrawlerHasNotStopped(t *testing.T) {
	u, s := newOperator(t).withRanges(), newSite(t, newsroom+articles)
	file := u.sitesFile(s, newInbox(t, true), "logs: logs")
	alertsAfter := func(name string, entries []string) (titles []string) {
		u.write("logs/"+name, testlog.Lines(entries...))
		for _, a := range decode[[]sweep.Result](t, u.run("sweep", file, "--format", "json"))[0].Alerts {
			titles = append(titles, a.Title)
		}
		return titles
	}
	u.write("logs/web1/access.log", testlog.Lines(hourly(-240, 0, "1 Googlebot /news/1 200")...))
	equal(t, "the alerts while its logs are late",
		alertsAfter("web2/access.log-20261201", hourly(-240, -50, "1 Bingbot /news/1 200")))
	equal(t, "the alerts once they have come",
		alertsAfter("web2/access.log-20261202", hourly(-50, 0, "1 Googlebot /news/2 200")),
		"The logs show no more requests from Bingbot")
}

// s3Server starts SeaweedFS, and returns its addresses for S3 and for plain uploads, and the variables with its keys.
func (u *user) s3Server() (endpoint, filer string, env []string) {
	port := func() string { return strings.Split(fixedAddress(u.t), ":")[1] }
	address, filerPort := fixedAddress(u.t), port()
	args := []string{
		program(u.t, "weed"), "server", "-ip=127.0.0.1", "-dir=.", "-s3", "-s3.port=" + strings.Split(address, ":")[1],
		"-s3.port.iceberg=0", "-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock", "-master.telemetry=false",
		"-master.peers=none", "-master.volumeSizeLimitMB=16",
		"-volume.max=20", "-volume.minFreeSpace=1MiB", "-filer.port=" + filerPort,
	}
	for _, flag := range strings.Fields("s3.port.grpc master.port master.port.grpc volume.port volume.port.grpc " +
		"filer.port.grpc") {
		args = append(args, "-"+flag+"="+port())
	}
	env = []string{"AWS_ACCESS_KEY_ID=reader", "AWS_SECRET_ACCESS_KEY=hunter2", "AWS_EC2_METADATA_DISABLED=true"}
	u.spawn("seaweedfs", address, args, env).await("/healthz", http.StatusOK)
	return "http://" + address, "http://127.0.0.1:" + filerPort, env
}

func TestASweepLoadsWhatIsNewInABucket(t *testing.T) {
	u, s := newOperator(t).withRanges(), newSite(t, "-- /")
	endpoint, filer, env := u.s3Server()
	u.env = append(u.env, env...)
	put := func(key, content string) {
		testenv.Await(t, "the upload of "+key, func() bool {
			address := filer + (&url.URL{Path: "/buckets/cdn/" + key}).EscapedPath()
			request := must(http.NewRequestWithContext(t.Context(), http.MethodPut, address, strings.NewReader(content)))
			response, err := http.DefaultClient.Do(request)
			return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusCreated
		})
	}
	put("www/2026/a b+ü.log.gz", gzipped(testlog.Lines("-3h 2 Googlebot /a 200")))
	put("www/b.log", testlog.Lines("-2h 1 Bingbot /b 200"))
	put("shop/c.log", testlog.Lines("-2h 1 Bingbot /shop 200"))
	file := u.write("sites.yaml", fmt.Sprintf("sites: [{url: '%s', logs: 's3://cdn/www/?endpoint=%s'}]", s.URL, endpoint))
	files := func() int { return decode[[]sweep.Result](t, u.run("sweep", file, "--format", "json"))[0].Logs.Files }
	first := files()
	put("www/0-late.log", testlog.Lines("-4h 1 Bingbot /late 200"))
	equal(t, "the files of two nights", []string{fmt.Sprint(first, files())}, "2 1")
	equal(t, "the requests", u.sql("SELECT path(url), count() FROM bot_hits GROUP BY ALL ORDER BY ALL"),
		"/a 2", "/b 1", "/late 1")

	u.env = append(u.env, "AWS_SECRET_ACCESS_KEY=hunter2-but-wrong")
	p := u.start("sweep", file)
	if p.exitStatus() != 3 || strings.Contains(p.stderr.String(), "hunter2") {
		t.Errorf("with a wrong key, the sweep said: %s", &p.stderr)
	}
	contains(t, p.stderr.String()+p.stdout.String(), "cannot list s3://cdn/www/", "SignatureDoesNotMatch", " done")
}

// The server has only the two calls that a load makes, in the shapes that each vendor documents.
func TestLogsInGoogleCloudStorageAndAzure(t *testing.T) {
	u := newOperator(t).withRanges()
	log := testlog.Lines("-1h 300 Googlebot /a 200", "-1h 1 Googlebot /last 200")
	var isBroken atomic.Bool
	isBroken.Store(true)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		modified := testlog.At("0s")
		switch {
		case r.URL.Query().Get("comp") == "list" && r.URL.Query().Get("prefix") == "www/":
			w.Header().Set("Content-Type", "application/xml")
			fmt.Fprintf(w, `<EnumerationResults><Blobs><Blob><Name>www/a.log</Name><Properties><Last-Modified>%s`+
				`</Last-Modified><Content-Length>%d</Content-Length></Properties></Blob></Blobs><NextMarker/></EnumerationResults>`,
				modified.Format(http.TimeFormat), len(log))
		case r.URL.Query().Get("prefix") == "www/":
			object := map[string]any{"name": "www/a.log", "size": fmt.Sprint(len(log)), "updated": modified}
			_ = json.NewEncoder(w).Encode(map[string]any{"items": []any{object}})
		case !strings.HasSuffix(r.URL.Path, "www/a.log") || isBroken.Load() && r.Header.Get("Range") != "":
			http.Error(w, "no", http.StatusForbidden)
		default:
			w.Header().Set("Content-Length", fmt.Sprint(len(log)))
			w.Header().Set("Content-Type", "text/plain")
			w.Header().Set("Last-Modified", modified.Format(http.TimeFormat))
			if isBroken.Load() {
				fmt.Fprint(w, log[:len(log)/2])
			} else {
				fmt.Fprint(w, log)
			}
		}
	}))
	t.Cleanup(server.Close)
	host := server.Listener.Addr().String()
	u.env = append(u.env,
		"STORAGE_EMULATOR_HOST="+host, "AZURE_STORAGE_ACCOUNT=news", "AZURE_STORAGE_SAS_TOKEN=sig=hunter2")
	azure := "/?protocol=http&localemu=true&domain=" + host
	d := u.serve("--no-workers", u.write("sites.yaml", `logs_every: 1s
sites:
  - {url: gs.test, logs: "gs://cdn/www/"}
  - {url: azure.test, logs: "azblob://cdn/www`+azure+`"}
  - {url: denied.test, logs: "azblob://cdn/other`+azure+`"}`))
	for _, failure := range []string{"cannot read gs://cdn/www/a.log", "cannot read azblob://", "cannot list azblob://"} {
		testenv.Await(t, failure, func() bool { return strings.Contains(d.log(), failure) })
	}
	isBroken.Store(false)
	u.awaitSQL("SELECT count(), sum(hits), (SELECT count() FROM bot_hits) FROM log_loads", "2 602 602")
	if strings.Contains(d.log(), "hunter2") {
		t.Errorf("the log has the signature: %s", d.log())
	}
}

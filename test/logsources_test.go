package test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"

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
	contains(t, strings.Join(bodies, " "), `"kind":"crawler_stopped"`, "16 of Googlebot's 16 verified requests have failed",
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

// s3Server starts SeaweedFS, and returns its address and the variables that hold the keys to it.
func (u *user) s3Server() (endpoint string, env []string) {
	port := func() string { return strings.Split(fixedAddress(u.t), ":")[1] }
	address := fixedAddress(u.t)
	args := []string{
		program(u.t, "weed"), "server", "-ip=127.0.0.1", "-dir=.", "-s3", "-s3.port=" + strings.Split(address, ":")[1],
		"-s3.port.iceberg=0", "-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock", "-master.telemetry=false",
		"-master.peers=none", "-master.volumeSizeLimitMB=16",
		"-volume.max=20", "-volume.minFreeSpace=1MiB",
	}
	for _, flag := range strings.Fields("s3.port.grpc master.port master.port.grpc volume.port volume.port.grpc " +
		"filer.port filer.port.grpc") {
		args = append(args, "-"+flag+"="+port())
	}
	env = []string{"AWS_ACCESS_KEY_ID=reader", "AWS_SECRET_ACCESS_KEY=hunter2", "AWS_EC2_METADATA_DISABLED=true"}
	u.spawn("seaweedfs", address, args, env).await("/healthz", http.StatusOK)
	return "http://" + address, env
}

func TestASweepLoadsWhatIsNewInABucket(t *testing.T) {
	u, s := newOperator(t).withRanges(), newSite(t, "-- /")
	endpoint, env := u.s3Server()
	u.env = append(u.env, env...)
	client := s3.New(s3.Options{
		BaseEndpoint: &endpoint, Region: "us-east-1", UsePathStyle: true,
		Credentials: credentials.NewStaticCredentialsProvider("reader", "hunter2", ""),
	})
	testenv.Await(t, "the bucket", func() bool {
		_, err := client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: new("cdn")})
		return err == nil
	})
	put := func(key, content string) {
		object := &s3.PutObjectInput{Bucket: new("cdn"), Key: &key, Body: strings.NewReader(content)}
		must(client.PutObject(t.Context(), object))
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

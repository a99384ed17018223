//go:build bench && linux

package bench

import (
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/crawlsight/crawlsight/internal/testenv"
)

// nginxAddress is free, since the benchmarks have their own network namespace.
const nginxAddress = "127.0.0.1:8080"

const spiderScript = `new (require("@spider-rs/spider-rs").Website)(process.argv[1])` +
	`.withSubdomains(false).withTld(false).build().crawl()`

// BenchmarkField compares a full audit with programs that only crawl, on a folder of pages behind nginx.
func BenchmarkField(b *testing.B) {
	if *siteDir == "" || *spiderDir == "" {
		b.Skip("`make bench-field` installs the site and the rivals")
	}
	var urls []string
	check(fs.WalkDir(os.DirFS(*siteDir), ".", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".html") {
			urls = append(urls, "http://"+nginxAddress+"/"+path)
		}
		return err
	}))
	start := "http://" + nginxAddress + "/index.html"
	contest(b, len(urls), startNginx(b, *siteDir), append([]contestant{
		baseline(b, urls),
		{"spider-rs", []string{"node", "-e", spiderScript, start}},
		{"wget", []string{"sh", "-c", `wget -r -l inf -q "$0" || [ $? = 8 ]`, start}}, // 8 is for a broken link
		{"colly", []string{program("rival"), "colly", start}},
	}, audits(start, fastCrawlFlags...)...)...)
}

// startNginx returns a function that counts the distinct HTML pages in the access log, and empties it.
func startNginx(b *testing.B, root string) (served func() int) {
	dir := b.TempDir()
	check(os.WriteFile(filepath.Join(dir, "nginx.conf"), fmt.Appendf(nil, `daemon off; master_process off; pid nginx.pid;
events { worker_connections 8192; }
http {
	client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
	types { text/html html; text/css css; text/javascript js; image/svg+xml svg; image/png png; image/gif gif; }
	map $request_method$status$sent_http_content_type $is_page { ~^GET200text/html 1; }
	log_format page $uri;
	access_log pages.log page if=$is_page;
	log_not_found off; sendfile on;
	server { listen %s; root %q; }
}`, nginxAddress, root), 0o600))
	path, err := exec.LookPath("nginx")
	if err != nil {
		path = "/usr/sbin/nginx"
	}
	nginx := exec.CommandContext(b.Context(), path, "-e", "stderr", "-p", dir, "-c", "nginx.conf")
	nginx.Stderr = os.Stderr
	check(nginx.Start())
	b.Cleanup(func() { _ = nginx.Wait() })
	testenv.Await(b, "nginx", func() bool {
		conn, err := (&net.Dialer{}).DialContext(b.Context(), "tcp", nginxAddress)
		return err == nil && conn.Close() == nil
	})
	return func() int {
		log := filepath.Join(dir, "pages.log")
		pages := slices.Sorted(strings.Lines(string(must(os.ReadFile(log)))))
		check(os.Truncate(log, 0))
		return len(slices.Compact(pages))
	}
}

package accesslog

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
)

const (
	browser = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) " +
		"Chrome/131.0.0.0 Safari/537.36"
	cloudFrontHeader = "#Version: 1.0\n#Fields: date time x-edge-location c-ip cs-uri-stem sc-status cs(User-Agent)\n"
)

// samples are one visit, as each format logs it.
var samples = map[string]string{
	"combined": `203.0.113.7 - - [05/Mar/2025:12:00:01 +0200] "GET /shoes?size=9 HTTP/1.1" 200 5120 ` +
		`"https://example.com/" "` + browser + `" "198.51.100.24" host="example.com"`,
	"json": `{"time_iso8601":"2025-03-05T12:00:01+02:00","remote_addr":"203.0.113.7","host":"example.com",` +
		`"request":"GET /shoes?size=9 HTTP/1.1","status":"200","body_bytes_sent":"5120",` +
		`"http_referer":"https://example.com/",` +
		`"http_user_agent":"` + browser + `","http_x_forwarded_for":"198.51.100.24","request_time":0.004}`,
	"cloudflare": `{"ClientIP":"203.0.113.7","ClientRequestHost":"example.com","ClientRequestMethod":"GET",` +
		`"ClientRequestSource":"eyeball","ClientRequestURI":"/shoes?size=9","ClientRequestUserAgent":"` + browser + `",` +
		`"EdgeEndTimestamp":1741168801004000000,"EdgeResponseBytes":5120,"EdgeResponseStatus":200,` +
		`"EdgeStartTimestamp":1741168801000000000,"RayID":"91b7c0de5f3a1234",` +
		`"RequestHeaders":{"x-forwarded-for":"198.51.100.24"}}`,
	"caddy": `{"level":"info","ts":1741168801.0,"logger":"http.log.access.log0","msg":"handled request",` +
		`"request":{"remote_ip":"203.0.113.7","remote_port":"50312","client_ip":"198.51.100.24",` +
		`"proto":"HTTP/2.0","method":"GET",` +
		`"host":"example.com","uri":"/shoes?size=9","headers":{"Accept":["*/*"],"User-Agent":["` + browser + `"],` +
		`"X-Forwarded-For":["198.51.100.24"]},` +
		`"tls":{"resumed":false,"version":772,"proto":"h2","server_name":"example.com"}},` +
		`"bytes_read":0,"user_id":"","duration":0.004,"size":5120,"status":200,` +
		`"resp_headers":{"Server":["Caddy"],"Content-Type":["text/html"]}}`,
	"cloudfront": tabs("2025-03-05 10:00:01 FRA56-P1 5120 203.0.113.7 GET d1.cloudfront.net /shoes 200 " +
		"https://example.com/ " +
		strings.ReplaceAll(browser, " ", "%20") + " size=9 - Hit k3Jx9w== example.com https 120 0.004 198.51.100.24 " +
		"TLSv1.3 TLS_AES_128_GCM_SHA256 Hit HTTP/2.0 - - 50312 0.004 Hit text/html 5120 - -"),
}

const visit = "2025-03-05T10:00:01Z|203.0.113.7|198.51.100.24|GET|example.com|/shoes?size=9|200|5120|" + browser

func tabs(s string) string { return strings.ReplaceAll(s, " ", "\t") }

func show(e *Entry) string {
	return fmt.Sprintf("%s|%s|%s|%s|%s|%s|%d|%d|%s",
		e.Time.Format(time.RFC3339Nano), e.Peer, e.Forwarded, e.Method, e.Host, e.Target, e.Status, e.Bytes, e.UserAgent)
}

func open(t testing.TB, source io.Reader, pairs ...string) *Reader {
	t.Helper()
	fields, err := ParseFields(pairs)
	if err != nil {
		t.Fatal(err)
	}
	r, err := Open(source, Options{Fields: fields})
	if err != nil {
		t.Fatalf("the log %v", err)
	}
	t.Cleanup(r.Close)
	return r
}

func drain(r *Reader) (entries []string, err error) {
	for {
		e, err := r.Next()
		if errors.Is(err, io.EOF) {
			return entries, nil
		}
		if err != nil {
			return entries, err
		}
		entries = append(entries, show(e))
	}
}

func expect(t *testing.T, r *Reader, wantBad uint64, want ...string) {
	t.Helper()
	got, err := drain(r)
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("error %v; entries (-want +got):\n%s", err, diff)
	}
	if bad, lines := r.Bad(); bad != wantBad {
		t.Errorf("%d bad lines, want %d: %+v", bad, wantBad, lines)
	}
}

func gzipped(s string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, s)
	_ = w.Close()
	return out.String()
}

func zstandard(s string) string {
	w, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	defer w.Close()
	return string(w.EncodeAll([]byte(s), nil))
}

func utf16(s string, order unicode.Endianness, bom unicode.BOMPolicy) string {
	encoded, _ := unicode.UTF16(order, bom).NewEncoder().String(s)
	return encoded
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for format, sample := range samples {
		one, crlf := sample+"\n", sample+"\r\n"
		for name, c := range map[string]struct {
			log string
			bad uint64
		}{
			"clean":               {one + one, 0},
			"no final newline":    {one + sample, 0},
			"CRLF":                {crlf + crlf + "\x1a", 0},
			"CR":                  {sample + "\r" + sample + "\r", 0},
			"blanks and comments": {"\n# March\n" + one + " \n  " + one, 0},
			"BOMs after cat":      {"\uFEFF" + one + "\uFEFF" + one, 0},
			"UTF-16":              {utf16(crlf+crlf, unicode.LittleEndian, unicode.UseBOM), 0},
			"UTF-16BE":            {utf16(crlf+crlf, unicode.BigEndian, unicode.UseBOM), 0},
			"copytruncate":        {strings.Repeat("\x00", 3*maxLineBytes) + one + one, 0},
			"gzip members":        {gzipped(one) + gzipped(one), 0},
			"gzip twice":          {gzipped(gzipped(one + one)), 0},
			"zstd frames":         {zstandard(one) + zstandard(one), 0},
			"tail -c":             {one[len(one)/3:] + one + one, 1},
			"junk first":          {"nohup: ignoring input\n" + `{"event":` + "\n" + one + one, 2},
			"too long":            {one + strings.Repeat(sample, 2000) + "\n" + one, 1},
			"run together":        {one + sample[:len(sample)/2] + one + one, 1},
		} {
			t.Run(format+"/"+name, func(t *testing.T) {
				sources := []io.Reader{strings.NewReader(c.log)}
				if len(c.log) < maxLineBytes || !testing.Short() {
					sources = append(sources, iotest.OneByteReader(strings.NewReader(c.log)))
				}
				for _, source := range sources {
					r := open(t, source)
					expect(t, r, c.bad, visitIn(format), visitIn(format))
					if r.Format() != format || r.Lines() != 2+c.bad {
						t.Errorf("got %d lines of %s", r.Lines(), r.Format())
					}
				}
			})
		}
	}
}

func TestCutLastLineIsNeverMisread(t *testing.T) {
	for format, sample := range samples {
		for end := 1; end < len(sample); end++ {
			entries, _ := drain(open(t, strings.NewReader(sample+"\n"+sample[:end])))
			if len(entries) > 1 && entries[1] != visitIn(format) {
				t.Errorf("%s cut to %q reads as %s", format, sample[:end], entries[1])
			}
		}
	}
}

func TestDamagedStream(t *testing.T) {
	const lines = 5000
	var log strings.Builder
	for i := range lines {
		fmt.Fprintf(&log, "%s id=%d\n", samples["combined"], i*i)
	}
	gz, zst := gzipped(log.String()), zstandard(log.String())
	for _, c := range []struct{ content, want string }{
		{gz[:len(gz)/2], "is cut short: its gzip"},
		{zst[:len(zst)/2], "is cut short: its zstd"},
		{gz[:len(gz)-8] + "checksum", "is damaged: its gzip"},
		{zst + "rubbish", "is damaged: its zstd"},
	} {
		r := open(t, strings.NewReader(c.content))
		entries, err := drain(r)
		if err == nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("got error %v, want %s", err, c.want)
		}
		if bad, _ := r.Bad(); bad > 0 || len(entries) < lines/3 || !slices.Equal(slices.Compact(entries), []string{visit}) {
			t.Errorf("%s: %d entries and %d bad lines", c.want, len(entries), bad)
		}
	}
}

func TestReadErrorIsNotBlamedOnCompression(t *testing.T) {
	cause := errors.New("disk on fire")
	_, err := Open(io.MultiReader(strings.NewReader(gzipped("x")[:11]), iotest.ErrReader(cause)), Options{})
	if !errors.Is(err, cause) || err.Error() != "cannot be read: disk on fire" {
		t.Errorf("got %v", err)
	}
}

func TestSlowPipeIsNotReadAhead(t *testing.T) {
	for format, sample := range samples {
		stalls := readerFunc(func([]byte) (int, error) {
			t.Errorf("%s: waited for a second line", format)
			return 0, io.EOF
		})
		if _, err := open(t, io.MultiReader(strings.NewReader(sample+"\n"), stalls)).Next(); err != nil {
			t.Error(err)
		}
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestEmpty(t *testing.T) {
	for _, log := range []string{"", "\n \r\n", "\uFEFF", "\x00\x00", "# nothing yet\n", gzipped("")} {
		r := open(t, strings.NewReader(log))
		if expect(t, r, 0); r.Format() != "empty" {
			t.Errorf("%q is %s", log, r.Format())
		}
	}
}

func TestUnsupportedFilesAreNamed(t *testing.T) {
	tar := "access.log" + strings.Repeat("\x00", 247) + "ustar\x0000" + strings.Repeat("\x00", 247) + samples["combined"]
	for _, c := range []struct{ log, want string }{
		{"Dear 203.0.113.7,\n", `is not an access log in a known format: it starts with "Dear [address],"`},
		{`203.0.113.7 - - [05/Mar/2025:12:00:01 +0200] "GET / HTTP/1.1" 200 5`, "Common Log Format, which has no user agent"},
		{"2025/03/05 12:00:01 [error] 7#7: *1 open() failed", "is an error log"},
		{"[Wed Mar 05 12:00:01.000123 2025] [core:notice] [pid 7] AH00094: Command line", "is an error log"},
		{"#Fields: date time s-ip cs-uri-stem c-ip sc-status\n2025-03-05 10:00:01 ::1 / ::1 200\n", "select cs(User-Agent)"},
		{strings.Replace(samples["haproxy"], browser, "", 1), "capture request header User-Agent"},
		{strings.Replace(samples["traefik"], "request_User-Agent", "a", 1), "have Traefik keep request_User-Agent"},
		{"#Fields: date time x-edge-location c-ip cs-uri-stem sc-status\n", "add cs(User-Agent) to the distribution's"},
		{"[\n" + samples["json"] + ",\n" + samples["json"] + "\n]", "is a JSON array"},
		{"{\n  \"status\": 200\n}\n", "is indented JSON"},
		{`{"level":"info","ts":1741168801.5,"msg":"serving initial configuration"}`, "log directive"},
		{
			`{"ts":1,"ip":"::1","path":"/","status":200,"req":{"browser":"x"}}`,
			"no key for agent; name the key with --field NAME=KEY",
		},
		{`{"ts":1,"req":{"browser":"x"}}`, "(its keys are: ts, req.browser)"},
		{
			`{"EdgeStartTimestamp":1,"ClientIP":"::1","EdgeResponseStatus":200}`,
			"add ClientRequestURI and ClientRequestUserAgent to the Logpush job",
		},
		{"PK\x03\x04", "zip"},
		{utf16(samples["combined"], unicode.BigEndian, unicode.IgnoreBOM), "UTF-16 without a byte order mark"},
		{utf16(samples["json"], unicode.LittleEndian, unicode.IgnoreBOM), "UTF-16 without a byte order mark"},
		{"BZh91AY", "bzip2"},
		{"\xfd7zXZ\x00", "xz"},
		{"PAR1", "Parquet"},
		{gzipped(tar), "tar archive"},
		{"\x1f\x8b\x08", "is cut short"},
		{"\x28\xb5\x2f\xfd\x00\xa8\x01\x00\x00", "zstd window"},
	} {
		if _, err := Open(strings.NewReader(c.log), Options{}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q: got %v, want %s", c.log, err, c.want)
		}
	}
}

func TestDetectionGivesUpOnAnEndlessStream(t *testing.T) {
	for _, text := range []string{"y\n", "#\n", `{"level":"info","ts":1,"msg":"tick"}` + "\n"} {
		if r, err := Open(&repeating{text: text}, Options{}); err == nil {
			t.Errorf("%q is %s", text, r.Format())
		}
	}
}

func TestBadLines(t *testing.T) {
	at := func(stamp string) string {
		return strings.Replace(samples["combined"], "05/Mar/2025:12:00:01 +0200", stamp, 1) + "\r\n"
	}
	tooOld := at("31/Dec/1994:23:59:59 +0000")
	future := at(time.Now().Add(49 * time.Hour).Format(time.RFC3339))
	noSuchDay := at("30/Feb/2025:12:00:01 +0200")
	r := open(t, strings.NewReader(tooOld+"\r\n"+future+noSuchDay+strings.Repeat("junk\r\n", 4)+samples["combined"]))
	expect(t, r, 7, visit)
	_, lines := r.Bad()
	var got []string
	for _, l := range lines {
		got = append(got, fmt.Sprint(l.Line, " ", l.Reason))
		if len(l.Text) > excerptBytes || strings.Contains(l.Text, "203.0") {
			t.Errorf("the sample is %q", l.Text)
		}
	}
	want := []string{"1 " + errTooOld.Error(), "3 " + errFuture.Error(), "4 " + errTime.Error(),
		"5 " + errNotCombined.Error(), "6 " + errNotCombined.Error()}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestMaskAddresses(t *testing.T) {
	for in, want := range map[string]string{
		"203.0.113.7:443, 0.113.7":       "[address]:443, [address]",
		"[2001:DB8::1]:80 ::1 db8:0:1:2": "[[address]]:80 [address] [address]",
		"ip=2001%3Adb8%3A%3A1":           "ip=[address]",
		"::ffff:203.0.113.7":             "[address][address]",
		"203-0-113-7.isp.example":        "[address].isp.example",
		"[05/Mar/2025:12:00:01 +0200]":   "[05/Mar/2025:12:00:01 +0200]",
		"2025-03-05T12:00:01.5+02:00":    "2025-03-05T12:00:01.5+02:00",
	} {
		if got := maskAddresses(in); got != want {
			t.Errorf("%s becomes %s, want %s", in, got, want)
		}
	}
}

// repeating is a reader that repeats its text for ever.
type repeating struct {
	text string
	at   int
}

func (r *repeating) Read(p []byte) (n int, _ error) {
	for n < len(p) {
		copied := copy(p[n:], r.text[r.at:])
		n += copied
		r.at = (r.at + copied) % len(r.text)
	}
	return n, nil
}

func TestNoAllocationPerLine(t *testing.T) {
	for format, sample := range samples {
		r := open(t, &repeating{text: strings.Replace(sample, "X11", `\x22`, 1) + "\n"})
		if n := testing.AllocsPerRun(1000, func() { e, _ := r.Next(); e.Signed() }); n > 0 {
			t.Errorf("%s allocates %v times a line", format, n)
		}
	}
}

func BenchmarkNext(b *testing.B) {
	for format, sample := range samples {
		b.Run(format, func(b *testing.B) {
			r := open(b, &repeating{text: sample + "\n"})
			b.SetBytes(int64(len(sample) + 1))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := r.Next(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func FuzzReader(f *testing.F) {
	for _, sample := range samples {
		f.Add(sample + "\n" + sample)
	}
	f.Add(cloudFrontHeader + tabs("2025-03-05 10:00:01 FRA56 ::1 /%2520 000 a%20b"))
	f.Add(`a.example:80 ::1 - "" [05/Mar/2025:12:00:01 +0200] "GET http://b?\x22 HTTP/1.1" 200 - "" "\"" ` +
		`http_signature="x"`)
	f.Add(gzipped(samples["combined"]))
	proxies, _ := ParseProxies([]string{"203.0.113.0/24"})
	f.Fuzz(func(t *testing.T, log string) {
		r, err := Open(strings.NewReader(log), Options{})
		if err != nil {
			return
		}
		defer r.Close()
		for e, err := r.Next(); err == nil; e, err = r.Next() {
			before := show(e)
			e.Signed()
			e.Header()
			proxies.Client(e)
			if show(e) != before || len(e.Target) > 0 && e.Target[0] != '/' {
				t.Errorf("%s, then %s", before, show(e))
			}
		}
	})
}

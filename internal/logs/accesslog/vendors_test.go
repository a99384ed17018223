package accesslog

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"
)

// These have the shapes that the vendors document, and the values of the other samples.
func init() {
	maps.Copy(samples, map[string]string{
		"akamai": `{"version":1,"cp":"123456","reqId":"1f2e3d","reqTimeSec":"1741168801.000","bytes":"5120",` +
			`"cliIP":"203.0.113.7","statusCode":"200","proto":"HTTPS/1.1","reqHost":"example.com","reqMethod":"GET",` +
			`"reqPath":"shoes","reqPort":"443","rspContentType":"text/html",` +
			`"UA":"` + strings.ReplaceAll(browser, " ", "%20") + `","totalBytes":"5600","queryStr":"size=9",` +
			`"xForwardedFor":"198.51.100.24","cacheStatus":"1","country":"DE"}`,
		"fastly": `<134>2025-03-05T10:00:01Z cache-fra1 logs[7]: { "timestamp": "2025-03-05T10:00:01+0000", ` +
			`"client_ip": "203.0.113.7", "geo_country": "germany", "host": "example.com", "url": "/shoes?size=9", ` +
			`"request_method": "GET", "request_protocol": "HTTP/2", "request_user_agent": "` + browser + `", ` +
			`"response_state": "HIT", "response_status": 200, "response_body_size": 5120, ` +
			`"fastly_server": "cache-fra1", "fastly_is_edge": true }`,
		"alb": `h2 2025-03-05T10:00:01.000000Z app/news/0123456789abcdef 203.0.113.7:50312 10.0.0.5:80 0.000 0.004 0.000 ` +
			`200 200 120 5120 "GET https://example.com/shoes?size=9 HTTP/2.0" "` + browser + `" ` +
			`TLS_AES_128_GCM_SHA256 TLSv1.3 - "Root=1-0" "example.com" "-" 0 2025-03-05T10:00:00.996000Z "forward" "-"`,
		"google-cloud": `{"httpRequest":{"latency":"0.004s","remoteIp":"203.0.113.7","requestMethod":"GET",` +
			`"requestSize":"120","requestUrl":"https://example.com/shoes?size=9","responseSize":"5120","status":200,` +
			`"userAgent":"` + browser + `"},"insertId":"a1","jsonPayload":{"statusDetails":"response_sent_by_backend"},` +
			`"resource":{"type":"http_load_balancer"},"severity":"INFO","timestamp":"2025-03-05T10:00:01Z"}`,
		"vercel": `{"id":"1","deploymentId":"dpl_1","source":"lambda","host":"news-1a2b.vercel.app",` +
			`"timestamp":1741168801004,"level":"info","path":"/[slug]","requestId":"r1","statusCode":200,` +
			`"proxy":{"timestamp":1741168801000,"method":"GET","host":"example.com","path":"/shoes?size=9",` +
			`"userAgent":["` + browser + `"],"region":"fra1","statusCode":200,"clientIp":"203.0.113.7",` +
			`"scheme":"https","responseByteSize":5120}}`,
		"traefik": `{"ClientAddr":"203.0.113.7","ClientHost":"198.51.100.24","DownstreamContentSize":5120,` +
			`"DownstreamStatus":200,"OriginStatus":200,"RequestHost":"example.com","RequestMethod":"GET",` +
			`"RequestPath":"/shoes?size=9","StartUTC":"2025-03-05T10:00:01Z","level":"info","msg":"",` +
			`"request_User-Agent":"` + browser + `","request_X-Forwarded-For":"198.51.100.24","time":"2025-03-05T10:00:02Z"}`,
		"haproxy": `Mar  5 10:00:01 lb haproxy[7]: 203.0.113.7:50312 [05/Mar/2025:10:00:01.000] www~ news/web1 0/0/1/3/4 ` +
			`200 5120 - - ---- 1/1/0/0/0 0/0 {example.com|https://example.org/|` + browser + `|198.51.100.24} {text/html} ` +
			`"GET /shoes?size=9 HTTP/1.1"`,
	})
}

// visitIn returns the visit as a format has it.
func visitIn(format string) string {
	switch format {
	case "fastly", "alb", "google-cloud", "vercel":
		return strings.Replace(visit, "198.51.100.24", "", 1)
	}
	return visit
}

const (
	iisHeader = "#Software: Microsoft Internet Information Services 10.0\r\n#Fields: date time s-ip cs-method " +
		"cs-uri-stem cs-uri-query s-port cs-username c-ip cs(User-Agent) cs(Referer) sc-status sc-substatus time-taken\r\n"
	iisLine = "2025-03-05 10:00:01 10.0.0.5 GET /a b=1 443 - ::1 " +
		"Mozilla/5.0+(compatible;+Bot/2.1;++http://a.example) - 403 6 4\r\n"
)

func inDocker(text string) string {
	quoted, _ := json.Marshal(text)
	return `{"log":` + string(quoted) + `,"stream":"stdout","time":"2025-03-05T10:00:02Z"}` + "\n"
}

func TestVendorsOddLines(t *testing.T) {
	const skipped = "not a request"
	for _, c := range []struct{ format, old, with, want string }{ // want is "old → new" in the visit
		{"akamai", `"reqPath":"shoes"`, `"reqPath":"/a%20b"`, "/shoes → /a%20b"},
		{"akamai", `"reqPath":"shoes"`, `"reqPath":"-"`, "/shoes → /"},
		{"akamai", `"reqPath":"shoes",`, ``, "/shoes → /"},
		{"akamai", `"version":1`, `"isMidgress":"1"`, skipped},
		{"fastly", `"fastly_is_edge": true`, `"fastly_is_edge": false`, skipped},
		{"alb", "203.0.113.7:", "2001:db8::7:", "203.0.113.7 → 2001:db8::7"},
		{"alb", "200 200", "460 -", "|200| → |0|"},
		{"alb", "200 200", "403 -", "|200| → |403|"},
		{"alb", "example.com/shoes", "example.com:443/shoes", "example.com → example.com:443"},
		{"google-cloud", `"status":200,`, ``, "|200| → |0|"},
		{"google-cloud", `"statusDetails"`, `"parentInsertId"`, skipped},
		{"vercel", `"statusCode":200,"clientIp"`, `"statusCode":-1,"clientIp"`, skipped},
		{"vercel", `"statusCode":200`, `"statusCode":"200.0"`, " → "},
		{"vercel", `"proxy"`, `"build"`, skipped},
		{"traefik", `"DownstreamStatus":200,`, ``, skipped},
		{"haproxy", "203.0.113.7:", "2001:db8::7:", "203.0.113.7 → 2001:db8::7"},
		{"haproxy", " 200 5120", " -1 +5120", "|200| → |0|"},
		{"haproxy", "X11", "#7C#22", `X11 → |"`},
		{"haproxy", "https://example.org/|", "Googlebot/2.1|", " → "},
		{"haproxy", "https://example.org/|", "[192.0.2.1]|", " → "},
		{"cloudfront", "\t", " ", " → "},
	} {
		t.Run(c.format+" "+c.with, func(t *testing.T) {
			want := []string{visitIn(c.format)}
			if old, with, isRequest := strings.Cut(c.want, " → "); isRequest {
				want = append(want, strings.Replace(want[0], old, with, 1))
			}
			log := samples[c.format] + "\n" + strings.ReplaceAll(samples[c.format], c.old, c.with) + "\n"
			expect(t, open(t, strings.NewReader(log)), 0, want...)
		})
	}
}

func TestIIS(t *testing.T) {
	r := open(t, strings.NewReader(iisHeader+iisLine))
	expect(t, r, 0, when+"::1||GET||/a?b=1|403|0|Mozilla/5.0 (compatible; Bot/2.1; +http://a.example)")
	if r.Format() != "iis" {
		t.Errorf("the format is %s", r.Format())
	}
}

func TestABuildsLinesComeBeforeVercelsFirstRequest(t *testing.T) {
	build := `{"id":"0","deploymentId":"dpl_1","source":"build","timestamp":1741168800000,"message":"Compiled"}` + "\n"
	log := strings.Repeat(build, 2*maxUnknownLines) + samples["vercel"]
	expect(t, open(t, strings.NewReader(log)), 0, visitIn("vercel"))
}

func TestDockersJSONFileHoldsAnyFormat(t *testing.T) {
	for format, sample := range samples {
		log := inDocker("Starting\n") + inDocker(sample+"\n") + inDocker(sample[:40]) + inDocker(sample[40:]+"\n")
		expect(t, open(t, strings.NewReader(log)), 1, visitIn(format), visitIn(format))
	}
}

func TestAnOddFirstLineDoesNotDecideHAProxysCaptures(t *testing.T) {
	sample := samples["haproxy"]
	scanner := strings.NewReplacer("example.com|", "10.0.0.5|", "198.51.100.24", "").Replace(sample)
	first := strings.NewReplacer("example.com", "", "198.51.100.24", "10.0.0.5").Replace(visit)
	expect(t, open(t, strings.NewReader(scanner+"\n"+sample+"\n")), 0, first, visit)
}

package testlog

import (
	"fmt"
	"strings"
	"time"
)

// A Request is what differs between the lines that a Format writes.
type Request struct {
	// ID is unique in its log.
	ID                         int
	Time                       time.Time
	Address, Host, Path, Agent string
	Status                     int
}

// A Format writes lines in the shape that a vendor documents.
type Format struct {
	Name, Header string
	// template has %[1]s for the time, then the address, the host, the path, the status, the user agent and the id.
	template string
	// time is a layout, or the unit of a Unix time.
	time string
	// space is how the user agent's spaces are written.
	space string
}

const (
	commonLogTime = "02/Jan/2006:15:04:05 -0700"
	combined      = `%[2]s - - [%[1]s] "GET %[4]s HTTP/2.0" %[5]d 5120 "https://%[3]s/" "%[6]s"`
)

// Formats has every format that is read without flags.
var Formats = []Format{
	{"combined", "", combined, commonLogTime, " "},
	{"json", "", `{"time_iso8601":"%[1]s","remote_addr":"%[2]s","host":"%[3]s","request":"GET %[4]s HTTP/2.0",` +
		`"status":"%[5]d","body_bytes_sent":"5120","http_referer":"","http_user_agent":"%[6]s","request_time":0.004}`,
		time.RFC3339, " "},
	{"caddy", "", `{"level":"info","ts":%[1]s.25,"logger":"http.log.access.log0","msg":"handled request","request":` +
		`{"remote_ip":"%[2]s","remote_port":"50312","client_ip":"%[2]s","proto":"HTTP/2.0","method":"GET",` +
		`"host":"%[3]s","uri":"%[4]s","headers":{"Accept":["*/*"],"User-Agent":["%[6]s"]},"tls":{"resumed":false,` +
		`"version":772}},"duration":0.004,"size":5120,"status":%[5]d,"resp_headers":{"Server":["Caddy"]}}`, "s", " "},
	{"cloudflare", "", `{"ClientIP":"%[2]s","ClientRequestHost":"%[3]s","ClientRequestMethod":"GET",` +
		`"ClientRequestURI":"%[4]s","ClientRequestUserAgent":"%[6]s","EdgeResponseBytes":5120,` +
		`"EdgeResponseStatus":%[5]d,"EdgeStartTimestamp":"%[1]s","RayID":"%016[7]x"}`, time.RFC3339, " "},
	{"cloudfront", "", strings.ReplaceAll(`%[1]s FRA56-P1 5120 %[2]s GET d1.cloudfront.net %[4]s %[5]d - %[6]s - - Hit `+
		`%[7]x== %[3]s https 120 0.004 - TLSv1.3 TLS_AES_128_GCM_SHA256 Hit HTTP/2.0 - - 50312 0.004 Hit text/html `+
		`5120 - -`, " ", "\t"), "2006-01-02\t15:04:05", "%20"},
	{"akamai", "", `{"version":1,"cp":"123456","reqId":"%[7]x","reqTimeSec":"%[1]s","bytes":"5120","cliIP":"%[2]s",` +
		`"statusCode":"%[5]d","proto":"HTTPS/1.1","reqHost":"%[3]s","reqMethod":"GET","reqPath":"%[4]s",` +
		`"reqPort":"443","rspContentType":"text/html","UA":"%[6]s","queryStr":"-","cacheStatus":"1"}`, "s", "%20"},
	{"fastly", "", `{ "timestamp": "%[1]s", "client_ip": "%[2]s", "geo_country": "germany", "host": "%[3]s", ` +
		`"url": "%[4]s", "request_method": "GET", "request_protocol": "HTTP/2", "request_user_agent": "%[6]s", ` +
		`"response_state": "HIT", "response_status": %[5]d, "response_body_size": 5120, "fastly_is_edge": true }`,
		"2006-01-02T15:04:05-0700", " "},
	{"alb", "", `h2 %[1]s app/news/0123456789abcdef %[2]s:50312 10.0.0.5:80 0.000 0.004 0.000 %[5]d %[5]d 120 5120 ` +
		`"GET https://%[3]s:443%[4]s HTTP/2.0" "%[6]s" TLS_AES_128_GCM_SHA256 TLSv1.3 - "Root=1-%[7]x" "%[3]s" "-" 0 ` +
		`%[1]s "forward" "-"`, "2006-01-02T15:04:05.000000Z", " "},
	{"google-cloud", "", `{"httpRequest":{"latency":"0.004s","remoteIp":"%[2]s","requestMethod":"GET",` +
		`"requestUrl":"https://%[3]s%[4]s","responseSize":"5120","status":%[5]d,"userAgent":"%[6]s"},` +
		`"insertId":"%[7]x","jsonPayload":{"statusDetails":"response_sent_by_backend"},` +
		`"resource":{"type":"http_load_balancer"},"severity":"INFO","timestamp":"%[1]s"}`, time.RFC3339, " "},
	{"vercel", "", `{"id":"%[7]d","deploymentId":"dpl_1","source":"lambda","host":"news-1a2b.vercel.app",` +
		`"timestamp":%[1]s,"level":"info","path":"/[slug]","requestId":"r%[7]x","proxy":{"timestamp":%[1]s,` +
		`"method":"GET","host":"%[3]s","path":"%[4]s","userAgent":["%[6]s"],"region":"fra1","statusCode":%[5]d,` +
		`"clientIp":"%[2]s","scheme":"https","responseByteSize":5120}}`, "ms", " "},
	{"traefik", "", `{"ClientAddr":"%[2]s:50312","ClientHost":"%[2]s","DownstreamContentSize":5120,` +
		`"DownstreamStatus":%[5]d,"OriginStatus":%[5]d,"RequestHost":"%[3]s","RequestMethod":"GET",` +
		`"RequestPath":"%[4]s","StartUTC":"%[1]s","level":"info","msg":"","request_User-Agent":"%[6]s"}`, time.RFC3339, " "},
	{"haproxy", "", `Mar  5 10:00:01 lb haproxy[7]: %[2]s:50312 [%[1]s] www~ news/web1 0/0/1/3/4 %[5]d 5120 - - ---- ` +
		`1/1/0/0/0 0/0 {%[3]s|%[6]s} "GET %[4]s HTTP/1.1"`, "02/Jan/2006:15:04:05.000", " "},
	{"iis", "#Software: Microsoft Internet Information Services 10.0\r\n#Fields: date time s-ip cs-method cs-uri-stem " +
		"cs-uri-query s-port c-ip cs(User-Agent) cs-host sc-status sc-substatus time-taken\r\n",
		"%[1]s 10.0.0.5 GET %[4]s - 443 %[2]s %[6]s %[3]s %[5]d 0 4\r", time.DateTime, "+"},
	{"docker", "", `{"log":"` + strings.ReplaceAll(combined, `"`, `\"`) + `\n","stream":"stdout",` +
		`"time":"2026-03-05T10:00:02Z"}`, commonLogTime, " "},
}

// Append adds a request's line to a buffer.
func (f Format) Append(buffer []byte, r Request) []byte {
	stamp := r.Time.UTC().Format(f.time)
	switch f.time {
	case "s":
		stamp = fmt.Sprint(r.Time.Unix())
	case "ms":
		stamp = fmt.Sprint(r.Time.UnixMilli())
	}
	agent := strings.ReplaceAll(r.Agent, " ", f.space)
	return append(fmt.Appendf(buffer, f.template, stamp, r.Address, r.Host, r.Path, r.Status, agent, r.ID), '\n')
}

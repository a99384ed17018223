package accesslog

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/valyala/fastjson"
	"github.com/valyala/fastjson/fastfloat"

	"github.com/crawlsight/crawlsight/internal/base/text"
)

// A dialect is one vendor's names for the fields.
type dialect struct {
	format  string
	markers []string             // a line with any of these keys or columns is in the dialect
	keys    [fieldCount][]string // in order of preference
	headers string               // the key of the object of request headers
	advice  string               // for a log that lacks a field

	isRequest func(root *fastjson.Value) bool // nil if every line is a request
	decode    func(*record, *Entry)           // nil if values have no escapes besides JSON's
}

// jsonDialects lists the dialects of JSON lines other than plainJSON. A new vendor needs only an entry.
var jsonDialects = []*dialect{&cloudflare, &caddy, &cloudFront, &akamai, &fastly, &googleCloud, &vercel, &traefik}

func dialectOf(root *fastjson.Value) *dialect {
	for _, d := range jsonDialects {
		if slices.ContainsFunc(d.markers, func(key string) bool { return lookup(root, key) != nil }) {
			return d
		}
	}
	return &plainJSON
}

// adviceFor says how to make the vendor log the missing fields.
func (d *dialect) adviceFor(missing []field) string {
	var keys []string
	for _, f := range missing {
		if f == fieldPath && d.keys[fieldTarget] != nil {
			f = fieldTarget
		}
		keys = append(keys, d.keys[f][0])
	}
	return fmt.Sprintf(d.advice, text.List(keys))
}

var cloudflare = dialect{
	format:  "cloudflare",
	markers: []string{"EdgeStartTimestamp", "EdgeResponseStatus", "ClientRequestURI"},
	keys: [fieldCount][]string{
		fieldTime:           {"EdgeStartTimestamp", "EdgeEndTimestamp"},
		fieldAddress:        {"ClientIP"},
		fieldForwarded:      {"RequestHeaders.x-forwarded-for"},
		fieldMethod:         {"ClientRequestMethod"},
		fieldHost:           {"ClientRequestHost"},
		fieldTarget:         {"ClientRequestURI"},
		fieldPath:           {"ClientRequestPath"},
		fieldStatus:         {"EdgeResponseStatus"},
		fieldBytes:          {"EdgeResponseBytes", "EdgeResponseBodyBytes"},
		fieldAgent:          {"ClientRequestUserAgent"},
		fieldSignature:      {"RequestHeaders.signature"},
		fieldSignatureInput: {"RequestHeaders.signature-input"},
		fieldSignatureAgent: {"RequestHeaders.signature-agent"},
	},
	headers:   "RequestHeaders",
	advice:    "add %s to the Logpush job",
	isRequest: isEyeball,
}

// isEyeball leaves out Cloudflare's internal requests, such as a Worker's subrequests, which
// would count a visit twice. See developers.cloudflare.com/logs/reference/clientrequestsource.
func isEyeball(root *fastjson.Value) bool {
	source := root.Get("ClientRequestSource")
	switch string(source.GetStringBytes()) {
	case "eyeball":
		return true
	case "", "unknown":
		const eyeball = 1
		return source.GetInt() <= eyeball && !root.GetBool("WorkerSubrequest")
	}
	return false
}

var caddy = dialect{
	format:  "caddy",
	markers: []string{"request.remote_ip", "resp_headers"},
	keys: [fieldCount][]string{
		fieldTime: {"ts"},
		// Not client_ip, which depends on Caddy's trusted proxies rather than on --trusted-proxy.
		fieldAddress:        {"request.remote_ip", "request.remote_addr"},
		fieldForwarded:      {"request.headers.X-Forwarded-For"},
		fieldMethod:         {"request.method"},
		fieldHost:           {"request.host"},
		fieldTarget:         {"request.uri"},
		fieldStatus:         {"status"},
		fieldBytes:          {"size"},
		fieldAgent:          {"request.headers.User-Agent"},
		fieldSignature:      {"request.headers.Signature"},
		fieldSignatureInput: {"request.headers.Signature-Input"},
		fieldSignatureAgent: {"request.headers.Signature-Agent"},
	},
	headers:   "request.headers",
	advice:    "have Caddy log %s, with format json",
	isRequest: isCaddyAccess,
}

// isCaddyAccess checks the logger's name, since the error log repeats the request and its status.
func isCaddyAccess(root *fastjson.Value) bool {
	if logger := root.GetStringBytes("logger"); logger != nil {
		return bytes.HasPrefix(logger, []byte("http.log.access"))
	}
	return root.Exists("request") || !root.Exists("msg")
}

// isOwnMessage recognises the status messages of Caddy, and of other programs that log with zap.
func isOwnMessage(root *fastjson.Value) bool {
	return root.Exists("level") && root.Exists("ts") && root.Exists("msg") && !root.Exists("status")
}

// cloudFront also names the columns of the tab-separated log. Its cs(Host) is the
// distribution's own name, not the site's.
var cloudFront = dialect{
	format:  "cloudfront",
	markers: []string{"cs-uri-stem", "x-edge-location"},
	keys: [fieldCount][]string{
		fieldTime:      {"time", "timestamp(ms)", "timestamp"},
		fieldDate:      {"date"},
		fieldAddress:   {"c-ip"},
		fieldForwarded: {"x-forwarded-for"},
		fieldMethod:    {"cs-method"},
		fieldHost:      {"x-host-header"},
		fieldPath:      {"cs-uri-stem"},
		fieldQuery:     {"cs-uri-query"},
		fieldStatus:    {"sc-status"},
		fieldBytes:     {"sc-bytes"},
		fieldAgent:     {"cs(User-Agent)"},
	},
	advice: "add %s to the distribution's log fields",
	decode: decodeCloudFront,
}

// iis names the columns of its W3C log.
var iis = dialect{
	format:  "iis",
	markers: []string{"s-ip", "s-port", "s-sitename", "sc-substatus", "cs-host"},
	keys: [fieldCount][]string{
		fieldTime:      {"time"},
		fieldDate:      {"date"},
		fieldAddress:   {"c-ip"},
		fieldForwarded: {"X-Forwarded-For", "cs(X-Forwarded-For)"},
		fieldMethod:    {"cs-method"},
		fieldHost:      {"cs-host"},
		fieldPath:      {"cs-uri-stem"},
		fieldQuery:     {"cs-uri-query"},
		fieldStatus:    {"sc-status"},
		fieldBytes:     {"sc-bytes"},
		fieldAgent:     {"cs(User-Agent)"},
	},
	advice: "select %s among the site's W3C logging fields",
	decode: decodeIIS,
}

// alb names the columns of an AWS Application Load Balancer's log.
var alb = dialect{
	format: "alb",
	keys: [fieldCount][]string{
		fieldTime:    {"time"},
		fieldAddress: {"client:port"},
		fieldRequest: {"request"},
		fieldStatus:  {"elb_status_code"},
		fieldBytes:   {"sent_bytes"},
		fieldAgent:   {"user_agent"},
	},
}

// akamai is DataStream 2. Midgress is the traffic between Akamai's own servers.
var akamai = dialect{
	format:  "akamai",
	markers: []string{"reqTimeSec", "cliIP"},
	keys: [fieldCount][]string{
		fieldTime:      {"reqTimeSec"},
		fieldAddress:   {"cliIP"},
		fieldForwarded: {"xForwardedFor"},
		fieldMethod:    {"reqMethod"},
		fieldHost:      {"reqHost"},
		fieldPath:      {"reqPath"},
		fieldQuery:     {"queryStr"},
		fieldStatus:    {"statusCode"},
		fieldBytes:     {"bytes", "totalBytes"},
		fieldAgent:     {"UA"},
	},
	advice:    "add %s to the stream's data set",
	isRequest: func(root *fastjson.Value) bool { return !isNumber(root.Get("isMidgress"), 1) },
	decode:    decodeAkamai,
}

// fastly is the format that Fastly suggests, which people edit. A shield logs a request a second time.
var fastly = func() dialect {
	d := plainJSON
	d.format, d.markers = "fastly", []string{"request_user_agent", "fastly_server"}
	for f, keys := range map[field][]string{
		fieldTime:  {"time_start"},
		fieldBytes: {"response_body_size", "resp_body_size"},
		fieldAgent: {"request_user_agent"},
	} {
		d.keys[f] = slices.Concat(d.keys[f], keys)
	}
	d.isRequest = func(root *fastjson.Value) bool {
		return !root.Exists("fastly_is_edge") || isTrue(root, "fastly_is_edge")
	}
	return d
}()

// isNumber also takes a number that is written as text.
func isNumber(v *fastjson.Value, n float64) bool {
	return v.GetFloat64() == n || fastfloat.ParseBestEffort(string(v.GetStringBytes())) == n
}

func isTrue(root *fastjson.Value, key string) bool {
	return root.GetBool(key) || string(root.GetStringBytes(key)) == "true"
}

// googleCloud is its load balancer. An entry with a parent is one of Cloud CDN's own requests to fill its cache.
var googleCloud = dialect{
	format:  "google-cloud",
	markers: []string{"httpRequest.requestUrl"},
	keys: [fieldCount][]string{
		fieldTime:    {"timestamp"},
		fieldAddress: {"httpRequest.remoteIp"},
		fieldMethod:  {"httpRequest.requestMethod"},
		fieldTarget:  {"httpRequest.requestUrl"},
		fieldStatus:  {"httpRequest.status"},
		fieldBytes:   {"httpRequest.responseSize"},
		fieldAgent:   {"httpRequest.userAgent"},
	},
	isRequest: func(root *fastjson.Value) bool {
		return root.Exists("httpRequest") && !root.Exists("jsonPayload", "parentInsertId")
	},
	decode: decodeGoogleCloud,
}

// vercel is a log drain. Its top-level host and path are the deployment's and the route's, and each message that
// a function prints repeats the request. The status -1 marks a revalidation in the background.
var vercel = dialect{
	format:  "vercel",
	markers: []string{"proxy.clientIp", "deploymentId"},
	keys: [fieldCount][]string{
		fieldTime:      {"proxy.timestamp", "timestamp"},
		fieldAddress:   {"proxy.clientIp"},
		fieldMethod:    {"proxy.method"},
		fieldHost:      {"proxy.host"},
		fieldTarget:    {"proxy.path"},
		fieldStatus:    {"proxy.statusCode"},
		fieldBytes:     {"proxy.responseByteSize"},
		fieldAgent:     {"proxy.userAgent"},
		fieldRequestID: {"requestId"},
	},
	advice: "let the drain send %s",
	isRequest: func(root *fastjson.Value) bool {
		status := root.Get("proxy", "statusCode")
		return status != nil && !isNumber(status, -1)
	},
}

var traefik = dialect{
	format:  "traefik",
	markers: []string{"DownstreamStatus"},
	keys: [fieldCount][]string{
		fieldTime: {"StartUTC", "StartLocal", "time"},
		// ClientHost comes last, since it depends on Traefik's trusted proxies rather than on --trusted-proxy.
		fieldAddress:        {"ClientAddr", "ClientHost"},
		fieldForwarded:      {"request_X-Forwarded-For"},
		fieldMethod:         {"RequestMethod"},
		fieldHost:           {"RequestHost"},
		fieldTarget:         {"RequestPath"},
		fieldStatus:         {"DownstreamStatus"},
		fieldBytes:          {"DownstreamContentSize"},
		fieldAgent:          {"request_User-Agent"},
		fieldSignature:      {"request_Signature"},
		fieldSignatureInput: {"request_Signature-Input"},
		fieldSignatureAgent: {"request_Signature-Agent"},
	},
	advice:    "have Traefik keep %s, under accessLog.fields",
	isRequest: func(root *fastjson.Value) bool { return root.Exists("DownstreamStatus") },
}

// plainJSON has nginx's variables, and what people commonly call them.
var plainJSON = dialect{
	format: "json",
	keys: [fieldCount][]string{
		fieldTime:           {"time_iso8601", "time_local", "msec", "@timestamp", "timestamp", "time", "ts"},
		fieldDate:           {"date"},
		fieldAddress:        {"remote_addr", "remote_ip", "client_ip", "ip"},
		fieldForwarded:      {"http_x_forwarded_for", "x_forwarded_for", "xff"},
		fieldMethod:         {"request_method", "method"},
		fieldHost:           {"http_host", "host", "vhost"},
		fieldRequest:        {"request"},
		fieldTarget:         {"request_uri"},
		fieldPath:           {"uri", "path", "url"},
		fieldQuery:          {"args", "query_string", "query"},
		fieldStatus:         {"status", "status_code", "response_status"},
		fieldBytes:          {"body_bytes_sent", "bytes_sent", "bytes", "size"},
		fieldAgent:          {"http_user_agent", "user_agent", "useragent", "agent", "ua"},
		fieldSignature:      {"http_signature"},
		fieldSignatureInput: {"http_signature_input"},
		fieldSignatureAgent: {"http_signature_agent"},
	},
}

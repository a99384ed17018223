package accesslog

import (
	"bytes"
	"strings"
)

// This file turns the values of a vendor's record into those that the client sent and got.

func anyByte(byte) bool { return true }

// decodeCloudFront undoes the percent-encoding that CloudFront applies to every value, on top
// of a URL's own: a request for /a%20b is logged as /a%2520b. A URL gets back only the printable
// characters that CloudFront is documented to encode, so that it stays a URL.
func decodeCloudFront(r *record, e *Entry) {
	printable := func(c byte) bool { return strings.IndexByte("%<>\"{}|\\^~[]`'", c) >= 0 }
	r[fieldAgent] = e.percentDecode(r[fieldAgent], anyByte)
	r[fieldForwarded] = e.percentDecode(r[fieldForwarded], anyByte)
	r[fieldPath] = e.percentDecode(r[fieldPath], printable)
	r[fieldQuery] = e.percentDecode(r[fieldQuery], printable)
}

// decodeAkamai restores the slash that a path may lack. Without it, the home page's path is empty, and is left out.
func decodeAkamai(r *record, e *Entry) {
	r[fieldAgent] = e.percentDecode(r[fieldAgent], anyByte)
	r[fieldForwarded] = e.percentDecode(r[fieldForwarded], anyByte)
	if !bytes.HasPrefix(r[fieldPath], []byte("/")) {
		r[fieldPath] = e.join([]byte("/"), undash(r[fieldPath]))
	}
}

// decodeIIS turns plus signs back into spaces, except the one that crawlers put before their URL.
func decodeIIS(r *record, e *Entry) {
	toSpace := func(to, s []byte) ([]byte, int) {
		if bytes.HasPrefix(s, []byte("+http")) {
			return append(to, '+'), 1
		}
		return append(to, ' '), 1
	}
	r[fieldAgent] = e.rewrite(r[fieldAgent], '+', toSpace)
	r[fieldForwarded] = e.rewrite(r[fieldForwarded], '+', toSpace)
}

// noResponse is the status of a request whose client left before the response.
var noResponse = []byte("0")

// decodeGoogleCloud fills in the status, which Google leaves out if it is 0.
func decodeGoogleCloud(r *record, _ *Entry) {
	if r[fieldStatus] == nil {
		r[fieldStatus] = noResponse
	}
}

// decodeALB takes 460, the balancer's own status for a client that left, as no response.
func decodeALB(r *record, e *Entry) {
	r[fieldAddress], _ = cutLast(r[fieldAddress], ':') // it has a port, and no brackets even if it is IPv6
	r[fieldAgent], r[fieldRequest] = e.unescape(r[fieldAgent]), e.unescape(r[fieldRequest])
	if status := string(r[fieldStatus]); status == "460" || status == "-" {
		r[fieldStatus] = noResponse
	}
}

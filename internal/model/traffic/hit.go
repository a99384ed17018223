// Package traffic models the crawler requests in a site's access logs: each request,
// whether it really came from the crawler that it names, and the totals.
package traffic

import (
	"net/http"
	"strings"
	"time"

	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/pkg/bots"
)

// SiteKey is the key under which a site's hits are stored. It ignores the scheme and "www.".
func SiteKey(site weburl.URL) string { return strings.TrimPrefix(site.Host, "www.") }

// A Hit is one request that named a crawler, or was signed.
type Hit struct {
	// ID is the same every time the line is loaded, from any copy of its file.
	ID   uint64
	Time time.Time
	// Bot is a token of the crawler table. For an unknown signer it is the signer's host, and Class is empty.
	Bot   string
	Class bots.Class
	// Product is the product token in the user agent, such as Googlebot-Image.
	Product, UserAgent string
	// Host is empty if the line has no host.
	Host, Method, Target string
	Status               int
	Bytes                uint64
	// Address is complete only if it is verified as the operator's.
	// Any other address may be personal data, and is truncated to its network.
	Address string
	Basis   Basis
	// IsProvisional means that loading the line with other flags might give another verdict.
	// A provisional verdict never replaces a final verdict.
	IsProvisional bool
	// Signature is the outcome of verifying the request's signature, or "" if it has none.
	Signature string
}

// A Verification says whether a hit really came from the crawler.
type Verification string

// The verifications.
const (
	Verified     Verification = "verified"
	Spoofed      Verification = "spoofed"
	Unverifiable Verification = "unverifiable"
)

// A Basis is the reason for a Verification.
type Basis string

// The bases, by their Verification.
const (
	InRange    Basis = "range"
	ReverseDNS Basis = "reverse_dns"
	Signed     Basis = "signature"

	OutOfRange     Basis = "out_of_range"
	NotInRange     Basis = "out_of_range_offline" // reverse DNS might have said otherwise
	DeniedByDNS    Basis = "denied_by_dns"
	BadSignature   Basis = "bad_signature"
	NeverSent      Basis = "never_sent" // the token exists only for robots.txt
	SimulatedAgent Basis = "imitation"  // Crawlsight's own simulated user agent

	Unpublished    Basis = "unpublished"
	UnknownKey     Basis = "unknown_key"
	NoList         Basis = "no_list"
	StaleList      Basis = "stale_list"
	DNSFailed      Basis = "dns_failed"
	NoAddress      Basis = "no_address"
	PrivateAddress Basis = "private_address"
)

// Verification returns the Verification that follows from the basis.
func (b Basis) Verification() Verification {
	switch b {
	case InRange, ReverseDNS, Signed:
		return Verified
	case OutOfRange, NotInRange, DeniedByDNS, BadSignature, NeverSent, SimulatedAgent:
		return Spoofed
	}
	return Unverifiable
}

// LackedData reports whether a means of verification was unavailable, such as a list, a key or DNS.
func (b Basis) LackedData() bool { return b == NotInRange || b == UnknownKey || Obstacles[b] != "" }

// Obstacles describes the bases that the user can do something about.
var Obstacles = map[Basis]string{
	NoList:         "the operator's list of addresses was unavailable",
	StaleList:      "the list of addresses was much older or newer than the request",
	DNSFailed:      "the reverse DNS lookup failed",
	NoAddress:      "the line has no client address",
	PrivateAddress: "the address is private, such as a load balancer's",
}

// A Load records one import of one log file.
type Load struct {
	File   string `json:"file"`
	Format string `json:"format"`
	// Logged holds the time spans in which the file has lines for the site, from any client.
	Logged []Span `json:"logged"`
	Lines  uint64 `json:"lines"`
	Bad    uint64 `json:"bad"`
	Hits   uint64 `json:"hits"`
}

// A StatusClass is a class of response status.
type StatusClass int

// The status classes.
const (
	Served StatusClass = iota
	Redirected
	Missing // any 4xx that is none of the next three
	Blocked
	Throttled
	Abandoned
	Failed
	Other
)

// nginx logs these for a connection that it closed, and for a connection that the client closed.
const (
	statusDropped   = 444
	statusAbandoned = 499
)

// ClassOf returns the class of a status.
func ClassOf(status int) StatusClass {
	switch {
	case status/100 == 2 || status == http.StatusNotModified:
		return Served
	case status/100 == 3:
		return Redirected
	case status == http.StatusUnauthorized || status == http.StatusForbidden || status == statusDropped:
		return Blocked
	case status == http.StatusTooManyRequests:
		return Throttled
	case status == statusAbandoned || status == 0: // CloudFront's 000
		return Abandoned
	case status/100 == 5:
		return Failed
	case status/100 == 4 && status != http.StatusPaymentRequired:
		return Missing
	}
	return Other
}

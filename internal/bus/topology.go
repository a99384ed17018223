package bus

import (
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/zeebo/xxh3"

	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// This file declares every subject, stream, consumer and bucket.
//
//	origin.discovered ──▶ robots ──▶ sitemap.discovered ──▶ robots ───────────┐
//	                                                                          ▼
//	url.discovered ──▶ fetcher ──▶ page.fetched ──┬─▶ robots ──────▶ findings.emitted ──▶ scorer
//	   ▲    ▲             │                       └─▶ eligibility ────────────┘            │
//	   │    └─── links ───┘                                                                │
//	   └─────────────────────────── the plan, from the inventory ──────────────────────────┘
//
// The links of pages, renders and sitemaps reach the scorer on links.found.
// A fetch with a transient failure comes back to the fetcher later, on fetch.deferred. Under a deadline,
// the targets of redirects take that way too, to get ahead of the URLs that wait.
//
// Whenever that has drained, the scorer picks pages to render and probe:
//
//	render.requested ──▶ renderer ──┬─▶ page.rendered ──▶ eligibility ──▶ findings.emitted
//	                                └─▶ url.discovered
//	probe.requested ───▶ uadiff ────────────────────────────────────────▶ findings.emitted
//
// and, once the crawl is over, the site's other files and its private URLs:
//
//	check.requested ───▶ discovery ─────────────────────────────────────▶ findings.emitted
//
// Streams belong to one run, and are deleted once it is scored.

// A stream is one kind of message.
type stream struct {
	name    string
	subject string // the prefix, to which the run is appended
	// isSet marks a stream that is both a queue and a seen-set. Each item has its own subject, which keeps one message. A
	// single publish thus deduplicates, enqueues and charges the budget, and no crash can split those steps.
	isSet bool
}

var (
	origins  = stream{"origins", "origin.discovered", true}
	sitemaps = stream{"sitemaps", "sitemap.discovered", true}
	urls     = stream{"urls", "url.discovered", true}
	deferred = stream{"deferred", "fetch.deferred", true}
	pages    = stream{"pages", "page.fetched", false}
	toRender = stream{"to-render", "render.requested", true}
	renders  = stream{"renders", "page.rendered", false}
	toProbe  = stream{"to-probe", "probe.requested", true}
	toCheck  = stream{"to-check", "check.requested", true}
	links    = stream{"links", "links.found", false}
	findings = stream{"findings", "findings.emitted", false}
	// runLease holds one message for as long as the run lasts, so it is not among the streams that drain.
	runLease = stream{"baton", "run.submitted", true}

	streams = []stream{origins, sitemaps, urls, deferred, pages, toRender, renders, toProbe, toCheck, links, findings}
)

// streams returns the streams that this run uses.
func (r *Run) streams() []stream {
	isUnused := func(s stream) bool { return s == deferred && !r.DefersFetches() || s == links && !r.KeepsLinks }
	return slices.DeleteFunc(slices.Clone(streams), isUnused)
}

// DefersFetches reports whether the run uses fetch.deferred.
func (r *Run) DefersFetches() bool { return r.Settings.RetryFor != nil || r.TargetsFirst }

// isBacklog reports whether a subject's stream empties as its messages are handled.
func isBacklog(subject string) bool {
	isIts := func(s stream) bool { return strings.HasPrefix(subject, s.subject+".") }
	at := slices.IndexFunc(streams, isIts)
	return at >= 0 && !streams[at].isSet
}

// These limit how many messages may wait between two stages before publishers block.
const (
	maxBacklog         = 10_000
	maxFindingsBacklog = 400 // each message has the results of up to a hundred pages
)

// A Queue is a durable consumer. Every replica of a service pulls from the same queue.
type Queue struct {
	stream        stream
	service, name string
	filter        string // the subject after the run, if the queue takes only part of its stream
	// limitsConcurrency caps the messages in flight, across replicas, at the run's concurrency.
	limitsConcurrency bool
	// serial delivers one message at a time, across replicas.
	serial bool
}

// The queues that every run has. Each host's queue of URLs is added when its first URL is found.
var (
	OriginsToRead         = Queue{stream: origins, service: "robots", name: "robots"}
	SitemapsToRead        = Queue{stream: sitemaps, service: "robots", name: "robots", limitsConcurrency: true}
	DeferredFetches       = Queue{stream: deferred, service: "fetcher", name: "fetcher"}
	PagesForRobots        = Queue{stream: pages, service: "robots", name: "robots"}
	PagesForEligibility   = Queue{stream: pages, service: "eligibility", name: "eligibility"}
	PagesToRender         = Queue{stream: toRender, service: "renderer", name: "renderer"}
	RendersForEligibility = Queue{stream: renders, service: "eligibility", name: "eligibility"}
	PagesToProbe          = Queue{stream: toProbe, service: "uadiff", name: "uadiff", serial: true}
	URLsToCheck           = Queue{stream: toCheck, service: "discovery", name: "discovery", limitsConcurrency: true}
	FindingsToStore       = Queue{stream: findings, service: "scorer", name: "scorer"}
	LinksToStore          = Queue{stream: links, service: "scorer", name: "scorer"}
	RunsToCoordinate      = Queue{stream: runLease, service: "scorer", name: "scorer"}

	queues = []Queue{
		RunsToCoordinate, OriginsToRead, SitemapsToRead, DeferredFetches, PagesForRobots, PagesForEligibility,
		PagesToRender, RendersForEligibility, PagesToProbe, URLsToCheck, LinksToStore, FindingsToStore,
	}
)

func hostQueue(token string) Queue {
	return Queue{stream: urls, service: "fetcher", name: "fetcher-" + token, filter: token + ".*", limitsConcurrency: true}
}

// ackWait is how long a dead replica's messages wait before they are redelivered.
const ackWait = 15 * time.Second

// maxWaitingPulls is how many idle workers one queue takes, over all replicas.
const maxWaitingPulls = 1 << 16

// The buckets that all runs share.
var (
	runsBucket   = bucket{name: "crawlsight-runs"}
	pacingBucket = bucket{name: "crawlsight-pacing", ttl: time.Hour}
	sitesBucket  = bucket{name: "crawlsight-sites"}
)

// In the pacing bucket, a host's HostPace is stored under its token, and its HostLimits under limitsKey + token.
const limitsKey = "limits."

// singleRenderSubject takes the watcher's requests for a render. It has no stream, since the watcher waits for each.
const singleRenderSubject = "render.single"

// The stream behind hostSemaphore.
const (
	permitsStream = "crawlsight-places"
	permitSubject = "host.place"
)

// Each run also has a bucket of its own, with these keys.
const (
	hostKey     = "host."     // + host token: the host has a queue
	robotsKey   = "robots."   // + id of the origin: a RobotsSnapshot
	sitemapKey  = "sitemap."  // + id of the URL: the SitemapCopy from an earlier run
	variantsKey = "variants." // + id of a path: how many of its query variants were admitted
	probesKey   = "probes"    // the ProbeTallies
	failuresKey = "failures"  // how often the scorers have failed at the run
	attemptsKey = "attempts." // + name of some work: how often it was started and not interrupted
)

func runBucket(run string) bucket { return bucket{name: "crawlsight-run-" + run} }

func (s stream) nameIn(run string) string { return "crawlsight-" + s.name + "-" + run }

func (s stream) subjectIn(run string, tokens ...string) string {
	return strings.Join(append([]string{s.subject, run}, tokens...), ".")
}

// config always discards new messages: a full stream pushes back, and never drops work.
func (s stream) config(run string, limits *pb.Limits) jetstream.StreamConfig {
	config := jetstream.StreamConfig{Name: s.nameIn(run), Storage: jetstream.FileStorage, Discard: jetstream.DiscardNew}
	if s.isSet {
		config.Subjects = []string{s.subjectIn(run, ">")}
		config.Retention = jetstream.LimitsPolicy
		config.MaxMsgsPerSubject = 1
		config.DiscardNewPerSubject = true
	} else {
		config.Subjects = []string{s.subjectIn(run)}
		config.Retention = jetstream.InterestPolicy
		config.MaxMsgs = maxBacklog
	}
	// The broker enforces the run's budgets, so they hold exactly across replicas.
	switch s {
	case urls:
		config.MaxMsgs = int64(limits.Pages)
		config.MaxConsumers = int(limits.Hosts)
	case findings, links:
		config.MaxMsgs = maxFindingsBacklog
	case sitemaps:
		config.MaxMsgs = int64(limits.Sitemaps)
	}
	return config
}

// config never limits deliveries: the broker would drop a message at the limit without an outcome.
func (q Queue) config(run string, concurrency uint32) jetstream.ConsumerConfig {
	config := jetstream.ConsumerConfig{
		Durable:       q.name,
		AckPolicy:     jetstream.AckExplicitPolicy,
		AckWait:       ackWait,
		MaxDeliver:    -1,
		MaxAckPending: maxBacklog,
		MaxWaiting:    maxWaitingPulls,
	}
	if q.filter != "" {
		config.FilterSubject = q.stream.subjectIn(run, q.filter)
	}
	if q.limitsConcurrency {
		config.MaxAckPending = int(concurrency)
	}
	if q.serial {
		config.MaxAckPending = 1
	}
	return config
}

// idOf hashes any text into a subject token or key.
func idOf(text string) string {
	hash := xxh3.HashString128(text).Bytes()
	return hex.EncodeToString(hash[:])
}

// hostToken spells a host in the characters that subjects and keys allow.
func hostToken(host string) string {
	readable := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, host)
	return readable[:min(len(readable), 64)] + "-" + idOf(host)[:8]
}

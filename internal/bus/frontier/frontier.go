// Package frontier decides which URLs enter a run. Every URL passes through it.
package frontier

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"
	"google.golang.org/protobuf/proto"

	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/bus"
	"github.com/crawlsight/crawlsight/internal/model/urlscope"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

const (
	maxSeenURLs    = 1 << 20
	maxCachedPaths = 1 << 12
)

// A Link is a URL and how it was found.
type Link struct {
	URL        weburl.URL
	Source     pb.Source
	Referrer   string
	Hops       uint32
	PastBudget bool
	PlannedFor pb.PlanReason
}

func (l Link) offer() bus.Offer {
	return bus.Offer{Host: l.URL.Host, Found: &pb.UrlDiscovered{
		Url:        text.Clip(l.URL.String(), weburl.MaxBytes),
		Source:     l.Source,
		Referrer:   l.Referrer,
		Hops:       l.Hops,
		PastBudget: l.PastBudget,
		PlannedFor: l.PlannedFor,
	}}
}

// LinksFrom returns the Links for URLs that were found on one page.
func LinksFrom(referrer string, source pb.Source, urls []weburl.URL) []Link {
	links := make([]Link, len(urls))
	for i, u := range urls {
		links[i] = Link{URL: u, Source: source, Referrer: referrer}
	}
	return links
}

// A Queue holds the URLs of one run. *bus.Run implements it.
type Queue interface {
	OfferURLs(context.Context, []bus.Offer) ([]bus.Admission, error)
	HasURL(context.Context, bus.Offer) (bool, error)
	CountVariants(ctx context.Context, key string, add int) (int, error)
	PublishSkipped(context.Context, []*pb.SkippedUrl) error
}

// A Frontier admits URLs to one run. It is safe for concurrent use.
type Frontier struct {
	queue  Queue
	limits *pb.Limits
	scope  urlscope.Scope
	// seen keeps the links that every page repeats away from the broker. A URL is added only once the broker has recorded
	// it as admitted or skipped, so evicting it costs only time.
	seen *seenCache
	// full means that the budget has no room for links.
	full atomic.Bool

	variantsMu sync.Mutex
	variants   *lru.Cache[string, int] // the last count seen, by variantLimit.key
}

// New returns the Frontier of a run.
func New(settings *pb.Settings, queue Queue) *Frontier {
	variants, _ := lru.New[string, int](maxCachedPaths) // fails only for a size below 1
	return &Frontier{
		queue:    queue,
		limits:   settings.Limits,
		scope:    urlscope.New(settings),
		seen:     newSeenCache(maxSeenURLs),
		variants: variants,
	}
}

// ForPages returns the Frontier for the links that a run's pages have.
func ForPages(run *bus.Run) *Frontier {
	f := New(run.Settings, run)
	f.full.Store(run.DefersLinks)
	return f
}

// A decision is a link with the reason for skipping it, or urlscope.Admissible.
type decision struct {
	Link
	reason pb.SkipReason
	// known means that the broker had already recorded this decision.
	known bool
	// stored means that the broker has just admitted the URL.
	stored bool
}

func (d *decision) skipped() *pb.SkippedUrl {
	return &pb.SkippedUrl{Discovered: d.offer().Found, Reason: d.reason}
}

// Admit queues the links that are new, in scope and within the budget, in order. It records why it skips the others.
func (f *Frontier) Admit(ctx context.Context, found []Link) error {
	decisions, err := f.decide(ctx, found, tagsOnce(found))
	if err != nil {
		return err
	}
	return f.recordAndPublishSkipped(ctx, decisions)
}

func (f *Frontier) recordAndPublishSkipped(ctx context.Context, decisions []decision) error {
	return f.record(decisions, func(skipped []*pb.SkippedUrl) error { return f.queue.PublishSkipped(ctx, skipped) })
}

// AdmitFrom is Admit for the links of a page, which it then publishes with its crawl traps and its skipped links.
// Under a page budget nearly every page has some, and a message of their own would cost a quarter of the run.
func (f *Frontier) AdmitFrom(ctx context.Context, page *pb.PageFetched, found []Link, publish func() error) error {
	page.Traps = nil
	// A page can have 100,000 links, and deciding on them all at once would take 50 MB.
	const linksAtOnce = 2000
	tags := tagsOnce(found)
	for ; len(found) > linksAtOnce; found = found[linksAtOnce:] {
		decisions, err := f.decide(ctx, found[:linksAtOnce], tags)
		if err != nil {
			return err
		}
		addTraps(page, decisions)
		if err := f.recordAndPublishSkipped(ctx, decisions); err != nil {
			return err
		}
	}
	decisions, err := f.decide(ctx, found, tags)
	if err != nil {
		return err
	}
	addTraps(page, decisions)
	return f.record(decisions, func(skipped []*pb.SkippedUrl) error {
		const maxSkippedBytes = 64 << 10
		if proto.Size(&pb.FindingsEmitted{Skipped: skipped}) <= maxSkippedBytes {
			page.Skipped = skipped
		} else if err := f.queue.PublishSkipped(ctx, skipped); err != nil {
			return err
		}
		return publish()
	})
}

// addTraps gives a page the first link of each kind of crawl trap.
func addTraps(page *pb.PageFetched, decisions []decision) {
	for _, d := range decisions {
		sameKind := func(t *pb.SkippedUrl) bool { return t.Reason == d.reason }
		if urlscope.IsTrap(d.reason) && !slices.ContainsFunc(page.Traps, sameKind) {
			page.Traps = append(page.Traps, d.skipped())
		}
	}
}

func tagsOnce(found []Link) func() weburl.LinkTags {
	return sync.OnceValue(func() weburl.LinkTags { return tagsIn(found) })
}

// decide offers the links to the broker, and returns the decisions that are new or that are about a crawl trap.
func (f *Frontier) decide(
	ctx context.Context, found []Link, tags func() weburl.LinkTags,
) (decisions []decision, err error) {
	for _, link := range found {
		if d := f.screen(link); !d.known || urlscope.IsTrap(d.reason) { // most links are known and need no work
			decisions = append(decisions, d)
		}
	}
	var batch []*decision
	for i := range decisions {
		d := &decisions[i]
		if d.known || d.reason != urlscope.Admissible {
			continue
		}
		var variants variantLimit
		if urlscope.IsLink(d.Source) {
			variants = f.variantLimitOf(d.URL, tags())
		}
		if variants.key == "" {
			batch = append(batch, d)
			continue
		}
		// Offer the earlier links first: under a budget, order is priority.
		if err := f.offer(ctx, batch...); err != nil {
			return nil, err
		}
		batch = nil
		if err := f.offerVariant(ctx, d, variants); err != nil {
			return nil, err
		}
	}
	return decisions, f.offer(ctx, batch...)
}

// screen decides on a link as far as is possible without the broker.
func (f *Frontier) screen(link Link) decision {
	isLink := urlscope.IsLink(link.Source)
	if reason, known := f.seen.get(keyOf(link.URL)); known && (isLink || reason == urlscope.Admissible) {
		return decision{Link: link, reason: reason, known: true}
	}
	reason := f.scope.SkipReason(link.URL, link.Source)
	switch {
	case link.Hops > f.limits.Redirects:
		reason = pb.SkipReason_SKIP_REASON_TOO_MANY_REDIRECTS
	case reason == urlscope.Admissible && isLink && f.full.Load():
		reason = pb.SkipReason_SKIP_REASON_OVER_BUDGET
	}
	return decision{Link: link, reason: reason}
}

// offer sends the links to the broker, and updates each decision from the reply.
func (f *Frontier) offer(ctx context.Context, decisions ...*decision) error {
	offers := make([]bus.Offer, len(decisions))
	for i, d := range decisions {
		offers[i] = d.offer()
	}
	admissions, err := f.queue.OfferURLs(ctx, offers)
	for i, admission := range admissions {
		switch admission {
		case bus.Full:
			decisions[i].reason = pb.SkipReason_SKIP_REASON_OVER_BUDGET
			f.full.Store(true)
		case bus.NoQueue:
			decisions[i].reason = pb.SkipReason_SKIP_REASON_TOO_MANY_HOSTS
		case bus.Stored:
			decisions[i].stored = true
		case bus.Seen:
		}
	}
	return err
}

// record publishes the newly skipped links, and then caches the decisions.
func (f *Frontier) record(decisions []decision, publish func([]*pb.SkippedUrl) error) error {
	decisions = slices.DeleteFunc(decisions, func(d decision) bool { return d.known })
	var skipped []*pb.SkippedUrl
	for _, d := range decisions {
		isNamed := d.Source == pb.Source_SOURCE_LIST || d.Source == pb.Source_SOURCE_ALTERNATE
		leavesSite := d.reason == pb.SkipReason_SKIP_REASON_OTHER_HOST && !isNamed
		if d.reason != urlscope.Admissible && !leavesSite {
			skipped = append(skipped, d.skipped())
		}
	}
	if err := publish(skipped); err != nil {
		return err
	}
	for _, d := range decisions {
		// What stops a redirect, such as the length of its chain, need not stop a link.
		if d.reason == urlscope.Admissible || urlscope.IsLink(d.Source) {
			f.seen.add(keyOf(d.URL), d.reason)
		}
	}
	return nil
}

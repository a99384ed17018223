// Package frontier is the one way for a URL to enter a run.
package frontier

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/zeebo/xxh3"

	"github.com/crawlsight/crawlsight/internal/bus"
	"github.com/crawlsight/crawlsight/internal/crawl"
	"github.com/crawlsight/crawlsight/internal/text"
	"github.com/crawlsight/crawlsight/internal/weburl"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

const (
	rememberedURLs  = 1 << 17
	rememberedPaths = 1 << 12
)

// A Lead is a URL and how it was found.
type Lead struct {
	URL        weburl.URL
	Source     pb.Source
	Referrer   string
	Hops       uint32
	PastBudget bool
}

func (l Lead) offer() bus.Offer {
	return bus.Offer{Host: l.URL.Host, Found: &pb.UrlDiscovered{
		Url: text.Clip(l.URL.String(), weburl.MaxBytes), Source: l.Source, Referrer: l.Referrer, Hops: l.Hops, PastBudget: l.PastBudget,
	}}
}

// A Frontier admits URLs to one run. It is safe for concurrent use.
type Frontier struct {
	run   *bus.Run
	scope crawl.Scope
	// settled spares the broker the links that every page repeats. A URL enters only once the
	// broker holds it, as admitted or as skipped, so forgetting one costs time and nothing else.
	settled *lru.Cache[xxh3.Uint128, pb.SkipReason]
	full    atomic.Bool

	variantsMu sync.Mutex
	variants   *lru.Cache[string, int] // the last count seen, by path
}

// New returns the Frontier of a run.
func New(run *bus.Run) *Frontier {
	settled, _ := lru.New[xxh3.Uint128, pb.SkipReason](rememberedURLs) // fails only for a size below 1
	variants, _ := lru.New[string, int](rememberedPaths)
	return &Frontier{run: run, scope: crawl.NewScope(run.Settings), settled: settled, variants: variants}
}

// Full reports whether this Frontier has found the page budget spent.
func (f *Frontier) Full() bool { return f.full.Load() }

// Admit queues the leads that are new, in scope and within the budget, in order, and records
// why it skips the others. It returns the first lead of each kind that is a crawl trap.
func (f *Frontier) Admit(ctx context.Context, leads []Lead) (traps []*pb.SkippedUrl, err error) {
	reasons := make([]pb.SkipReason, len(leads))
	var fresh, plain []int
	for i, lead := range leads {
		reasons[i] = f.screen(lead)
		known, isKnown := f.settled.Get(keyOf(lead.URL))
		switch isLink := lead.Source == pb.Source_SOURCE_LINK; {
		case isKnown && (isLink || known == crawl.Admissible):
			reasons[i] = known
			continue
		case reasons[i] != crawl.Admissible:
		case isLink && f.Full():
			reasons[i] = pb.SkipReason_SKIP_REASON_OVER_BUDGET
		case isLink && lead.URL.Query != "":
			// Offer what came before first: under a budget, order is priority.
			if err := f.offerAll(ctx, leads, plain, reasons); err != nil {
				return nil, err
			}
			if reasons[i], err = f.offerVariant(ctx, lead); err != nil {
				return nil, err
			}
			plain = plain[:0]
		default:
			plain = append(plain, i)
		}
		fresh = append(fresh, i)
	}
	if err := f.offerAll(ctx, leads, plain, reasons); err != nil {
		return nil, err
	}
	if err := f.settle(ctx, leads, fresh, reasons); err != nil {
		return nil, err
	}
	for i, reason := range reasons {
		if crawl.IsTrap(reason) && !slices.ContainsFunc(traps, func(t *pb.SkippedUrl) bool { return t.Reason == reason }) {
			traps = append(traps, &pb.SkippedUrl{Discovered: leads[i].offer().Found, Reason: reason})
		}
	}
	return traps, nil
}

func keyOf(u weburl.URL) xxh3.Uint128 { return xxh3.HashString128(u.String()) }

func (f *Frontier) screen(lead Lead) pb.SkipReason {
	if lead.Hops > f.run.Settings.Limits.Redirects {
		return pb.SkipReason_SKIP_REASON_TOO_MANY_REDIRECTS
	}
	return f.scope.Screen(lead.URL, lead.Source)
}

// offerAll offers the chosen leads, and notes those for which the budget has no room.
func (f *Frontier) offerAll(ctx context.Context, leads []Lead, chosen []int, reasons []pb.SkipReason) error {
	offers := make([]bus.Offer, len(chosen))
	for n, i := range chosen {
		offers[n] = leads[i].offer()
	}
	admissions, err := f.run.OfferURLs(ctx, offers)
	for n, admission := range admissions {
		reasons[chosen[n]] = f.reasonFor(admission)
	}
	return err
}

func (f *Frontier) reasonFor(admission bus.Admission) pb.SkipReason {
	if admission != bus.Full {
		return crawl.Admissible
	}
	f.full.Store(true)
	return pb.SkipReason_SKIP_REASON_OVER_BUDGET
}

// offerVariant offers a link with a query, unless its path has had its share. The count is
// not part of the publish, so each further replica or crash may let one more variant in.
func (f *Frontier) offerVariant(ctx context.Context, lead Lead) (_ pb.SkipReason, err error) {
	f.variantsMu.Lock()
	defer f.variantsMu.Unlock()
	path := lead.URL.WithPath(lead.URL.Path).String()
	count, known := f.variants.Get(path)
	if !known {
		if count, err = f.run.CountVariants(ctx, path, 0); err != nil {
			return 0, err
		}
	}
	defer func() { f.variants.Add(path, count) }()

	if count >= int(f.run.Settings.Limits.QueryVariants) {
		if has, err := f.run.HasURL(ctx, lead.offer()); has || err != nil {
			return crawl.Admissible, err
		}
		return pb.SkipReason_SKIP_REASON_QUERY_VARIANTS, nil
	}
	admissions, err := f.run.OfferURLs(ctx, []bus.Offer{lead.offer()})
	if err != nil {
		return 0, err
	}
	if admissions[0] == bus.Stored {
		count, err = f.run.CountVariants(ctx, path, 1)
	}
	return f.reasonFor(admissions[0]), err
}

// settle records the skipped among the chosen leads, and then remembers them all.
func (f *Frontier) settle(ctx context.Context, leads []Lead, chosen []int, reasons []pb.SkipReason) error {
	var skipped []*pb.SkippedUrl
	for _, i := range chosen {
		leavesSite := reasons[i] == pb.SkipReason_SKIP_REASON_OTHER_HOST && leads[i].Source != pb.Source_SOURCE_LIST
		if reasons[i] != crawl.Admissible && !leavesSite {
			skipped = append(skipped, &pb.SkippedUrl{Discovered: leads[i].offer().Found, Reason: reasons[i]})
		}
	}
	if err := f.run.PublishSkipped(ctx, skipped); err != nil {
		return err
	}
	for _, i := range chosen {
		// What stops a redirect, such as the length of its chain, need not stop a link.
		if reasons[i] == crawl.Admissible || leads[i].Source == pb.Source_SOURCE_LINK {
			f.settled.Add(keyOf(leads[i].URL), reasons[i])
		}
	}
	return nil
}

package aggregate

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/crawlresult"
	"github.com/crawlsight/crawlsight/internal/model/urlscope"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// endOf returns the path at which a redirect chain starts, the URL at which it ends, and whether their paths differ.
// It drops the query of a login, and any query that holds the return path, because neither names a page.
func endOf(chain []string) (fromPath string, end weburl.URL, changesPath bool) {
	start := weburl.FromString(chain[0])
	end = weburl.FromString(chain[len(chain)-1])
	decode := func(escaped string) string {
		for range 2 { // a path's own escapes are escaped again in a query
			if unescaped, err := url.PathUnescape(escaped); err == nil {
				escaped = unescaped
			}
		}
		return escaped
	}
	if end.LooksLikeLogin() || strings.Contains(decode(end.Query), decode(start.Path)) {
		end.Query = ""
	}
	return start.Path, end, start.Path != end.Path
}

// A destination is a page at which redirects end.
// URLs that differ only in their query are one destination if they have the same title and text.
type destination struct {
	url weburl.URL
	// title and text are hashes. Both are 0 for a page without text.
	title, text uint64
}

func (c *pageClassifier) destinationOf(chain []string, end weburl.URL) destination {
	content, _ := c.evidence.Links.contentAt(chain[len(chain)-1])
	if !content.hasText {
		return destination{url: end}
	}
	end.Query = ""
	return destination{url: end, title: content.title, text: content.text}
}

func (d destination) hash() uint64 { return xxh3.HashStringSeed(d.url.String(), d.title^d.text<<1) }

// chainOf follows a page's redirects until they end, loop or pass the limit. The chain starts with the page itself.
func (c *pageClassifier) chainOf(p *Page) (chain []string, loops bool) {
	chain = []string{p.URL}
	next := crawlresult.RedirectTarget(p.PageFetched)
	for next != "" && !c.tooLong(chain) && !loops {
		loops = slices.Contains(chain, next)
		chain = append(chain, next)
		next = c.evidence.Links.redirectFrom(next)
	}
	return chain, loops
}

// leadsTo returns the weburl.Hash of the end of a page's chain, or 0 if it does not redirect.
// A block or a server error does not show that an earlier redirect is gone.
func leadsTo(p *Page, chain []string) uint64 {
	switch {
	case len(chain) > 1:
		return weburl.Hash(chain[len(chain)-1])
	case kindOf(p) == unreadPage, p.Status >= http.StatusInternalServerError:
		return p.History.GetLeadsTo()
	}
	return 0
}

// listedRedirects is where the redirects of listed URLs lead. A site can have one for every page, so it holds hashes.
type listedRedirects struct {
	// sources maps each URL in the chain of a listed URL to the first such listed URL.
	// That is "" if it is the URL's own referrer, as it nearly always is.
	sources map[xxh3.Uint128]string
	// redirectsTo counts, by the hash of each destination, the other listed paths whose redirects end there.
	redirectsTo map[uint64]int
	// ends is keyed by the weburl.Hash of the end of a chain.
	ends map[uint64]chainEnd
	// lastScores holds, by weburl.Hash, the last scores of both URLs of each page that has just moved, listed or not.
	lastScores map[uint64]scorePair
}

// A chainEnd is what a page takes over from the listed URL that redirects to it.
type chainEnd struct {
	// lastResult is the inventory.ResultID of that URL's last check, if it has ever served a page.
	lastResult uint64
	// isRecheck means that the URL was picked for a failure.
	isRecheck bool
}

// A scorePair is a page's two scores. Both are nil if it has none.
type scorePair struct{ search, ai *pb.PageScore }

func (c *pageClassifier) followListedRedirects() error {
	c.listedRedirects = listedRedirects{
		sources:     map[xxh3.Uint128]string{},
		redirectsTo: map[uint64]int{},
		ends:        map[uint64]chainEnd{},
		lastScores:  map[uint64]scorePair{},
	}
	counted := map[uint64]struct{}{}
	home := c.start.WithPath("/").String()
	return c.evidence.eachRedirect(func(p *Page) error {
		chain, loops := c.chainOf(p)
		c.passOnScores(p, chain[len(chain)-1])
		if !p.Listed && p.URL != home || c.isPrivate(p.URL) {
			return nil
		}
		for _, hop := range chain[1:] {
			c.addSource(xxh3.HashString128(hop), p.URL)
		}
		c.addEnd(p, weburl.Hash(chain[len(chain)-1]))
		fromPath, end, changesPath := endOf(chain)
		if !changesPath || loops || c.tooLong(chain) {
			return nil
		}
		to := c.destinationOf(chain, end).hash()
		route := xxh3.HashStringSeed(fromPath, to)
		if _, isCounted := counted[route]; !isCounted {
			counted[route] = struct{}{}
			c.redirectsTo[to]++
		}
		return nil
	})
}

func (l listedRedirects) addEnd(source *Page, hash uint64) {
	end := l.ends[hash]
	end.isRecheck = end.isRecheck || source.Discovered.GetPlannedFor() == pb.PlanReason_PLAN_REASON_FAILURE
	if source.History.GetWords() > 0 {
		end.lastResult = source.History.GetResult()
	}
	if end != (chainEnd{}) {
		l.ends[hash] = end
	}
}

// passOnScores gives a page's last scores to the URL that it has moved to. The page has not left the site,
// and would otherwise count twice.
func (c *pageClassifier) passOnScores(p *Page, to string) {
	content, _ := c.evidence.Links.contentAt(to)
	isSamePage := content.headline() != 0 && content.headline() == p.History.GetHeadline()
	end := weburl.Hash(to)
	if _, isTaken := c.lastScores[end]; isSamePage && !isTaken && p.History.Search != nil {
		c.lastScores[weburl.Hash(p.URL)], c.lastScores[end] = scorePair{}, scorePair{p.History.Search, p.History.Ai}
	}
}

// lastScoresOf returns a page's scores in the last run, at whichever URL it had then.
func (l listedRedirects) lastScoresOf(p *Page) scorePair {
	if len(l.lastScores) > 0 {
		if moved, hasMoved := l.lastScores[weburl.Hash(p.URL)]; hasMoved {
			return moved
		}
	}
	return scorePair{p.History.GetSearch(), p.History.GetAi()}
}

func (c *pageClassifier) addSource(hop xxh3.Uint128, from string) {
	target, wasAdmitted := c.evidence.Links.targets[hop]
	if _, hasSource := c.sources[hop]; hasSource || !wasAdmitted {
		return
	}
	if target.referrer == xxh3.HashString(from) {
		from = ""
	}
	c.sources[hop] = from
}

// redirectedFrom returns a listed URL whose redirects lead to a page, or "".
func (l listedRedirects) redirectedFrom(p *Page) string {
	if len(l.sources) == 0 {
		return ""
	}
	from, found := l.sources[xxh3.HashString128(p.URL)]
	if found && from == "" {
		return p.Discovered.GetReferrer()
	}
	return from
}

// missedDeadline reports whether the run would have gone on to the end of a chain, had it had the time.
func (c *pageClassifier) missedDeadline(chain []string) bool {
	if c.evidence.Settings.Deadline == nil || c.evidence.Links.wasReached(chain[len(chain)-1]) {
		return false
	}
	from, end := weburl.FromString(chain[len(chain)-2]), weburl.FromString(chain[len(chain)-1])
	return c.scope.SkipReason(end, pb.Source_SOURCE_REDIRECT) == urlscope.Admissible &&
		!from.RedirectsToInterstitial(end, false)
}

func (c *pageClassifier) tooLong(chain []string) bool {
	return len(chain)-1 > int(c.evidence.Settings.Limits.Redirects)
}

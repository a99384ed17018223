package aggregate

import (
	"cmp"

	"github.com/zeebo/xxh3"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/model/crawlresult"
	"github.com/crawlsight/crawlsight/internal/model/httpstatus"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// Links holds the response of each URL that a redirect or a canonical link points to.
// The zero value is empty and ready for use.
type Links struct {
	// targets can have an entry for every page, so both its keys and its values are hashes.
	targets map[xxh3.Uint128]target
	// redirects holds where those targets lead that redirect themselves.
	redirects map[string]string
}

type target struct {
	// status is 0 unless the site answered with a page, an error or a redirect.
	status    uint32
	isReached bool
	referrer  uint64
	content   contentHashes
}

// contentHashes is what two pages are compared by. An empty title or H1 is 0.
type contentHashes struct {
	text, title, h1 uint64
	isHTML, hasText bool
}

func hashContent(facts *pb.PageFacts) contentHashes {
	hash := func(s string) uint64 {
		if s == "" {
			return 0
		}
		return xxh3.HashString(s)
	}
	return contentHashes{
		text:    facts.GetTextHash(),
		title:   hash(facts.GetTitle()),
		h1:      hash(facts.GetH1()),
		isHTML:  facts != nil,
		hasText: facts.GetWords() > 0,
	}
}

func (c contentHashes) headline() uint64 { return cmp.Or(c.h1, c.title) }

// isAlike reports whether two pages have the same text, title or H1. Two files that are not HTML count as alike,
// since their contents are not read.
func (c contentHashes) isAlike(other contentHashes) bool {
	if !c.isHTML || !other.isHTML {
		return c.isHTML == other.isHTML
	}
	sameTitle := c.title != 0 && c.title == other.title
	sameH1 := c.h1 != 0 && c.h1 == other.h1
	return c.text == other.text || sameTitle || sameH1
}

// PointsTo returns the URL that a response redirects to, or else names as its canonical, or "".
func PointsTo(page *pb.PageFetched) string {
	return cmp.Or(crawlresult.RedirectTarget(page), crawlresult.Canonical(page))
}

// Add records a page. It must be called for every page that is the target of a redirect or a canonical link.
func (l *Links) Add(p *Page) {
	if l.targets == nil {
		l.targets, l.redirects = map[xxh3.Uint128]target{}, map[string]string{}
	}
	t := target{
		isReached: p.Outcome != pb.Outcome_OUTCOME_NOT_REACHED,
		referrer:  xxh3.HashString(p.Discovered.GetReferrer()),
	}
	switch p.Outcome {
	case pb.Outcome_OUTCOME_REDIRECTED:
		t.status = p.Status
	case pb.Outcome_OUTCOME_FETCHED:
		t.status, t.content = p.Status, hashContent(p.Facts)
	default:
	}
	l.targets[xxh3.HashString128(p.URL)] = t
	if to := crawlresult.RedirectTarget(p.PageFetched); to != "" {
		l.redirects[p.URL] = to
	}
}

// redirectFrom returns where a target redirects to, or "".
func (l *Links) redirectFrom(url string) string { return l.redirects[url] }

func (l *Links) wasReached(url string) bool { return l.targets[xxh3.HashString128(url)].isReached }

// statusAt returns a target's status, or 0 if it is not known.
func (l *Links) statusAt(url string) int { return int(l.targets[xxh3.HashString128(url)].status) }

// canonicalOf returns the other URL that a page names as its canonical, with that URL's response if it is known.
func (l *Links) canonicalOf(p *Page) rules.Canonical {
	canonical := rules.Canonical{URL: crawlresult.Canonical(p.PageFetched)}
	if canonical.URL == "" {
		return canonical
	}
	t := l.targets[xxh3.HashString128(canonical.URL)]
	canonical.Status, canonical.RedirectTo = t.status, l.redirectFrom(canonical.URL)
	canonical.Alike = t.status/100 == 2 && hashContent(p.Facts).isAlike(t.content)
	return canonical
}

// contentAt returns the content of a redirect's target. It returns false if that URL was not fetched, or was blocked.
func (l *Links) contentAt(url string) (contentHashes, bool) {
	t := l.targets[xxh3.HashString128(url)]
	if t.status == 0 || l.redirectFrom(url) != "" || httpstatus.IsDenial(int(t.status)) {
		return contentHashes{}, false
	}
	return t.content, true
}

// Package robotspolicy turns one origin's robots.txt into a verdict for every crawler.
// It applies each vendor's fallback token, and the rules for a file that cannot be read.
package robotspolicy

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/version"
	"github.com/crawlsight/crawlsight/pkg/bots"
	"github.com/crawlsight/crawlsight/pkg/robotstxt"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// The crawlers that rules name.
const (
	Googlebot     = "Googlebot"
	GooglebotNews = "Googlebot-News"
	Bingbot       = "Bingbot"
)

// MaxCrawlDelay is the longest Crawl-delay that is not reported. The threshold is Crawlsight's own.
const MaxCrawlDelay = 5 * time.Second

// TokensInUse returns the wildcard, and the token of each crawler that is not legacy.
func TokensInUse(crawlers []bots.Bot) []string {
	tokens := []string{robotstxt.Wildcard}
	for _, bot := range crawlers {
		if !bot.Legacy {
			tokens = append(tokens, bot.Token)
		}
	}
	return tokens
}

// The values of Verdict.Via: which group of robots.txt applies to the crawler.
const (
	ViaOwn      = "own"
	ViaFallback = "fallback"
	ViaWildcard = "*"
	ViaNone     = "none"
)

// A Policy is an origin's robots.txt, ready for any number of URLs. It is safe for concurrent use.
type Policy struct {
	Snapshot *pb.RobotsSnapshot
	File     *robotstxt.File
	Bots     []bots.Bot
	// Everyone is the group for a crawler that the file does not name.
	Everyone *robotstxt.Group

	groups map[string]*robotstxt.Group // by crawler token; crawlers that obey the same group share it
	own    *robotstxt.Group
	// signals holds each group's Content-Signal lines. The key nil holds the file-wide lines.
	signals map[*robotstxt.Group]signalLines
}

// NoResponse returns the snapshot of a robots.txt that gave no response.
func NoResponse(origin, reason string) *pb.RobotsSnapshot {
	return &pb.RobotsSnapshot{Origin: origin, State: pb.RobotsState_ROBOTS_STATE_NO_RESPONSE, Reason: reason}
}

// NewPolicy parses a snapshot for the given crawlers.
func NewPolicy(snapshot *pb.RobotsSnapshot, crawlers []bots.Bot) *Policy {
	file := robotstxt.Parse(snapshot.Body)
	p := &Policy{
		Snapshot: snapshot,
		File:     file,
		Bots:     crawlers,
		Everyone: file.Group(),
		groups:   map[string]*robotstxt.Group{},
		own:      file.Group(version.Token),
	}
	p.signals = map[*robotstxt.Group]signalLines{nil: parseSignals(file.FileWide(SignalField))}
	distinct := map[string]*robotstxt.Group{}
	for _, bot := range crawlers {
		group := file.Group(bot.Tokens()...)
		if distinct[group.Token] == nil {
			distinct[group.Token] = group
			p.signals[group] = parseSignals(group.Extensions(SignalField))
		}
		p.groups[bot.Token] = distinct[group.Token]
	}
	return p
}

// URL is the address of the robots.txt.
func (p *Policy) URL() string { return p.Snapshot.Origin + "/robots.txt" }

// Known reports whether Crawlsight saw what real crawlers see: the file, or that there is no file.
func (p *Policy) Known() bool { return IsKnown(p.Snapshot) }

// IsKnown is Policy.Known for a file that has not been parsed.
func IsKnown(snapshot *pb.RobotsSnapshot) bool {
	return snapshot.State == pb.RobotsState_ROBOTS_STATE_READ || snapshot.State == pb.RobotsState_ROBOTS_STATE_MISSING
}

// NamesSitemap reports whether a Sitemap line has an absolute URL, as it must.
func (p *Policy) NamesSitemap() bool {
	return slices.ContainsFunc(p.File.Sitemaps(), func(d robotstxt.Directive) bool {
		_, err := weburl.Parse(d.Value)
		return err == nil
	})
}

// unreachable reports whether robots.txt gave a 5xx or no response, which disallows the whole origin (RFC 9309).
func (p *Policy) unreachable() bool {
	state := p.Snapshot.State
	return state == pb.RobotsState_ROBOTS_STATE_SERVER_ERROR || state == pb.RobotsState_ROBOTS_STATE_NO_RESPONSE
}

// Group returns the rules for one of the policy's crawlers, named as in the table.
func (p *Policy) Group(token string) *robotstxt.Group { return p.groups[token] }

// Path is what robots.txt patterns are matched against.
func Path(u weburl.URL) string { return robotstxt.Escape(u.RequestURI()) }

func (p *Policy) check(group *robotstxt.Group, path string) robotstxt.Verdict {
	switch {
	case path == "/robots.txt":
		return robotstxt.Verdict{Allowed: true}
	case p.unreachable():
		return robotstxt.Verdict{}
	}
	return group.Check(path)
}

// DisallowReason says why Crawlsight itself may not fetch u, or returns "" if it may.
func (p *Policy) DisallowReason(u weburl.URL) string {
	switch v := p.check(p.own, Path(u)); {
	case v.Allowed:
		return ""
	case p.unreachable():
		return "robots.txt could not be read, so the whole site is disallowed for Crawlsight: " + p.Snapshot.Reason
	default:
		return fmt.Sprintf("robots.txt line %d disallows it for Crawlsight: %s", v.Line, v.Rule)
	}
}

// CrawlDelay is the Crawl-delay that applies to Crawlsight.
func (p *Policy) CrawlDelay() time.Duration {
	delay, _ := p.own.CrawlDelay()
	return delay
}

// A Verdict is one crawler's access to one URL.
type Verdict struct {
	robotstxt.Verdict
	Bot *bots.Bot
	// Group is the token of the group that the crawler obeys. Via says why that group applies.
	Group, Via string
	// Certain is false when robots.txt could not be read, or the vendor's rule is unclear.
	Certain bool
	// Misspelt means that the verdict is uncertain because it depends on a line that only Google is known to read.
	Misspelt bool
	// Managed means that a CDN added the deciding line.
	Managed bool
}

// Blocked reports whether a line of robots.txt certainly disallows the URL for the crawler.
func (v Verdict) Blocked() bool { return !v.Allowed && v.Certain }

// Verdicts holds a Verdict for each crawler, in the order of the table.
type Verdicts []Verdict

// Of returns the verdict for a token. A crawler that is not in the table is not Blocked.
func (vs Verdicts) Of(token string) Verdict {
	if i := slices.IndexFunc(vs, func(v Verdict) bool { return v.Bot.Token == token }); i >= 0 {
		return vs[i]
	}
	return Verdict{}
}

// Verdict judges u for one of the policy's crawlers.
func (p *Policy) Verdict(token string, u weburl.URL) robotstxt.Verdict {
	return p.check(p.groups[token], Path(u))
}

// Verdicts judges u for every crawler, matching once for each distinct group.
func (p *Policy) Verdicts(u weburl.URL) Verdicts {
	path := Path(u)
	managed := p.File.Managed()
	byGroup := map[*robotstxt.Group]robotstxt.Verdict{}
	verdicts := make(Verdicts, len(p.Bots))
	for i := range p.Bots {
		bot := &p.Bots[i]
		group := p.groups[bot.Token]
		verdict, done := byGroup[group]
		if !done {
			verdict = p.check(group, path)
			byGroup[group] = verdict
		}
		verdicts[i] = Verdict{
			Verdict: verdict,
			Bot:     bot,
			Group:   group.Token,
			Via:     via(bot, group),
			Certain: p.Known(),
			Managed: managed.Contain(verdict.Line),
		}
	}
	for i, v := range verdicts {
		if p.Known() && path != "/robots.txt" && !v.Bot.ReadsAsGoogle() && IsMisspelt(p.File, v.Bot.Tokens(), path) {
			verdicts[i].Certain, verdicts[i].Misspelt = false, true
		}
		// A crawler that follows the search engines' rules may ignore a wildcard Disallow that exempts them.
		mayBeExempt := v.Bot.FollowsSearch && v.Via == ViaWildcard && !v.Allowed
		if mayBeExempt && (verdicts.Of(Googlebot).Allowed || verdicts.Of(Bingbot).Allowed) {
			verdicts[i].Certain = false
		}
	}
	return verdicts
}

// IsMisspelt reports whether a crawler's verdict on a path would be the opposite
// without the lines that only Google is known to read.
func IsMisspelt(file *robotstxt.File, tokens []string, path string) bool {
	strict := file.Strict()
	return strict != file && strict.Group(tokens...).Check(path).Allowed != file.Group(tokens...).Check(path).Allowed
}

func via(bot *bots.Bot, group *robotstxt.Group) string {
	switch {
	case group.Token == "":
		return ViaNone
	case group.Token == robotstxt.Wildcard:
		return ViaWildcard
	case strings.EqualFold(group.Token, bot.Token):
		return ViaOwn
	}
	return ViaFallback
}

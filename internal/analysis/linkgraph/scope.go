package linkgraph

import (
	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	"github.com/crawlsight/crawlsight/internal/model/urlscope"
	"github.com/crawlsight/crawlsight/pkg/bots"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// A scope sorts a site's URLs into the groups that robots.txt cannot tell apart.
type scope struct {
	urlscope.Scope
	settings *pb.Settings
	// crawlers holds the tokens of the crawlers that find pages by links.
	crawlers []string
	policies map[string]*robotspolicy.Policy
	keys     *inventory.Patterns
	byKey    map[uint64]uint32
	groups   []group
}

// A group is the URLs that are blocked for the same crawlers.
type group struct {
	blocked map[string]bool
	// unread counts those whose links are not all known. firstUnread is one of them.
	unread      int
	firstUnread string
}

func newScope(options Options) *scope {
	s := &scope{
		Scope:    urlscope.New(options.Settings),
		settings: options.Settings,
		policies: map[string]*robotspolicy.Policy{},
		keys:     inventory.NewPatterns(inventory.PatternsInUse(options.Settings, options.Robots)),
		byKey:    map[uint64]uint32{},
	}
	table := robotspolicy.Crawlers(options.Settings)
	for _, bot := range table {
		if bot.Fetches() && bot.Is(bots.Search, bots.Retrieval, bots.Training) {
			s.crawlers = append(s.crawlers, bot.Token)
		}
	}
	for _, snapshot := range options.Robots {
		s.policies[snapshot.Origin] = robotspolicy.NewPolicy(snapshot, table)
	}
	return s
}

func (s *scope) groupOf(u weburl.URL) uint32 {
	key := s.keys.Key(u)
	at, exists := s.byKey[key]
	if exists {
		return at
	}
	blocked := map[string]bool{}
	if policy := s.policies[u.Origin()]; policy != nil && policy.Known() {
		for _, verdict := range policy.Verdicts(u) {
			if verdict.Blocked() {
				blocked[verdict.Bot.Token] = true
			}
		}
	}
	at = uint32(len(s.groups))
	s.groups = append(s.groups, group{blocked: blocked})
	s.byKey[key] = at
	return at
}

// mayStayUnread reports whether a URL is a login page, an account page or a crawl trap. No crawler would use its links.
func (s *scope) mayStayUnread(u weburl.URL) bool {
	return urlscope.IsTrap(s.SkipReason(u, pb.Source_SOURCE_LINK)) || u.LooksLikeLogin() || u.LooksLikeAccount()
}

// blockedFor says for each group whether a crawler may not fetch it.
func (s *scope) blockedFor(crawler string) []bool {
	blocked := make([]bool, len(s.groups))
	for i, g := range s.groups {
		blocked[i] = g.blocked[crawler]
	}
	return blocked
}

// unreadAmong counts the unread URLs that are not blocked, and returns one of them if it can.
func (s *scope) unreadAmong(blocked []bool) (urls int, example string) {
	for i, g := range s.groups {
		if !blocked[i] {
			urls += g.unread
			if example == "" || g.firstUnread != "" && g.firstUnread < example {
				example = g.firstUnread
			}
		}
	}
	return urls, example
}

package inventory

import (
	"maps"
	"slices"
	"time"

	"github.com/zeebo/xxh3"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/crawlsight/crawlsight/internal/base/sorted"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	"github.com/crawlsight/crawlsight/internal/model/segment"
	"github.com/crawlsight/crawlsight/pkg/robotstxt"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// patternMemory is how long keys still tell apart the URLs of a pattern that is no longer in use.
// For that long, a run's URLs can be counted against an earlier run's robots.txt.
const patternMemory = 90 * 24 * time.Hour

// Patterns gives each URL a key: a hash of its origin and of the patterns that it matches.
// URLs with one key have the same robots.txt verdicts and the same filters, so one of them is judged for all.
// A key stays valid when lines move, when crawlers are added and when patterns are removed.
//
// It is not safe for concurrent use.
type Patterns struct {
	paths      *robotstxt.PatternSet
	pathHashes []uint64
	absolute   []weburl.Pattern
	matches    []int
}

// NewPatterns takes patterns in the notation of robots.txt.
func NewPatterns(patterns []string) *Patterns {
	p := &Patterns{}
	var paths []string
	for _, pattern := range sorted.Distinct(patterns) {
		switch pattern := weburl.Pattern(pattern); {
		case matchesAll(string(pattern)):
		case pattern.IsAbsolute():
			p.absolute = append(p.absolute, pattern)
		default:
			paths = append(paths, pattern.Escaped())
			p.pathHashes = append(p.pathHashes, xxh3.HashString(string(pattern)))
		}
	}
	p.paths = robotstxt.NewPatternSet(paths)
	return p
}

func matchesAll(pattern string) bool {
	return pattern == "" || pattern == "/" || pattern == "*" || pattern == "/*"
}

// Key returns a URL's key.
func (p *Patterns) Key(u weburl.URL) uint64 {
	key := xxh3.HashStringSeed(u.Host, uint64(len(u.Scheme)))
	p.matches = p.paths.AppendMatches(p.matches[:0], robotspolicy.Path(u))
	for _, at := range p.matches {
		key += p.pathHashes[at]
	}
	for _, pattern := range p.absolute {
		if pattern.Matches(u) {
			key += xxh3.HashString(string(pattern))
		}
	}
	return key
}

// PatternsInUse returns the patterns of a run's robots.txt files and of its settings.
func PatternsInUse(settings *pb.Settings, robots []*pb.RobotsSnapshot) []string {
	// The home page is always intended for indexing, and robots.txt is always allowed.
	patterns := slices.Concat([]string{"/$", "/robots.txt$"}, settings.Include, settings.Exclude)
	patterns = append(patterns, segment.URLPatterns(settings.Segments)...)
	for _, e := range settings.Expect {
		patterns = append(patterns, e.Url)
	}
	for _, d := range settings.Policy {
		patterns = append(patterns, d.Pattern)
	}
	for _, snapshot := range robots {
		patterns = append(patterns, robotspolicy.NewPolicy(snapshot, robotspolicy.Crawlers(settings)).Patterns()...)
	}
	return slices.DeleteFunc(patterns, matchesAll)
}

// KeysCover reports whether the keys of the run that stored a history tell apart the URLs of some patterns.
func KeysCover(history *pb.SiteHistory, patterns []string) bool {
	return !slices.ContainsFunc(patterns, func(pattern string) bool {
		return history.GetPatterns()[weburl.Pattern(pattern).Escaped()] == nil
	})
}

// rememberPatterns adds the patterns that are in use to those that were. It reports whether any is new.
func rememberPatterns(
	earlier map[string]*timestamppb.Timestamp, inUse []string, now time.Time,
) (all map[string]*timestamppb.Timestamp, hasNew bool) {
	all = map[string]*timestamppb.Timestamp{}
	maps.Copy(all, earlier)
	for _, pattern := range inUse {
		pattern = weburl.Pattern(pattern).Escaped() // a message's strings must be valid UTF-8
		hasNew = hasNew || all[pattern] == nil
		all[pattern] = timestamppb.New(now)
	}
	maps.DeleteFunc(all, func(_ string, lastUsed *timestamppb.Timestamp) bool {
		return now.Sub(lastUsed.AsTime()) > patternMemory
	})
	return all, hasNew
}

package inventory

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/crawlsight/crawlsight/internal/analysis/templates"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	"github.com/crawlsight/crawlsight/internal/model/urlscope"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

const (
	day = 24 * time.Hour
	// MaxUnseen is how long a transient URL is kept after anything last led to it.
	MaxUnseen = 30 * day
	// seenPrecision keeps a link that is seen every night from being stored every night.
	seenPrecision = 7 * day
)

// A Run is the run on whose behalf the inventory is read.
type Run struct {
	ID        string
	StartedAt time.Time
	Settings  *pb.Settings
	// Files holds its results for robots.txt and sitemaps.
	Files           []*pb.StageResult
	SitemapsSkipped bool
	// SawAllLinks means that it has read every page that the site links to.
	SawAllLinks bool
	// OtherPatterns holds the patterns that other runs' settings use.
	OtherPatterns []string
}

// RobotsAmong returns the robots.txt files among a run's results.
func RobotsAmong(files []*pb.StageResult) (snapshots []*pb.RobotsSnapshot) {
	for _, file := range files {
		if file.Robots != nil {
			snapshots = append(snapshots, file.Robots)
		}
	}
	return snapshots
}

// A Reader turns Records into Entries. It is not safe for concurrent use.
type Reader struct {
	// Sitemaps, Patterns and HasSubdomains are the site's, with what the run has added.
	Sitemaps      Sitemaps
	Patterns      map[string]*timestamppb.Timestamp
	HasSubdomains bool
	// Rekey has the key of every URL worked out again. It is set if the run has a new pattern.
	Rekey bool

	run       Run
	startedAt int64
	place     func(weburl.URL) templates.Place
	keys      *Patterns
	// scope is the run's. siteScope has all the site's hosts.
	scope, siteScope urlscope.Scope
	policies         map[string]*robotspolicy.Policy
	listings         map[string]listing
	byKey            map[uint64]keyFacts
	entry            Entry
}

// A listing says which of a sitemap's stored sources are current.
type listing struct {
	since     int64
	isReadNow bool
}

// keyFacts is what holds for all the URLs with one key.
type keyFacts struct {
	skip       pb.SkipReason
	disallowed bool
}

// NewReader takes what the site's earlier runs have stored. Place is called only for URLs that are not stored yet.
func NewReader(
	run Run, history *pb.SiteHistory, sitemaps Sitemaps, place func(weburl.URL) templates.Place,
) *Reader {
	r := &Reader{
		Sitemaps:      sitemaps.After(run),
		HasSubdomains: history.GetHasSubdomains() || run.Settings.IncludeSubdomains,
		run:           run,
		startedAt:     run.StartedAt.UnixMilli(),
		place:         place,
		scope:         urlscope.New(run.Settings),
		policies:      map[string]*robotspolicy.Policy{},
		listings:      map[string]listing{},
		byKey:         map[uint64]keyFacts{},
	}
	r.siteScope = urlscope.New(&pb.Settings{StartUrl: run.Settings.StartUrl, IncludeSubdomains: r.HasSubdomains})
	robots := RobotsAmong(run.Files)
	inUse := append(PatternsInUse(run.Settings, robots), run.OtherPatterns...)
	r.Patterns, r.Rekey = rememberPatterns(history.GetPatterns(), inUse, run.StartedAt)
	r.keys = NewPatterns(slices.Collect(maps.Keys(r.Patterns)))
	for _, snapshot := range robots {
		r.policies[snapshot.Origin] = robotspolicy.NewPolicy(snapshot, nil)
	}
	for url, file := range r.Sitemaps {
		if !isGone(file) {
			r.listings[url] = listing{since: file.StoredAt.AsTime().UnixMilli()}
		}
	}
	for _, file := range run.Files {
		if l, exists := r.listings[file.Url]; exists && file.SitemapCopy.GetStoredBy() != "" {
			r.listings[file.Url] = listing{l.since, true}
		}
	}
	return r
}

// Read returns a URL's Entry, which is valid until the next call.
func (r *Reader) Read(record *Record) *Entry {
	e := &r.entry
	*e = Entry{URL: record.URL, Changed: e.Changed[:0]}
	for _, check := range record.Checks {
		e.addCheck(check, r.run)
	}
	link := r.readSightings(e, record)
	if len(record.Sources) > 0 {
		r.readSources(e, record)
	} else if !r.readNewURL(e, record, link) {
		return e
	}
	e.Known = true
	e.IsNew = e.FirstSeen >= r.startedAt
	r.addEntries(e, record)
	if !e.Listed {
		r.keepUnlisted(e, record, link)
	}
	r.judge(e, link)
	return e
}

// readSightings returns the sighting, other than in a sitemap, that makes the URL known. It returns nil if none does.
func (r *Reader) readSightings(e *Entry, record *Record) (link *Sighting) {
	const overBudget = pb.SkipReason_SKIP_REASON_OVER_BUDGET
	for i := range record.Sightings {
		s := &record.Sightings[i]
		e.Admitted = e.Admitted || s.Admitted
		if s.IsEntry {
			continue
		}
		if s.Skip != urlscope.Admissible && (e.Skip == urlscope.Admissible || e.Skip == overBudget) {
			e.Skip = s.Skip
		}
		isUsable := s.Skip == urlscope.Admissible || s.Skip == overBudget
		isFromPlan := s.Source == pb.Source_SOURCE_INVENTORY || s.Source == pb.Source_SOURCE_SITEMAP
		if isUsable && !isFromPlan && (link == nil || s.Admitted) {
			link = s
		}
	}
	if e.Admitted {
		e.Skip = urlscope.Admissible
	}
	return link
}

func (r *Reader) readSources(e *Entry, record *Record) {
	latest := &record.Sources[0]
	firstSeen := latest.FirstSeen
	for i := range record.Sources {
		if s := &record.Sources[i]; s.SeenAt > latest.SeenAt {
			latest = s
		}
		firstSeen = min(firstSeen, record.Sources[i].FirstSeen)
	}
	e.Source = Source{Key: latest.Key, Stratum: latest.Stratum, FirstSeen: firstSeen}
	if r.Rekey {
		e.Key = r.keys.Key(weburl.FromString(e.URL))
	}
	for i := range record.Sources {
		s := &record.Sources[i]
		if s.Key != e.Key {
			s.Key = e.Key
			e.Changed = append(e.Changed, *s)
		}
		if s.Sitemap == "" {
			continue
		}
		if l, exists := r.listings[s.Sitemap]; exists && s.SeenAt >= l.since {
			e.list(s.Sitemap, s.Modified, l.isReadNow)
		} else if !slices.ContainsFunc(record.Sightings, func(o Sighting) bool { return o.Referrer == s.Sitemap }) {
			e.Stale++
		}
	}
}

func (e *Entry) list(sitemap string, modified int64, isNow bool) {
	e.Listed, e.ListedNow = true, e.ListedNow || isNow
	e.FoundBy, e.Sitemap = pb.Source_SOURCE_SITEMAP, min(sitemap, cmp.Or(e.Sitemap, sitemap))
	e.Modified = max(e.Modified, modified)
}

// readNewURL works out what is stored for a URL that has no source yet. It returns false if the URL is not to be kept.
func (r *Reader) readNewURL(e *Entry, record *Record, link *Sighting) bool {
	var isListed bool
	var modified int64
	for _, s := range record.Sightings {
		if s.IsEntry {
			isListed, modified = true, max(modified, s.Modified)
		}
	}
	hasResult := e.Admitted || e.Attempt.At != 0
	if !isListed && !hasResult && link == nil {
		return false
	}
	u, err := weburl.Parse(e.URL)
	if err != nil || !r.siteScope.HasHost(u) && !hasResult {
		return false
	}
	e.Place = r.place(u)
	if !isListed && !hasResult && MayBeVariant(u, e.Kind) {
		return false
	}
	e.Key = r.keys.Key(u)
	e.FirstSeen = min(r.startedAt, cmp.Or(e.Attempt.At, r.startedAt))
	thisYear := r.run.StartedAt.Year()
	e.Year = yearIn(u.Path, thisYear+1)
	if e.Year == 0 && modified > 0 {
		e.Year = uint16(min(time.UnixMilli(modified).UTC().Year(), thisYear))
	}
	return true
}

// addEntries adds the sitemaps in which this run has read the URL.
func (r *Reader) addEntries(e *Entry, record *Record) {
	for _, s := range record.Sightings {
		if !s.IsEntry {
			continue
		}
		e.list(s.Referrer, s.Modified, true)
		isStored := func(stored Source) bool { return stored.Sitemap == s.Referrer && stored.SeenAt >= r.startedAt }
		if !slices.ContainsFunc(record.Sources, isStored) {
			source := e.Source
			source.Sitemap, source.Modified, source.SeenAt = s.Referrer, s.Modified, r.startedAt
			e.Changed = append(e.Changed, source)
		}
	}
}

// keepUnlisted gives an unlisted URL a source that is not a sitemap, so that stale sources can be deleted.
func (r *Reader) keepUnlisted(e *Entry, record *Record, link *Sighting) {
	at := slices.IndexFunc(record.Sources, func(s Source) bool { return s.Sitemap == "" })
	switch {
	case at >= 0:
		stored := record.Sources[at]
		e.FoundBy, e.Referrer, e.SeenAt = stored.FoundBy, stored.Referrer, stored.SeenAt
		if link == nil || r.startedAt-stored.SeenAt < seenPrecision.Milliseconds() {
			return
		}
	case link != nil:
		e.FoundBy, e.Referrer = link.Source, link.Referrer
	case len(record.Sources) > 0:
		e.FoundBy = pb.Source_SOURCE_SITEMAP
	default:
		e.FoundBy = pb.Source_SOURCE_INVENTORY
	}
	e.SeenAt = r.startedAt
	e.Changed = append(e.Changed, e.Source)
}

func (r *Reader) judge(e *Entry, link *Sighting) {
	facts := r.factsOf(e)
	if facts.skip == urlscope.Admissible && len(e.URL) > int(r.run.Settings.Limits.UrlLength) {
		facts.skip = pb.SkipReason_SKIP_REASON_TOO_LONG
	}
	e.InScope, e.Disallowed = facts.skip == urlscope.Admissible, facts.disallowed
	if facts.skip == pb.SkipReason_SKIP_REASON_OTHER_HOST {
		e.ListedNow = false
	}
	if e.ListedNow && !e.Admitted {
		e.Skip = cmp.Or(facts.skip, e.Skip, pb.SkipReason_SKIP_REASON_OVER_BUDGET)
	}
	if e.IsChecked() {
		e.Transient = !e.Listed && !e.Fetch.Lasting
	} else {
		e.Transient = !e.Listed && (e.Disallowed || e.Attempt.At != 0)
	}
	// With filters, the listed URL may not be in the run's scope.
	e.WaitsForSource = e.IsMoved() && len(r.run.Settings.Include) == 0
	isUnseen := !e.IsMoved() && r.startedAt-max(e.SeenAt, e.Attempt.At) > MaxUnseen.Milliseconds()
	e.Expired = e.Transient && !e.Admitted && link == nil && (isUnseen || r.run.SawAllLinks && e.InScope && !e.IsNew)
}

func (r *Reader) factsOf(e *Entry) keyFacts {
	facts, isCached := r.byKey[e.Key]
	if isCached {
		return facts
	}
	u := weburl.FromString(e.URL)
	facts.skip = r.scope.SkipReason(u, pb.Source_SOURCE_SITEMAP)
	if facts.skip == pb.SkipReason_SKIP_REASON_TOO_LONG {
		facts.skip = urlscope.Admissible // the length is not part of the key
	}
	policy := r.policies[u.Origin()]
	facts.disallowed = policy != nil && policy.Known() && !r.run.Settings.IgnoreRobots && policy.DisallowReason(u) != ""
	r.byKey[e.Key] = facts
	return facts
}

// MayBePage reports whether a URL from outside a crawl, such as one in a log, may be one of the site's pages.
func (r *Reader) MayBePage(u weburl.URL) bool {
	switch r.scope.SkipReason(u, pb.Source_SOURCE_LINK) {
	case urlscope.Admissible, pb.SkipReason_SKIP_REASON_FILTERED:
	default:
		return false
	}
	isFile := func(extension string) bool { return strings.HasSuffix(u.Path, extension) }
	return !strings.HasPrefix(u.Path, "/.well-known/") &&
		!slices.ContainsFunc([]string{".xml", ".txt", ".js", ".mjs", ".json", ".rss", ".atom", ".map", ".md"}, isFile)
}

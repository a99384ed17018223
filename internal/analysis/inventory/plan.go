package inventory

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/crawlsight/crawlsight/internal/model/urlscope"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// The most that each part of a plan may take, in percent. The rotation gets the rest, and at least half.
const (
	fixedPercent   = 10
	changedPercent = 25
	failingPercent = 10
	linkPercent    = 10
	// minFixed lets a small budget have a control sample at all.
	minFixed = 12
	// maxEarlyTemplates is how many templates of a small plan get their control sample ahead of the largest sections.
	maxEarlyTemplates     = 5
	maxDisallowedExamples = 3
)

// ControlPages is the size of the control sample of a template, and of a section.
const ControlPages = 5

// PlanOptions says what a plan is for.
type PlanOptions struct {
	// Size is how many pages the run expects to fetch.
	Size int
	// Unlimited means that the run goes on until it has fetched every URL, in plans of that size.
	Unlimited bool
	Now       time.Time
	// LastRun is when the site's last run started. It is zero for the first.
	LastRun time.Time
	Cursors Cursors
	// Navigation holds the URLs in the site's menus.
	Navigation []string
	// Baseline holds the pages of the run that this one is compared with. They may take the whole plan
	// only if BaselineIsNamed: a run that follows the previous one every night would never move on.
	Baseline        []string
	BaselineIsNamed bool
}

// A Planner picks the URLs that a run fetches, in memory that follows the size of the plan and not that of the site.
type Planner struct {
	PlanOptions
	// candidates counts the URLs that the plan could take, and listed those among them that a sitemap lists.
	candidates, listed int
	// named holds the URLs of Navigation and Baseline.
	named            map[string]candidate
	changed, failing shortlist
	// unseen holds the unlisted URLs that were never requested. rotation holds all others that may be fetched.
	rotation, unseen shortlist
	// waiting holds the listed URLs that were never requested, and that the rotation reaches last.
	waiting shortlist
	// leftovers only fill a budget that is left over. Disallowed URLs have nothing to show, and moved pages are fetched
	// with their old URLs.
	leftovers  shortlist
	byOrigin   *shortlists[string]
	byTemplate *shortlists[string]
	bySection  *shortlists[[2]string]
	// byStratum has a URL that was never requested. sampled holds the strata that need none.
	byStratum *shortlists[stratumKey]
	sampled   map[stratumKey]bool
	// disallowed has an example for each pattern key, so that the run's own pages show what robots.txt blocks.
	disallowed *shortlists[uint64]
}

type stratumKey struct {
	Stratum
	listed bool
}

// NewPlanner returns a Planner without URLs.
func NewPlanner(options PlanOptions) *Planner {
	p := &Planner{
		PlanOptions: options,
		named:       map[string]candidate{},
		changed:     shortlist{size: options.Size * changedPercent / 100},
		failing:     shortlist{size: options.Size * failingPercent / 100},
		rotation:    shortlist{size: options.Size},
		unseen:      shortlist{size: options.Size},
		waiting:     shortlist{size: options.Size / 2},
		leftovers:   shortlist{size: options.Size},
		sampled:     map[stratumKey]bool{},
		byOrigin:    newShortlists[string](1),
		byTemplate:  newShortlists[string](ControlPages),
		bySection:   newShortlists[[2]string](ControlPages),
		disallowed:  newShortlists[uint64](1),
		byStratum:   newShortlists[stratumKey](1),
	}
	for _, url := range slices.Concat(options.Navigation, options.Baseline) {
		p.named[url] = candidate{url: url, source: pb.Source_SOURCE_INVENTORY}
	}
	return p
}

// Add offers a URL to the plan.
func (p *Planner) Add(e *Entry) {
	if !e.Known || !e.InScope || e.Transient || e.Admitted {
		return
	}
	c := candidateOf(e)
	p.candidates++
	if e.Listed {
		p.listed++
	}
	if _, isNamed := p.named[e.URL]; isNamed {
		p.named[e.URL] = c
	}
	origin, path := splitURL(e.URL)
	turn := rank{hash: p.Cursors.distance(origin, path)}
	// This is the hash by which pages are picked for rendering and probing, so those are the same every run too.
	control := rank{hash: xxh3.HashString(path)}
	if e.Disallowed {
		p.leftovers.offer(turn, c)
		p.disallowed.offer(e.Key, origin, control, c)
		return
	}
	if e.WaitsForSource {
		p.leftovers.offer(turn, c)
		return
	}
	p.byOrigin.offer(origin, origin, control, c)
	if e.Listed || e.IsChecked() {
		p.byTemplate.offer(e.Template, origin, control, c)
		p.bySection.offer([2]string{e.Template, e.Section}, origin, control, c)
	}
	if newness, isChanged := p.newness(e); isChanged {
		newness.hash = p.shuffle(path)
		p.changed.offer(newness, c)
	}
	if e.Fetch.Failing || e.Render.Failing || e.Probe.Failing {
		p.failing.offer(rank{hash: p.shuffle(path)}, c)
	}
	p.offerForSampling(e, origin, turn, c)
}

// shuffle gives an order that is new every night. An order by age would follow the rotation's,
// and take just those pages out of its sample.
func (p *Planner) shuffle(requestURI string) uint64 {
	return xxh3.HashStringSeed(requestURI, uint64(p.LastRun.UnixMilli()))
}

func (p *Planner) offerForSampling(e *Entry, origin string, turn rank, c candidate) {
	// URLs that are picked out of turn come from the far end, so that the rotation's sample is not thinned.
	stratum, farEnd := stratumKey{e.Stratum, e.Listed}, rank{hash: ^turn.hash}
	if e.Fetch.Marks.Has(FirstAtRandom) {
		p.sampled[stratum] = true
	}
	switch {
	case c.wasRequested:
		p.rotation.offer(turn, c)
	case e.Listed:
		p.rotation.offer(turn, c)
		p.waiting.offer(farEnd, c)
		p.byStratum.offer(stratum, origin, farEnd, c)
	default:
		p.unseen.offer(turn, c)
		p.byStratum.offer(stratum, origin, farEnd, c)
	}
}

func candidateOf(e *Entry) candidate {
	c := candidate{url: e.URL, source: pb.Source_SOURCE_INVENTORY, isKnown: true, wasRequested: e.RunAt != 0}
	switch {
	case e.Listed:
		c.source, c.referrer = pb.Source_SOURCE_SITEMAP, e.Sitemap
	case e.RunAt != 0:
	case e.FoundBy == pb.Source_SOURCE_ALTERNATE:
		c.source, c.referrer = e.FoundBy, e.Referrer
	case urlscope.IsLink(e.FoundBy):
		c.source, c.referrer = pb.Source_SOURCE_LINK, e.Referrer
	}
	return c
}

func splitURL(url string) (origin, requestURI string) {
	afterScheme := strings.Index(url, "//") + len("//")
	at := afterScheme + strings.IndexByte(url[afterScheme:], '/')
	return url[:at], url[at:]
}

// newness ranks a URL that is new in the sitemaps, or has changed or left them since it was last requested.
// New URLs come first, because a lastmod may be only the clock.
func (p *Planner) newness(e *Entry) (r rank, isChanged bool) {
	modified := e.Modified
	if modified > p.Now.Add(day).UnixMilli() {
		modified = 0
	}
	switch {
	case !e.Listed:
		return rank{tier: 2}, e.Attempt.Marks.Has(WasListed)
	case e.RunAt != 0 && !e.IsChecked(): // it was blocked, or got no response
		return rank{tier: 3}, true
	case e.RunAt != 0:
		return rank{tier: 1, time: -modified}, modified > e.RunAt
	case p.LastRun.IsZero():
		return rank{time: -modified}, modified > 0
	case e.IsNew, e.Attempt.Sweep == Watcher:
		return rank{time: -modified}, true
	}
	return rank{tier: 1, time: -modified}, modified > p.LastRun.UnixMilli()
}

// A Plan is what a run fetches before it follows any link.
type Plan struct {
	// URLs is in order of priority.
	URLs []*pb.UrlDiscovered
	// Fits means that the run has room for every known URL, so links need not compete with them.
	Fits bool
	// Next holds the URLs that take whatever room links leave. Left counts the known URLs that are in neither list.
	Next []*pb.UrlDiscovered
	Left int
}

// Plan returns the first plan of a run. It leaves room for links.
func (p *Planner) Plan() Plan {
	links := p.Size * linkPercent / 100
	b := newPlanBuilder()
	fits := p.Unlimited || p.candidates <= p.Size
	if fits {
		// An unlisted URL waits until the links have run out, which shows whether any still leads to it.
		b.accepts = func(c candidate) bool { return c.source == pb.Source_SOURCE_SITEMAP }
	}
	const startPage = 1
	room, others := p.Size-links-startPage, p.Size/2-links-startPage
	if !fits && p.BaselineIsNamed {
		b.add(p.namedAs(p.Baseline), pb.PlanReason_PLAN_REASON_UNSPECIFIED, p.Size)
	}
	fixed := min(max(p.Size*fixedPercent/100, minFixed), others-min(p.changed.Len(), (others+2)/3))
	b.add(p.fixed(), pb.PlanReason_PLAN_REASON_UNSPECIFIED, len(b.urls)+min(fixed, room-len(b.urls)))
	// Open failures keep half of their share even on a busy news day.
	failures := min(p.failing.Len(), p.Size*failingPercent/200)
	b.add(p.changed.sorted(), pb.PlanReason_PLAN_REASON_UNSPECIFIED, others-failures)
	if !fits {
		b.add(p.failing.sorted(), pb.PlanReason_PLAN_REASON_FAILURE, others)
		b.add(p.namedAs(p.Baseline), pb.PlanReason_PLAN_REASON_UNSPECIFIED, others)
	}
	// A site with many strata must still leave room for a sample by size.
	maps.DeleteFunc(p.byStratum.groups, func(stratum stratumKey, _ *group) bool { return p.sampled[stratum] })
	b.add(firstOfEach(p.byStratum.largestFirst()), pb.PlanReason_PLAN_REASON_SAMPLE, (len(b.urls)+room)/2)
	if p.listed > 0 {
		p.addRotation(b, room, others-len(b.urls))
	} else {
		// Without sitemaps, only links lead to the rest of the site.
		b.add(p.rotation.sorted(), pb.PlanReason_PLAN_REASON_ROTATION, min(room, len(b.urls)+p.Size/4))
		b.add(p.unseen.sorted(), pb.PlanReason_PLAN_REASON_SAMPLE, room)
	}
	first := len(b.urls)
	b.accepts = acceptAll
	p.addRotation(b, p.Size+links, 0) // some may be admitted as links
	// Next is kept for the whole crawl. Without a copy, it would keep the admitted URLs in memory too.
	return Plan{URLs: b.urls[:first], Next: slices.Clone(b.urls[first:]), Fits: fits, Left: p.candidates - b.known}
}

// Rest returns the plan for what is left of a run's budget: only the rotation.
func (p *Planner) Rest() Plan {
	b := newPlanBuilder()
	p.addRotation(b, p.Size, 0)
	return Plan{URLs: b.urls, Left: p.candidates - b.known}
}

func (p *Planner) namedAs(urls []string) (candidates []candidate) {
	for _, url := range urls {
		candidates = append(candidates, p.named[url])
	}
	return candidates
}

// fixed returns the pages that are the same in every run, the most important first.
func (p *Planner) fixed() []candidate {
	byTemplate, bySection := p.byTemplate.largestFirst(), p.bySection.largestFirst()
	navigation, examples := p.namedAs(p.Navigation), firstOfEach(p.disallowed.largestFirst())
	// Long menus must not push out the control samples.
	early := min(len(navigation), p.Size*fixedPercent/300)
	return slices.Concat(
		slices.Concat(byTemplate[:min(len(byTemplate), 1)]...),
		firstOfEach(p.byOrigin.largestFirst()),
		examples[:min(len(examples), maxDisallowedExamples)],
		navigation[:early],
		slices.Concat(byTemplate[:min(len(byTemplate), max(maxEarlyTemplates, p.Size/200))]...),
		slices.Concat(bySection...),
		navigation[early:],
	)
}

// addRotation fills the plan up to a size with the URLs whose turn it is, and with URLs that were never requested.
// Spare is how many of them need not be in their turn.
func (p *Planner) addRotation(b *planBuilder, size, spare int) {
	rotation, unseen, waiting := b.open(&p.rotation), b.open(&p.unseen), b.open(&p.waiting)
	room := max(0, size-len(b.urls))
	// Links can be endless, so they take at most half, unless nothing else is left.
	links := min(len(unseen), room/2)
	// For each URL that the rotation checks again, one that was never checked does not have to wait for its turn.
	rechecks := 0
	for _, c := range rotation[:min(len(rotation), room-links)] {
		if c.wasRequested {
			rechecks++
		}
	}
	early := max(0, min(len(waiting), rechecks, spare-links))

	b.add(rotation, pb.PlanReason_PLAN_REASON_ROTATION, size-links-early)
	b.add(waiting[:early], pb.PlanReason_PLAN_REASON_UNSPECIFIED, size-links)
	b.add(unseen, pb.PlanReason_PLAN_REASON_SAMPLE, size)
	b.add(rotation, pb.PlanReason_PLAN_REASON_ROTATION, size)
	b.add(p.leftovers.sorted(), pb.PlanReason_PLAN_REASON_UNSPECIFIED, size)
}

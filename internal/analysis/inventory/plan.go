package inventory

import (
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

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

// rotationSeed makes the order of the rotation independent of the control sample.
const rotationSeed = 1

// disallowedTier puts disallowed URLs last. They have nothing to show, so they only fill a budget that is left over.
const disallowedTier = 1

// PlanOptions says what a plan is for.
type PlanOptions struct {
	// Size is how many pages the run expects to fetch.
	Size int
	// Unlimited means that the run goes on until it has fetched every URL, in plans of that size.
	Unlimited bool
	Now       time.Time
	// LastRun is when the site's last run started. It is zero for the first.
	LastRun time.Time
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
	// unseen holds the unlisted URLs that were never requested. rotation holds all others.
	rotation, unseen shortlist
	byOrigin         *shortlists[string]
	byTemplate       *shortlists[string]
	bySection        *shortlists[[2]string]
	byStratum        *shortlists[stratumKey]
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
	turn := rank{time: e.Attempt.At, hash: xxh3.HashStringSeed(path, rotationSeed)}
	// This is the hash by which pages are picked for rendering and probing, so those are the same every run too.
	control := rank{hash: xxh3.HashString(path)}
	if e.Disallowed {
		turn.tier = disallowedTier
		p.rotation.offer(turn, c)
		p.disallowed.offer(e.Key, origin, control, c)
		return
	}
	p.byOrigin.offer(origin, origin, control, c)
	if e.Listed || e.IsChecked() {
		p.byTemplate.offer(e.Template, origin, control, c)
		p.bySection.offer([2]string{e.Template, e.Section}, origin, control, c)
	}
	if newness, isChanged := p.newness(e); isChanged {
		newness.hash = turn.hash
		p.changed.offer(newness, c)
	}
	if e.Fetch.Failing || e.Render.Failing || e.Probe.Failing {
		p.failing.offer(turn, c)
	}
	if e.Attempt.At == 0 {
		p.byStratum.offer(stratumKey{e.Stratum, e.Listed}, origin, turn, c)
	}
	if e.Attempt.At == 0 && !e.Listed {
		p.unseen.offer(turn, c)
	} else {
		p.rotation.offer(turn, c)
	}
}

func candidateOf(e *Entry) candidate {
	c := candidate{url: e.URL, source: pb.Source_SOURCE_INVENTORY, isKnown: true}
	isLink := e.FoundBy == pb.Source_SOURCE_LINK || e.FoundBy == pb.Source_SOURCE_SCRIPT
	if e.Listed {
		c.source, c.referrer = pb.Source_SOURCE_SITEMAP, e.Sitemap
	} else if isLink && e.Attempt.At == 0 {
		c.source, c.referrer = pb.Source_SOURCE_LINK, e.Referrer
	}
	return c
}

func splitURL(url string) (origin, requestURI string) {
	afterScheme := strings.Index(url, "//") + len("//")
	at := afterScheme + strings.IndexByte(url[afterScheme:], '/')
	return url[:at], url[at:]
}

// newness ranks a listed URL that is new, or has changed since it was last requested. New URLs come first,
// because a lastmod may be only the clock.
func (p *Planner) newness(e *Entry) (r rank, isChanged bool) {
	modified := e.Modified
	if modified > p.Now.Add(day).UnixMilli() {
		modified = 0
	}
	switch {
	case !e.Listed:
		return r, false
	case e.Attempt.At != 0:
		return rank{tier: 1, time: -modified}, modified > e.Attempt.At
	case p.LastRun.IsZero():
		return rank{time: -modified}, modified > 0
	case e.IsNew:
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
	// One URL of each stratum comes first. A site with many strata must still leave room for a sample by size.
	b.add(firstOfEach(p.byStratum.largestFirst()), pb.PlanReason_PLAN_REASON_ROTATION, (len(b.urls)+room)/2)
	p.addRotation(b, room)
	first := len(b.urls)
	b.accepts = acceptAll
	p.addRotation(b, p.Size+links) // some may be admitted as links
	return Plan{URLs: b.urls[:first], Next: b.urls[first:], Fits: fits, Left: p.candidates - b.known}
}

// Rest returns the plan for what is left of a run's budget: only the rotation.
func (p *Planner) Rest() Plan {
	b := newPlanBuilder()
	p.addRotation(b, p.Size)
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

// addRotation fills the plan up to a size with the URLs that were never requested, and then the longest ago.
// Links can be endless, so on a site with sitemaps they take at most half, unless nothing else is left.
func (p *Planner) addRotation(b *planBuilder, size int) {
	rotation := p.rotation.sorted()
	unseen := slices.DeleteFunc(slices.Clone(p.unseen.sorted()), func(c candidate) bool { return b.planned[c.url] })
	early := len(unseen)
	if p.listed > 0 {
		early = min(early, max(0, size-len(b.urls))/2)
	}
	all := slices.Concat(rotation, unseen)
	for i := len(rotation) + early; i < len(all); i++ {
		all[i].time = p.Now.UnixMilli()
	}
	slices.SortStableFunc(all, func(a, b candidate) int { return a.compare(b.rank) })
	b.add(all, pb.PlanReason_PLAN_REASON_ROTATION, size)
}

type planBuilder struct {
	urls    []*pb.UrlDiscovered
	planned map[string]bool
	// known counts the planned URLs that were offered to the Planner.
	known   int
	accepts func(candidate) bool
}

func newPlanBuilder() *planBuilder {
	return &planBuilder{planned: map[string]bool{}, accepts: acceptAll}
}

func acceptAll(candidate) bool { return true }

// add takes candidates until the plan has a size.
func (b *planBuilder) add(candidates []candidate, reason pb.PlanReason, size int) {
	for _, c := range candidates {
		if len(b.urls) >= size {
			return
		}
		if b.planned[c.url] || !b.accepts(c) {
			continue
		}
		b.planned[c.url] = true
		b.urls = append(b.urls, &pb.UrlDiscovered{Url: c.url, Source: c.source, Referrer: c.referrer, PlannedFor: reason})
		if c.isKnown {
			b.known++
		}
	}
}

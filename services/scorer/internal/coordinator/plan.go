package coordinator

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/model/runconfig"
	"github.com/crawlsight/crawlsight/internal/store"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// This file decides which of a site's known URLs a run fetches, and when.

const (
	// maxPlan is the size of one plan of a run without a page budget. It bounds the planner's memory.
	maxPlan = 500_000
	// minFirstGuess is the least that a site's first run expects to fetch before its deadline.
	minFirstGuess = 1000
	// minPlanUnderDeadline keeps a run from planning again for every few pages.
	minPlanUnderDeadline = 20
	urlsPerOffer         = 1000
)

// planState is what a replica remembers of its last plan. Without it, it only plans once more.
type planState struct {
	// next holds the URLs whose turn is next. isComplete means that no other known URL is left.
	next       []*pb.UrlDiscovered
	isComplete bool
	// sitemaps is how many the run had then.
	sitemaps uint64
}

func (c *coordinator) pageBudget() uint64 { return cmp.Or(c.run.Settings.Limits.Pages, math.MaxInt) }

func (c *coordinator) isOutOfTime() bool { return hasPassed(c.run.CrawlDeadline()) }

func hasPassed(deadline time.Time) bool { return !deadline.IsZero() && time.Now().After(deadline) }

// expectedPages returns how many pages the run can expect to fetch. The plan's shares are shares of that number,
// or a deadline would leave nothing for the rotation. Too low a guess is made up for by admitRest.
func (c *coordinator) expectedPages(past store.Past) int {
	pages := cmp.Or(c.run.Settings.Limits.Pages, maxPlan)
	deadline := c.run.CrawlDeadline()
	if deadline.IsZero() {
		return int(min(pages, math.MaxInt32))
	}
	seconds := deadline.Sub(c.run.StartedAt).Seconds()
	expected := max(minFirstGuess, seconds*min(cmp.Or(c.run.Settings.Rate, math.Inf(1)), runconfig.Defaults().Rate)/2)
	if pace := past.History.GetPace(); pace > 0 {
		expected = max(minPlanUnderDeadline, seconds*pace)
	}
	return int(min(float64(pages), expected))
}

// admitPlan admits the run's first plan.
func (c *coordinator) admitPlan(ctx context.Context) error {
	settings := c.run.Settings
	past, err := c.run.Rows.Past(ctx, settings)
	if err != nil {
		return err
	}
	options := inventory.PlanOptions{
		Size:            c.expectedPages(past),
		Unlimited:       settings.Limits.Pages == 0 && settings.Deadline == nil,
		Now:             c.run.StartedAt,
		LastRun:         past.LastCrawl,
		Cursors:         past.History.GetRotation().GetCursors(),
		Navigation:      past.History.GetNavigation(),
		BaselineIsNamed: settings.Baseline != runconfig.PreviousRun,
	}
	if settings.Baseline != "" {
		run := report.NewRun(c.run.ID, c.run.StartedAt, settings, report.Crawling)
		if options.Baseline, err = c.run.Store.BaselinePages(ctx, run, settings.Baseline, options.Size); err != nil {
			return err
		}
	}
	planner, err := c.run.Rows.Planner(ctx, settings, past, options)
	if err != nil {
		return err
	}
	plan := planner.Plan()
	if !plan.Fits {
		if err := c.run.DeferLinks(ctx); err != nil {
			return err
		}
	}
	return c.admitAll(ctx, plan)
}

func (c *coordinator) admitAll(ctx context.Context, plan inventory.Plan) error {
	admit := c.admitter(ctx)
	for urls := range slices.Chunk(plan.URLs, urlsPerOffer) {
		if err := admit(urls); err != nil {
			return err
		}
	}
	sitemaps, err := c.run.Sitemaps(ctx)
	c.planned = planState{plan.Next, plan.Left == 0 && err == nil, sitemaps.Admitted}
	return err
}

// room returns how many more URLs the run can admit, if it is to have at most total.
func (c *coordinator) room(ctx context.Context, total uint64) (uint64, error) {
	urls, err := c.run.URLs(ctx)
	if err != nil || c.isOutOfTime() {
		return 0, err
	}
	room := min(total-min(total, urls.Admitted), maxPlan)
	if deadline := c.run.CrawlDeadline(); !deadline.IsZero() {
		// A little more than the pace so far allows, since the pace may rise.
		const margin = 1.1
		atPace := margin * float64(urls.Admitted) * time.Until(deadline).Seconds() / time.Since(c.run.StartedAt).Seconds()
		room = min(room, uint64(max(minPlanUnderDeadline, min(atPace, maxPlan))))
	}
	return room, nil
}

// admitLinkShare gives deferred links the room that the first plan has left for them.
func (c *coordinator) admitLinkShare(ctx context.Context) error {
	past, err := c.run.Rows.Past(ctx, c.run.Settings)
	if err != nil {
		return err
	}
	return c.admitLinks(ctx, uint64(c.expectedPages(past)))
}

// admitOtherLinks gives deferred links what no known URL needs.
func (c *coordinator) admitOtherLinks(ctx context.Context) error {
	return c.admitLinks(ctx, c.pageBudget())
}

func (c *coordinator) admitLinks(ctx context.Context, total uint64) error {
	room, err := c.room(ctx, total)
	if room == 0 {
		return err
	}
	return c.run.Rows.DeferredLinks(ctx, c.run.Settings, room, c.admitter(ctx))
}

// admitNext fills some room with the URLs that the last plan had ready, and reports whether that has added any.
// A link may have led to them already.
func (c *coordinator) admitNext(ctx context.Context, room uint64) (added bool, err error) {
	before, err := c.run.URLs(ctx)
	now := before
	for err == nil && now.Admitted < before.Admitted+room && len(c.planned.next) > 0 {
		next := c.planned.next
		n := min(len(next), urlsPerOffer, int(before.Admitted+room-now.Admitted))
		if err = c.admitter(ctx)(next[:n]); err == nil {
			c.planned.next = next[n:]
			now, err = c.run.URLs(ctx)
		}
	}
	return now.Admitted > before.Admitted, err
}

// admitRest gives what is left of the budget to the known URLs whose turn it is.
func (c *coordinator) admitRest(ctx context.Context) error {
	room, err := c.room(ctx, c.pageBudget())
	if room == 0 {
		return err
	}
	// A link to another of the site's hosts may have led to more sitemaps.
	sitemaps, err := c.run.Sitemaps(ctx)
	if err != nil {
		return err
	}
	if c.planned.sitemaps == sitemaps.Admitted {
		if added, err := c.admitNext(ctx, room); added || err != nil || c.planned.isComplete {
			return err
		}
	}
	past, err := c.run.Rows.Past(ctx, c.run.Settings)
	if err != nil {
		return err
	}
	options := inventory.PlanOptions{Size: int(room), Now: c.run.StartedAt}
	options.Cursors = past.History.GetRotation().GetCursors()
	planner, err := c.run.Rows.Planner(ctx, c.run.Settings, past, options)
	if err != nil {
		return err
	}
	return c.admitAll(ctx, planner.Rest())
}

package diff

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/faults"
	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/sitemaprules"
	"github.com/crawlsight/crawlsight/internal/analysis/score"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/store"
)

// LookBack is how many scored runs are searched for one that measured or showed what the previous run did not.
const LookBack = 7

// A Comparison is a Diff that can also list the pages of each change.
type Comparison struct {
	Diff
	db            *store.Store
	before, after *runSide
	runs          store.RunPair
	// lastChecks is nil unless the runs share an inventory, and the later has URLs that the earlier did not fetch.
	lastChecks *lastChecks
	// moves holds the last results of the listed URLs that now redirect.
	moves  inventory.Results
	shared sharedParts
	tally  tally
}

// Compare compares two scored runs. If the later report is a segment's, it compares only the pages of that segment.
func Compare(ctx context.Context, db *store.Store, before, after *report.Report) (c *Comparison, err error) {
	was, is := ComparableScores(before, after)
	if after.Whole != nil {
		before, after = withStatus(before, after.Run.Segment), withStatus(after.Whole, after.Run.Segment)
	}
	runs := store.RunPair{Before: before.Run, After: after.Run, SharesInventory: sharesInventory(before, after)}
	c = &Comparison{db: db, runs: runs, shared: sharedParts{}, tally: tally{}, Diff: Diff{
		Before:     before.Run,
		After:      after.Run,
		Scores:     ScoresOf(was, is),
		Notes:      notesOn(before, after),
		Changes:    []Change{},
		Uncompared: []Change{},
		Readiness:  codeChanges(before, after),
	}}
	if c.before, err = loadRunSide(ctx, db, before); err != nil {
		return nil, err
	}
	if c.after, err = loadRunSide(ctx, db, after); err != nil {
		return nil, err
	}
	if c.moves, err = c.loadMoves(ctx); err != nil {
		return nil, err
	}
	if c.Traffic, err = trafficChanges(ctx, db, before, after); err != nil {
		return nil, err
	}
	if err := c.countPages(ctx); err != nil {
		return nil, err
	}
	changes := c.tally.changes()
	if err := c.addHistory(ctx, changes); err != nil {
		return nil, err
	}
	robots, err := c.robotsChanges(ctx)
	if err != nil {
		return nil, err
	}
	changes = slices.Concat(changes, robots, c.sitemapChanges())
	slices.SortFunc(changes, worstFirst)
	for _, change := range changes {
		if change.Kind == OnlyBefore || change.Kind == OnlyAfter {
			c.Uncompared = append(c.Uncompared, change)
		} else {
			c.Changes = append(c.Changes, change)
		}
	}
	// Without a change, scores differ only because other pages were measured.
	if len(c.Changes) > 0 && !slices.ContainsFunc(c.Uncompared, c.isFromUpgrade) {
		c.addScore("search", "Search access", was.Search, is.Search)
		c.addScore("ai", "AI visibility", was.AI, is.AI)
	}
	return c, nil
}

// withStatus returns a segment's report, or the whole one if the run lacks the segment, with the site's status.
func withStatus(whole *report.Report, segment string) *report.Report {
	only, _ := whole.Only(segment)
	r := *cmp.Or(only, whole)
	r.Status = whole.Status
	return &r
}

// isFromUpgrade reports whether a finding that only one run has may come from new rules or a new crawler table.
// The scores may then differ although the site has not changed.
func (c *Comparison) isFromUpgrade(change Change) bool {
	if c.before.RulesRevision != c.after.RulesRevision {
		return true
	}
	isNewRule := !slices.Contains(c.before.Rules, change.ID)
	return !c.before.hasSameCrawlerTable(c.after) && (isNewRule || usesCrawlerTable(change.ID))
}

func loadRunSide(ctx context.Context, db *store.Store, r *report.Report) (*runSide, error) {
	classes, err := db.PageClasses(ctx, r.Run.ID)
	return newRunSide(r, classes), err
}

func (c *Comparison) classPair(pair store.Pair) (classPair, error) {
	p := classPair{before: c.before, after: c.after, shared: c.shared, Pair: pair}
	was, is := c.before.classes[pair.Before], c.after.classes[pair.After]
	if is == nil || was == nil && pair.Before != 0 {
		return p, fmt.Errorf("the stored result for %s has no page class", pair.URLs[0])
	}
	p.is = &is.Class
	if was != nil {
		p.was = &was.Class
	}
	p.atOldURL = c.classAtOldURL(p.is)
	if c.lastChecks != nil && c.needsLastCheck(pair) {
		wasRequested := p.was != nil && p.was.Outcome != "not_reached"
		if last := c.lastChecks.classOf(pair, p.is); last != nil && (!wasRequested || last.Saw(pageclass.Request)) {
			p.was, p.isFromLastCheck = last, true
			p.strata = c.lastChecks.strata
		}
	}
	// Which URLs another site's run knew and did not fetch is not recorded.
	p.Skipped = p.Skipped || p.is.Unfetched && !c.runs.SharesInventory
	return p, nil
}

// needsLastCheck reports whether some pages were known to the earlier run, and it did not get to see them.
func (c *Comparison) needsLastCheck(pair store.Pair) bool {
	was := c.before.classes[pair.Before]
	wasUnseen := was == nil || slices.Contains([]string{"not_reached", "failed", "walled"}, was.Outcome)
	return c.runs.SharesInventory && pair.Known && wasUnseen
}

// loadPairs returns the later run's pages and files, and the known URLs that it did not admit.
func (c *Comparison) loadPairs(ctx context.Context) ([]store.Pair, error) {
	past, err := c.pastRuns(ctx)
	if err != nil {
		return nil, err
	}
	for _, run := range past {
		c.runs.CheckTimes = append(c.runs.CheckTimes, run.StartedAt)
	}
	pairs, err := c.db.Pairs(ctx, c.runs)
	if err != nil {
		return nil, err
	}
	if ids := c.after.classes.Where(func(class *pageclass.Class) bool { return class.Unfetched }); len(ids) > 0 {
		unfetched, err := c.db.Unfetched(ctx, store.Filter{RunID: c.After.ID, Classes: ids})
		if err != nil {
			return nil, err
		}
		pairs = append(pairs, unfetched...)
	}
	if slices.ContainsFunc(pairs, c.needsLastCheck) {
		c.lastChecks, err = loadLastChecks(ctx, c.db, c.before, c.after, past, pairs)
	}
	return pairs, err
}

// countPages fills in the tally and the overlap.
func (c *Comparison) countPages(ctx context.Context) error {
	// Classifying a change needs the totals of its template, so all pairs are read first.
	stored, err := c.loadPairs(ctx)
	if err != nil {
		return err
	}
	var pairs []classPair
	matched := map[pageclass.ID]int{}
	for _, pair := range stored {
		p, err := c.classPair(pair)
		if err != nil {
			return err
		}
		if matched[pair.Before] += pair.Pages; !p.isIn(c.After.Segment) {
			continue
		}
		if p.was != nil && !p.isFromLastCheck {
			c.addSharedPages(p)
		}
		pairs = append(pairs, p)
	}
	for _, p := range pairs {
		wasMeasured := p.was != nil && p.was.Saw(pageclass.Request)
		c.Pages.add(wasMeasured && !p.isFromLastCheck, p.is.Saw(pageclass.Request), p.Pages)
		if wasMeasured && p.isFromLastCheck {
			c.Pages.CheckedEarlier += p.Pages
		}
		for _, change := range p.changes() {
			c.tally.add(change, p.Pair)
		}
	}

	c.countUnmatched(matched)
	return nil
}

// countUnmatched counts the earlier run's pages that the later run did not admit.
func (c *Comparison) countUnmatched(matched map[pageclass.ID]int) {
	// What needs no request has then been compared on every known URL.
	coversKnownURLs := c.runs.SharesInventory && c.After.Selection == c.Before.Selection &&
		c.After.Selection != report.ListOnly && (c.After.Truncated || c.Before.Truncated)
	for id, class := range c.before.classes {
		if !class.IsIn(c.After.Segment) {
			continue
		}
		unmatched := class.Pages - matched[id]
		c.Pages.add(class.Saw(pageclass.Request), false, unmatched)
		for i := range class.Findings {
			ref := &class.Findings[i]
			if unmatched > 0 && faults.IsFault(ref) && (ref.Check != pageclass.Robots || !coversKnownURLs) {
				c.tally.add(pageChange{kind: OnlyBefore, ref: ref, subject: class.Subject}, store.Pair{Pages: unmatched})
			}
		}
	}
}

func (c *Comparison) addSharedPages(p classPair) {
	if !p.was.Saw(pageclass.Content) && p.is.Saw(pageclass.Content) {
		c.before.missedLinks = true
	}
	for _, part := range p.parts() {
		c.shared.of(part).add(p)
	}
}

func (o *Overlap) add(measuredBefore, measuredAfter bool, pages int) {
	switch {
	case measuredBefore && measuredAfter:
		o.Both += pages
	case measuredBefore:
		o.OnlyBefore += pages
	case measuredAfter:
		o.OnlyAfter += pages
	}
}

func (c *Comparison) robotsChanges(ctx context.Context) ([]Change, error) {
	before, err := c.db.RobotsFiles(ctx, c.Before.ID)
	if err != nil {
		return nil, err
	}
	after, err := c.db.RobotsFiles(ctx, c.After.ID)
	if err != nil {
		return nil, err
	}
	return RobotsFiles(before, after, c.Before.Site, c.After.Site), nil
}

// sitemapChanges returns one change if the sitemaps no longer list any page.
func (c *Comparison) sitemapChanges() []Change {
	listed := c.before.Coverage.SitemapURLs
	isEmptied := listed > 0 && c.after.Coverage.SitemapURLs == 0
	if !isEmptied || !c.after.hasSameScope(c.before) || SitemapsUnread(c.after.Report) {
		return nil
	}
	// An empty file has an issue, unless it is a news sitemap on a quiet day.
	if c.after.Coverage.Sitemaps > 0 && len(c.after.sitemapIssues) == 0 {
		return nil
	}
	now := "list none"
	isUnreachable := func(g report.Group) bool { return g.ID == sitemaprules.SitemapUnreachable.ID }
	if slices.ContainsFunc(c.after.Groups, isUnreachable) {
		now = "cannot be fetched"
	}
	title := "The sitemaps listed " + text.Count(listed, "page") + ", and now " + now
	return []Change{{Kind: Emptied, ID: "sitemaps", Key: keyOf(Emptied), Title: title, Pages: int(listed)}}
}

// addScore lists a score that has changed, unless the runs' flags made it cover different categories.
func (c *Comparison) addScore(id, name string, before, after score.Score) {
	values := valuesOf(before, after)
	coversOtherCategories := before.Coverage != after.Coverage && c.Before.Flags != c.After.Flags
	if values.Delta() == 0 || coversOtherCategories {
		return
	}
	verb := "fell"
	if values.Delta() > 0 {
		verb = "rose"
	}
	from, to := values.format()
	c.Changes = append(c.Changes, Change{
		Kind:  Score,
		ID:    id,
		Key:   keyOf(Score, id),
		Title: fmt.Sprintf("%s %s from %s to %s", name, verb, from, to),
		Pages: after.Pages,
		Score: &values,
	})
}

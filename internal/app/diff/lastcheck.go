package diff

import (
	"context"
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/faults"
	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// sharesInventory reports whether the later run has recorded what the earlier run's site knew of its URLs.
func sharesInventory(before, after *report.Report) bool {
	isSameSite := before.Run.Inventory == after.Run.Inventory
	return after.Status != nil && isSameSite && before.Run.StartedAt.Before(after.Run.StartedAt)
}

// ComparableScores returns the scores by which two runs are compared. Under a page budget those are the whole site's,
// since each run then has other pages.
func ComparableScores(before, after *report.Report) (was, is report.Scores) {
	isPartial := before.Run.Truncated || after.Run.Truncated || before.Run.Selection != after.Run.Selection
	if after.Whole != nil {
		// A segment has no estimate that would make up for other pages.
		only, err := before.Only(after.Run.Segment)
		if err != nil || isPartial {
			return report.Scores{}, after.Scores
		}
		return only.Scores, after.Scores
	}
	if isPartial && before.Status != nil && sharesInventory(before, after) {
		return before.Status.Scores, after.Status.Scores
	}
	return before.Scores, after.Scores
}

// lastChecks stands in for the earlier run on the known URLs that it did not fetch.
// It has each URL's own last check, and the earlier run's robots.txt.
type lastChecks struct {
	// judge is nil if the later run's pattern keys do not tell apart all that the earlier robots.txt does.
	judge     *aggregate.URLJudge
	results   inventory.Results
	rulesHash uint64
	strata    runStrata
	cache     map[lastCheckKey]*pageclass.Class
}

type lastCheckKey struct {
	after pageclass.ID
	key   uint64
	last  inventory.ResultID
}

func loadLastChecks(
	ctx context.Context, db *store.Store, before, after *runSide, past []store.Listing, pairs []store.Pair,
) (*lastChecks, error) {
	l := &lastChecks{
		rulesHash: aggregate.RulesHash(before.RulesRevision, before.Rules),
		cache:     map[lastCheckKey]*pageclass.Class{},
	}
	var err error
	if l.results, err = lastResults(ctx, db, after.Run, pairs); err != nil {
		return nil, err
	}
	l.strata.later = stratify(pairs, after.classes, l.results)
	if err := l.strata.loadEarlier(ctx, db, before.Run, past, pairs); err != nil {
		return nil, err
	}
	settings, err := db.RunSettings(ctx, before.Run.ID)
	if err != nil {
		return nil, err
	}
	robots, err := db.RobotsSnapshots(ctx, before.Run.ID)
	if err != nil {
		return nil, err
	}
	history, err := db.SiteHistory(ctx, after.Run.ID)
	if inventory.KeysCover(history, inventory.PatternsInUse(settings, robots)) {
		l.judge = aggregate.NewURLJudge(builtin.Rules(), settings, robots)
	}
	return l, err
}

// classOf returns the class that some pages had by the earlier run, or nil if nothing is known of it.
func (l *lastChecks) classOf(pair store.Pair, is *pageclass.Class) *pageclass.Class {
	key := lastCheckKey{pair.After, pair.Key, pair.Last}
	class, isCached := l.cache[key]
	if !isCached {
		class = l.merge(pair, is)
		l.cache[key] = class
	}
	return class
}

func (l *lastChecks) merge(pair store.Pair, is *pageclass.Class) *pageclass.Class {
	var byRobots *pageclass.Class
	if l.judge != nil {
		byRobots = new(l.judge.Class(weburl.FromString(pair.URLs[0]), is))
	}
	// A check by other rules cannot show that a finding is new. Blocked pages are compared only between the two runs,
	// or a lasting block would be new on other pages every night.
	last := l.results[pair.Last]
	if last == nil || last.Rules != l.rulesHash || !wasAnswered(is) || last.Class.Seen == nil {
		return byRobots
	}
	class := last.Class
	class.Seen = slices.DeleteFunc(slices.Clone(class.Seen), func(check pageclass.CheckKind) bool {
		return check == pageclass.Robots && (byRobots == nil || !byRobots.Saw(check))
	})
	switch {
	case byRobots == nil:
	case byRobots.FindFinding(faults.IsExclusion) != nil:
		return byRobots
	case class.Excluded:
		class.Access = byRobots.Access
	default:
		class.Access, class.Findings = byRobots.Access, slices.Concat(class.Findings, byRobots.Findings)
	}
	return &class
}

// wasAnswered reports whether the site answered for some pages and did not block the request.
// The answer may leave them unread, as a binary body or a redirect to another site does.
func wasAnswered(pages *pageclass.Class) bool {
	return pages.Saw(pageclass.Request) || pages.FindFinding(func(ref *pageclass.FindingRef) bool {
		isFault := ref.Check == pageclass.Request && ref.Status == finding.Fail && !faults.IsBlocked(ref)
		return isFault || faults.LeavesSite(ref)
	}) != nil
}

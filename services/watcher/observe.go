package watcher

import (
	"context"
	"slices"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/contentrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/fetchrules"
	"github.com/crawlsight/crawlsight/internal/analysis/watch"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/crawlresult"
	"github.com/crawlsight/crawlsight/internal/model/segment"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// minLinks is how many links a key page must have had, for their loss to show that it has been replaced.
const minLinks = 5

// observe adds to a page's findings what a sweep would learn from many pages, and the watch knows of this one.
func (s *site) observe(p *watch.Page, c *check, chain []aggregate.PageResult) watch.Observation {
	policy, page := s.checker.policy.Load(), c.visit.Page
	o := watch.Judge{
		Rules:             s.Rules,
		Crawlers:          policy.Bots,
		Role:              p.Role,
		FollowsSitePolicy: watch.BlocksOnlyAsOnHome(policy.Verdicts(c.url), policy.Verdicts(s.checker.Start())),
		IsEdited:          s.robots.beforeEdit != nil && watch.WasOpenBefore(s.robots.beforeEdit, policy, c.url),
	}.Observe(chain)
	o.At, o.Title = time.Now().UTC(), page.Facts.GetTitle()
	if published := page.Facts.GetPublished(); published != nil {
		o.Published = published.AsTime()
	}
	o.IsConfirmed = slices.ContainsFunc(page.Backoffs, func(b *pb.Backoff) bool {
		return b.Pause.AsDuration() > watch.ConfirmPauses[1]
	})
	replaceProblems := func(rule *rules.Rule, check pageclass.CheckKind, observed string) {
		key := watch.KeyOf(s.Rules, rule.ID, rule.ID)
		o.Problems = []watch.Problem{{Key: key, Rule: rule.ID, Title: rule.Title, Observed: observed, Check: check}}
	}

	isGone := rules.IsGone(int(page.Status))
	leadsToKeyPage := len(c.chain) > 1 && (c.url.IsHome() || s.pages.hasKeyPage(c.url.String()))
	switch {
	case page.Outcome == pb.Outcome_OUTCOME_NOT_REACHED:
		replaceProblems(fetchrules.ServerError, pageclass.Request, "Requests have stopped: "+page.Reason)
	case p.Role == watch.Article && leadsToKeyPage:
		replaceProblems(fetchrules.RedirectsToOnePage, pageclass.Request, "It redirects to "+c.url.String())
		o.Title = ""
		o.Published = time.Time{}
		isGone = true
	case p.Links >= minLinks && page.Facts != nil && len(c.visit.Links) <= 1 && len(o.Problems) == 0:
		evidence := "It had " + text.Count(p.Links, "link") + " to the site, and has lost them."
		replaceProblems(contentrules.TextLost, pageclass.Content, evidence)
	}
	if p.Role != watch.Home && o.Problems != nil && !s.mayBeInSegment(c.url, chain[len(chain)-1].Class) {
		o.Problems = nil
		o.Accepted = "Not in the segment " + s.entry.Alerts.Segment
	}
	o.IsRemoved = isGone && p.Role == watch.Article && !s.feeds.mayList(p.URL)
	return o
}

// isDuplicate reports whether an article is another address of one that is watched: it redirects to that,
// or differs from its canonical URL only in the query.
func (s *site) isDuplicate(ctx context.Context, p *watch.Page, c *check) (bool, error) {
	original := c.url
	canonical, err := weburl.Parse(crawlresult.Canonical(c.visit.Page))
	if err == nil && canonical.Path == original.Path {
		original = canonical
	}
	url := original.String()
	if p.Role != watch.Article || url == p.URL || original.IsHome() || s.pages.hasKeyPage(url) {
		return false, nil
	}
	isWatched := func(other *watch.Page) bool { return other.Status != watch.Ignored }
	if other := s.pages.articles[url]; other != nil {
		return isWatched(other), nil
	}
	stored, err := s.Store.WatchedArticles(ctx, s.entry.Name, []string{url})
	return slices.ContainsFunc(stored, isWatched), err
}

// mayBeInSegment reports whether alerts may be wanted for a page. One that is not served shows no fields.
func (s *site) mayBeInSegment(u weburl.URL, class pageclass.Class) bool {
	name := s.entry.Alerts.Segment
	mayMatchFields := slices.Contains(segment.Known(s.checker.Settings().Segments, u, []string{name}), name)
	return class.IsIn(name) || !class.Saw(pageclass.Content) && mayMatchFields
}

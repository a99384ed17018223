package watch

import (
	"cmp"
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/customrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/fetchrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/pagerules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/proberules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/renderrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/robotsrules"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	"github.com/crawlsight/crawlsight/pkg/bots"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// A Problem is a finding that keeps a page from being fetched, indexed or quoted.
type Problem struct {
	// Key is equal for the problems that have one cause.
	Key      string `json:"key"`
	Rule     string `json:"id"`
	Title    string `json:"title"`
	Observed string `json:"observed"`
	Snippet  string `json:"snippet,omitempty"`
	// Check is the check that has found it. Agent is the simulated crawler that it is about, if any.
	Check    pageclass.CheckKind `json:"check"`
	Agent    string              `json:"agent,omitempty"`
	ByRobots bool                `json:"by_robots,omitempty"`
	// ByEdit means that it comes from an edit of robots.txt that has an open incident.
	ByEdit bool `json:"by_edit,omitempty"`
}

// IsOfRequest reports whether the problem is that the page was not served.
func (p Problem) IsOfRequest() bool { return p.Check == pageclass.Request }

// IsOutage reports whether the page was not served, or a placeholder was served in its place.
func (p Problem) IsOutage() bool { return p.IsOfRequest() || p.Key == placeholder }

const (
	unavailable = "unavailable"
	placeholder = "placeholder"
)

// KeyOf returns the Key of a finding's Problem. An outage keeps its key when it changes its form.
func KeyOf(registry *rules.Registry, rule, cause string) string {
	switch {
	case rule == fetchrules.ServerError.ID, rule == fetchrules.NoResponse.ID:
		return unavailable
	case rule == fetchrules.Blocked.ID, rule == proberules.AIBotChallenged.ID:
		return rule
	case registry.IsPlaceholder(rule):
		return placeholder
	}
	return cause
}

func keysOf(problems []Problem) (keys []string) {
	for _, p := range problems {
		keys = append(keys, p.Key)
	}
	slices.Sort(keys)
	return keys
}

func hasKey(problems []Problem, key string) bool {
	return slices.ContainsFunc(problems, func(p Problem) bool { return p.Key == key })
}

// A Judge turns a page's findings into an Observation.
type Judge struct {
	Rules    *rules.Registry
	Crawlers []bots.Bot
	Role     Role
	// FollowsSitePolicy means that robots.txt blocks no AI search crawler that it does not block on the whole site.
	FollowsSitePolicy bool
	// IsEdited means that robots.txt has blocked the page only since an edit that has an open incident.
	IsEdited bool
}

// Observe takes the results of a URL and of each URL that it redirects to.
func (j Judge) Observe(chain []aggregate.PageResult) (o Observation) {
	for _, page := range chain {
		o.Seen = append(o.Seen, page.Class.Seen...)
		o.IsStory = o.IsStory || page.Place.Kind.IsStory()
		for _, r := range j.worstFirst(page.Results) {
			ref := page.Class.FindFinding(func(f *pageclass.FindingRef) bool { return f.Rule == r.Rule && f.Cause == r.Cause })
			if ref != nil {
				j.add(&o, r, ref)
			}
		}
	}
	if !slices.Contains(o.Seen, pageclass.Content) && len(o.Problems) == 0 && o.Accepted == "" {
		o.Unmeasured = cmp.Or(o.Unmeasured, "Its content could not be read")
	}
	return o
}

// worstFirst decides which of the findings with one cause names their problem.
func (j Judge) worstFirst(results []rules.Result) []rules.Result {
	isSearch := func(r rules.Result) int {
		if j.Rules.Lookup(r.Rule).Axis() == pagerules.Noindex.Axis() {
			return 1
		}
		return 0
	}
	return slices.SortedStableFunc(slices.Values(results), func(a, b rules.Result) int {
		return cmp.Or(b.Severity-a.Severity, isSearch(b)-isSearch(a))
	})
}

func (j Judge) add(o *Observation, r rules.Result, ref *pageclass.FindingRef) {
	rule, key := j.Rules.Lookup(r.Rule), KeyOf(j.Rules, r.Rule, r.Cause)
	switch isProblem := j.isProblem(rule, ref); {
	case isProblem && r.Intended != "":
		o.Accepted = cmp.Or(o.Accepted, "Intended: "+rule.Title)
		// The other findings of that cause only say the same again.
		isRepeat := func(p Problem) bool { return p.Key == key && p.Rule == pagerules.NotIndexable.ID }
		o.Problems = slices.DeleteFunc(o.Problems, isRepeat)
	case isProblem && !hasKey(o.Problems, key) && (o.Accepted == "" || rule != pagerules.NotIndexable):
		o.Problems = append(o.Problems, Problem{
			Key:      key,
			Rule:     r.Rule,
			Title:    rule.Title,
			Observed: r.Observed,
			Snippet:  r.Snippet,
			Check:    ref.Check,
			Agent:    ref.Agent,
			ByRobots: ref.ByRobots,
			ByEdit:   ref.ByRobots && j.IsEdited,
		})
	case rule == renderrules.NeedsRenderer, rule == fetchrules.NotAudited, rule == fetchrules.LeavesSite:
		o.Unmeasured = cmp.Or(o.Unmeasured, rule.Title)
	}
}

func (j Judge) isProblem(rule *rules.Rule, ref *pageclass.FindingRef) bool {
	switch rule {
	case fetchrules.Blocked, fetchrules.NoResponse, fetchrules.Interstitial:
		return true
	case fetchrules.BrokenRedirect:
		return false // the end of the chain has the error itself
	case fetchrules.LeavesSite:
		return j.Role == Home
	case robotsrules.CitationBlocked:
		return j.Role == Article && !j.FollowsSitePolicy
	case proberules.AIBotChallenged:
		isRetrieval := func(b bots.Bot) bool { return b.Token == ref.Agent && b.Is(bots.Retrieval) }
		return ref.Status != finding.NeedsAPI && slices.ContainsFunc(j.Crawlers, isRetrieval)
	}
	isGrave := rule.Disqualifies || rule == pagerules.CanonicalBroken || rule == customrules.Missing
	return ref.Status == finding.Fail && isGrave
}

// WasOpenBefore reports whether an earlier robots.txt allowed a page for the search engines and AI search crawlers
// that are now blocked on it. It leaves out those that the earlier file blocked on the home page too.
func WasOpenBefore(before, now *robotspolicy.Policy, u weburl.URL) bool {
	was, wasOnHome := before.Verdicts(u), before.Verdicts(u.WithPath("/"))
	return !slices.ContainsFunc(now.Verdicts(u), func(v robotspolicy.Verdict) bool {
		matters := v.Bot.Is(bots.Search) || v.Bot.Is(bots.Retrieval) && !wasOnHome.Of(v.Bot.Token).Blocked()
		return matters && v.Blocked() && was.Of(v.Bot.Token).Blocked()
	})
}

// BlocksOnlyAsOnHome reports whether every AI search crawler that is blocked on a page is blocked on the home page too.
// That is the site's policy, and no fault of one article.
func BlocksOnlyAsOnHome(page, home robotspolicy.Verdicts) bool {
	return !slices.ContainsFunc(page, func(v robotspolicy.Verdict) bool {
		return v.Bot.Is(bots.Retrieval) && v.Blocked() && !home.Of(v.Bot.Token).Blocked()
	})
}

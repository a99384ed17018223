package aggregate

import (
	"cmp"
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/boundaryrules"
	"github.com/crawlsight/crawlsight/internal/analysis/score"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/pkg/finding"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// The weights of pages in the site's score.
const (
	homeWeight  = 3
	keyWeight   = 2 // the start URL, and the first page of each template
	otherWeight = 1
)

// scoring decides which findings count for each page, and adds the pages to the site's scores.
type scoring struct {
	registry    *rules.Registry
	environment string
	// home is the start URL if the home page redirects to it.
	start, home weburl.URL
	search, ai  *score.Site
	// fileFindings holds the findings of files by the origin that they affect, or "" for every origin.
	fileFindings  map[string][]score.Finding
	seenTemplates map[string]bool
}

func newScoring(registry *rules.Registry, settings *pb.Settings, start weburl.URL) *scoring {
	var home weburl.URL
	if named, err := weburl.Parse(settings.NamedUrl); err == nil && named.IsHome() {
		home = start
	}
	return &scoring{
		registry:      registry,
		environment:   settings.Environment,
		home:          home,
		start:         start,
		search:        score.Search.Site(),
		ai:            score.AI.Site(),
		fileFindings:  map[string][]score.Finding{},
		seenTemplates: map[string]bool{},
	}
}

// addFile leaves out intended results, and results about agent readiness. Private URLs are in neither score.
func (s *scoring) addFile(origin string, results []rules.Result) {
	for _, r := range results {
		rule := s.registry.Lookup(r.Rule)
		if r.Intended != "" || rule.Readiness || rule == boundaryrules.PrivateListed {
			continue
		}
		f := score.Finding{Rule: r.Rule, Axis: rule.Axis(), Status: r.Status, Severity: r.Severity, Confidence: r.Confidence}
		if !slices.Contains(s.fileFindings[origin], f) {
			s.fileFindings[origin] = append(s.fileFindings[origin], f)
		}
	}
}

func valueOf(s *pb.PageScore) *float64 {
	if s == nil {
		return nil
	}
	return &s.Value
}

// A scoredPage is a page as the scores see it.
type scoredPage struct {
	*classifiedPage
	verdict inventory.Verdict
	// standIn, if set, is the checked page whose verdict an unchecked one takes. It shows what kind of page that is too.
	standIn *classifiedPage
	// lastSearch and lastAI are its earlier scores, which it may not rise above by being broken or hidden.
	lastSearch, lastAI *pb.PageScore
}

// pageScores holds a page's scores, which are nil if it is not scored, and the findings that they are from.
type pageScores struct {
	search, ai *pb.PageScore
	counted    []score.Finding
}

func (s *scoring) addPage(page *classifiedPage, findings pageFindings, count score.Count) pageScores {
	scored := scoredPage{classifiedPage: page, verdict: verdictOf(s.registry, page, findings)}
	if !isIntendedOrPrivate(page, findings.own) {
		scored.lastSearch, scored.lastAI = page.lastScores.search, page.lastScores.ai
	}
	return s.add(scored, count)
}

func hasScore(v inventory.Verdict) bool {
	return !v.Excluded && (v.Response != noPage || v.DeadEnd != "")
}

func (s *scoring) add(page scoredPage, count score.Count) pageScores {
	v := page.verdict
	isScored := hasScore(v)
	role := score.Role{URL: page.URL, IsHome: page.isHome || page.url == s.home}
	role.IsArticle = cmp.Or(page.standIn, page.classifiedPage).Kind.IsStory()
	if isScored || page.lastSearch != nil {
		role.Weight = s.weight(page, count)
	}
	findings := s.countedFindings(v, page.url.Origin())
	addOn := func(axis score.Axis, site *score.Site, last *pb.PageScore) *pb.PageScore {
		var result score.Page
		if v.DeadEnd != "" {
			result = score.Dead(v.DeadEnd, v.IsOutage)
		} else if isScored {
			result = axis.Page(findings, s.environment)
		}
		site.Add(role, result, score.Page{Scored: last != nil, Value: last.GetValue(), Caps: last.GetCaps()}, count)
		if result.Scored {
			return &pb.PageScore{Value: result.Value, Caps: result.Caps}
		}
		if v.Unread {
			site.AddUnread(count)
		}
		return nil
	}
	scores := pageScores{search: addOn(score.Search, s.search, page.lastSearch), ai: addOn(score.AI, s.ai, page.lastAI)}
	if isScored && v.DeadEnd == "" {
		scores.counted = findings
	}
	return scores
}

// countedFindings returns a page's own findings and its files'. A page that was not read earns no credit:
// it is scored only if it is known to fail.
func (s *scoring) countedFindings(v inventory.Verdict, origin string) (counted []score.Finding) {
	isRead := v.Response == htmlPage
	for _, f := range v.Findings {
		if f.Intended == "" && (isRead || f.Status == finding.Fail) {
			counted = append(counted, score.Finding{
				Rule: f.Rule, Axis: f.Axis, Status: f.Status, Severity: f.Severity, Confidence: f.Confidence,
			})
		}
	}
	for _, f := range slices.Concat(s.fileFindings[""], s.fileFindings[origin]) {
		if isRead || f.Fatal() {
			counted = append(counted, f)
		}
	}
	return counted
}

// isIntendedOrPrivate reports whether the owner has said that a page is to be out of the scores.
func isIntendedOrPrivate(page *classifiedPage, results []rules.Result) bool {
	isIntended := func(r rules.Result) bool { return r.Intended != "" && score.Counts(r.Rule) }
	return page.isPrivate() || slices.ContainsFunc(results, isIntended)
}

// weight returns the mean weight of some pages, of which only the first can be a key page.
func (s *scoring) weight(page scoredPage, count score.Count) float64 {
	first := float64(keyWeight)
	switch {
	case page.isHome:
		first = homeWeight
	case page.url == s.start:
	case page.verdict.Response == otherFile && page.History.GetWords() == 0 || s.seenTemplates[page.Template]:
		first = otherWeight
	default:
		// A template's first page keeps its weight when it breaks. Giving it to a healthy page would raise the score.
		s.seenTemplates[page.Template] = true
	}
	return otherWeight + (first-otherWeight)/max(1, count.Share)
}

func (s *scoring) scores() report.Scores {
	return report.Scores{Search: s.search.Score(), AI: s.ai.Score()}
}

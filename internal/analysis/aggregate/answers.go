package aggregate

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/visibility"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/pkg/bots"
)

// This file describes a site's cells for package visibility.

// An AnswerKey is as much of a cell's key as SQL can tell from a URL's rows. Its cells share their answers.
type AnswerKey struct {
	Key                  uint64
	Listed               bool
	Fetch, Render, Probe inventory.ResultID
	Template, Section    string
}

func answerKeyOf(c *inventory.Cell) AnswerKey {
	return AnswerKey{c.Key, c.Listed, c.Fetch, c.Render, c.Probe, c.Template, c.Section}
}

// A VisitCount counts the URLs of one key whose recent visits were refused for the same crawlers.
type VisitCount struct {
	AnswerKey
	// Year is that of the URLs. IsRecent means that they were fetched in or since the last rotation.
	Year     uint16
	IsRecent bool
	Refused  []string
	URLs     int
	// Served counts those that each crawler was served.
	Served map[string]int
}

// PageAnswers returns the answers for one of a run's pages, as a site's status would give them.
// The report is the run's.
func PageAnswers(registry *rules.Registry, evidence Evidence, r *report.Report, page PageResult) []visibility.Answer {
	cell := &inventory.Cell{Count: 1, URLs: []string{page.Address}}
	cell.Listed, cell.Place = page.Class.Listed, page.Place
	in := StatusInput{
		Settings: evidence.Settings, Report: r, Robots: evidence.Robots(), Results: inventory.Results{},
		Census: &inventory.Census{Cells: []*inventory.Cell{cell}},
	}
	if page.Check != nil {
		in.Results[1], cell.Fetch, cell.Render, cell.Probe = &page.Check.Result, 1, 1, 1
	}
	return newKnownSite(registry, in).answers().Pages[0].Answers(nil)
}

// answers gives each group its visibility.Page, and counts the URLs of each.
func (s *knownSite) answers() *visibility.Site {
	site := &visibility.Site{HasLogs: len(s.Visits) > 0}
	var keys []AnswerKey
	byKey := map[AnswerKey][]*knownGroup{}
	for _, g := range s.groups {
		key := answerKeyOf(g.Cell)
		if byKey[key] == nil {
			keys = append(keys, key)
		}
		byKey[key] = append(byKey[key], g)
	}
	visits := map[AnswerKey][]VisitCount{}
	for _, v := range s.Visits {
		visits[v.AnswerKey] = append(visits[v.AnswerKey], v)
	}
	byRobots, pages, groups := s.robotsFindings(), map[string]int{}, map[string]int{}
	for _, key := range keys {
		alike := byKey[key]
		// Cells with one key differ at most in their age, and the latest knows best.
		latest := slices.MaxFunc(alike, func(a, b *knownGroup) int { return int(a.Recent) - int(b.Recent) })
		page := s.withDoubts(*s.pageOf(latest, byRobots[latest.page.url.Origin()]), latest.doubts)
		current := visibility.Group{Section: latest.page.Section, Segments: latest.page.segments}
		current.Page = indexIn(&site.Pages, pages, page)
		// SQL tells the outdated cells of a key from the others by their year and the time of their fetch.
		outdated := map[uint16]*visibility.Group{}
		for _, g := range alike {
			g.answers = site.Pages[current.Page]
			if g.sinceFetch == nil {
				current.URLs += g.Count
				continue
			}
			if outdated[g.Year] == nil {
				at := indexIn(&site.Pages, pages, s.withDoubts(*page, g.sinceFetch))
				outdated[g.Year] = &visibility.Group{Page: at, Section: current.Section, Segments: current.Segments}
			}
			outdated[g.Year].URLs += g.Count
			g.outdatedAnswers = site.Pages[outdated[g.Year].Page]
		}
		if !page.Wanted {
			continue
		}
		visitsOf := map[*visibility.Group][]VisitCount{}
		for _, v := range visits[key] {
			group := &current
			if !v.IsRecent {
				group = cmp.Or(outdated[v.Year], group)
			}
			visitsOf[group] = append(visitsOf[group], v)
		}
		addGroups(site, groups, current, visitsOf[&current])
		for _, year := range slices.Sorted(maps.Keys(outdated)) {
			addGroups(site, groups, *outdated[year], visitsOf[outdated[year]])
		}
	}
	return site
}

// indexIn returns the index of an item in a list, which it adds to if the list has no equal one.
func indexIn[T any](list *[]T, index map[string]int, item T) int {
	key, _ := json.Marshal(item) // it has only plain fields
	at, isKnown := index[string(key)]
	if !isKnown {
		at, index[string(key)] = len(*list), len(*list)
		*list = append(*list, item)
	}
	return at
}

// addGroups divides some URLs by their visits, and adds them to a site.
func addGroups(site *visibility.Site, index map[string]int, all visibility.Group, visits []VisitCount) {
	for _, v := range append(visits, VisitCount{URLs: all.URLs}) {
		urls := min(v.URLs, all.URLs) // the last entry takes what is left
		all.URLs -= urls
		if urls == 0 {
			continue
		}
		empty := visibility.Group{Page: all.Page, Section: all.Section, Segments: all.Segments, Refused: v.Refused}
		at := indexIn(&site.Groups, index, empty)
		g := &site.Groups[at]
		g.URLs += urls
		for crawler, served := range v.Served {
			if g.Served == nil {
				g.Served = map[string]int{}
			}
			g.Served[crawler] += min(served, urls)
		}
	}
}

func causeOf(r rules.Result) visibility.Cause {
	return visibility.Cause{Rule: r.Rule, ID: r.Cause, Intended: r.Intended}
}

// robotsFindings returns, by origin, a finding for each line of robots.txt that blocks an engine, or else
// that the file could not be read. A page reports one line for a whole class of crawlers, and may have more.
func (s *knownSite) robotsFindings() map[string][]visibility.Finding {
	found := map[string][]visibility.Finding{}
	for _, g := range s.groups {
		origin := g.page.url.Origin()
		for _, r := range g.results {
			isSame := func(f visibility.Finding) bool { return f.Line == r.Line && f.Rule == r.Rule }
			if visibility.ReportsBlock(r.Rule) && g.page.excludedBy == nil && !slices.ContainsFunc(found[origin], isSame) {
				found[origin] = append(found[origin], visibility.Finding{Cause: causeOf(r), Line: r.Line})
			}
		}
	}
	for _, g := range s.fileGroups() {
		if g.ID != visibility.RobotsUnreachable || !g.Status.IsProblem() {
			continue
		}
		for _, url := range g.URLs {
			u := weburl.FromString(url)
			cause := visibility.Cause{Rule: g.ID, ID: g.Example.Cause, Intended: g.Example.Intended}
			found[u.Origin()] = append(found[u.Origin()], visibility.Finding{Cause: cause})
		}
	}
	return found
}

func (s *knownSite) pageOf(g *knownGroup, byRobots []visibility.Finding) *visibility.Page {
	page := &visibility.Page{Access: enginesAccess(verdictsOf(g.page.Access))}
	for _, r := range g.results {
		if dependsOn(r.Rule) && r.Status.IsProblem() || visibility.ReportsBlock(r.Rule) {
			page.Findings = append(page.Findings, visibility.Finding{Cause: causeOf(r), Line: r.Line})
		}
	}
	for _, f := range byRobots {
		decides := func(v pageclass.Verdict) bool { return v.Line == f.Line && !v.Allowed }
		isReported := func(own visibility.Finding) bool { return own.Line == f.Line && own.Rule == f.Rule }
		if f.Line == 0 || slices.ContainsFunc(page.Access, decides) && !slices.ContainsFunc(page.Findings, isReported) {
			page.Findings = append(page.Findings, f)
		}
	}
	if g.hasResult {
		page.Response, page.Excluded, page.Facts = g.stored.Response, g.stored.Excluded, s.Results.Facts(g.CellKey)
		page.Findings = append(page.Findings, s.storedFindings(g)...)
	}
	page.Wanted = !g.page.excluded && s.isWanted(g, page)
	return page
}

func dependsOn(rule string) bool {
	_, found := slices.BinarySearch(visibility.Rules(), rule)
	return found
}

func (s *knownSite) storedFindings(g *knownGroup) (findings []visibility.Finding) {
	for _, f := range g.stored.Findings {
		if !dependsOn(f.Rule) {
			continue
		}
		cause := visibility.Cause{Rule: f.Rule, ID: f.Cause, Intended: f.Intended}
		kept := visibility.Finding{Cause: cause, Agent: f.Agent, Part: f.Part, Inferred: f.Inferred}
		for _, evidence := range s.Refusals {
			if evidence.Rule == f.Rule && evidence.Cause == f.Cause {
				kept.Logs = evidence.Verdict
			}
		}
		findings = append(findings, kept)
	}
	return findings
}

// isWanted reports whether a URL that is not excluded should be a page of its own. A redirect, a broken link or
// a copy of another page that no sitemap lists is not.
func (s *knownSite) isWanted(g *knownGroup, page *visibility.Page) bool {
	has := func(kind inventory.FactKind) bool {
		return slices.ContainsFunc(page.Facts, func(f inventory.Fact) bool { return f.Kind == kind })
	}
	switch page.Response {
	case noPage:
		return g.stored.DeadEnd != ""
	case otherFile:
		return g.page.wanted
	case htmlPage:
		if has(inventory.Redirects) { // by a refresh
			return g.stored.DeadEnd != ""
		}
		disqualifies := func(f visibility.Finding) bool {
			rule := s.registry.Lookup(f.Rule)
			return rule.Disqualifies && strings.HasPrefix(f.Rule, "M2.canonical.")
		}
		return g.page.wanted || !has(inventory.OtherCanonical) || slices.ContainsFunc(page.Findings, disqualifies)
	}
	return true
}

// enginesAccess keeps only the crawlers that some engine has.
func enginesAccess(all []pageclass.Verdict) (kept []pageclass.Verdict) {
	isOther := func(token string) bool {
		return !slices.ContainsFunc(bots.Engines(), func(e bots.Engine) bool {
			return token == e.Token || token == e.UserFetcher
		})
	}
	for _, v := range all {
		v.Crawlers = slices.DeleteFunc(slices.Clone(v.Crawlers), isOther)
		if len(v.Crawlers) > 0 {
			kept = append(kept, v)
		}
	}
	return kept
}

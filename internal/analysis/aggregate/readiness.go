package aggregate

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/gsc"
	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/georules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/sitemaprules"
	"github.com/crawlsight/crawlsight/internal/base/enum"
	"github.com/crawlsight/crawlsight/internal/model/crawlresult"
	"github.com/crawlsight/crawlsight/internal/model/readiness"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// A readinessEvaluator works out agent readiness, during the last pass over the pages and after it.
type readinessEvaluator struct {
	*siteContext
	pages *georules.PageTally
	// impressions is nil without a Search Console export.
	impressions *gsc.Join
}

func newReadinessEvaluator(site *siteContext) (*readinessEvaluator, error) {
	evidence := site.evidence
	e := &readinessEvaluator{siteContext: site, pages: georules.NewPageTally(evidence.Settings, evidence.Survey)}
	if evidence.Impressions == nil {
		return e, nil
	}
	redirects := map[string]string{}
	err := evidence.eachRedirect(func(p *Page) error {
		if _, isShown := evidence.Impressions.Pages[p.URL]; isShown {
			redirects[p.URL] = crawlresult.RedirectTarget(p.PageFetched)
		}
		return nil
	})
	e.impressions = gsc.NewJoin(*evidence.Impressions, func(from string) string {
		return cmp.Or(redirects[from], evidence.Links.redirectFrom(from))
	})
	return e, err
}

// addPage returns the page's results, with one more if the page had impressions and is now blocked.
func (e *readinessEvaluator) addPage(page *classifiedPage, results []rules.Result) []rules.Result {
	e.pages.Add(page.crawled, page.applicable, page.Probes)
	if e.impressions == nil {
		return results
	}
	if blocked := e.impressions.Page(page.URL, int(page.Status), page.kind != unreadPage, results); blocked != nil {
		results = append(results, blocked.Result())
		markIntendedOn(e.registry, e.evidence.Settings, page, results[len(results)-1:])
	}
	return results
}

// finish passes to keep the results that are about the whole site.
func (e *readinessEvaluator) finish(keep func(PageResult) error) (*report.Readiness, error) {
	if err := e.addUnadmittedSitemapEntries(); err != nil {
		return nil, err
	}
	input := georules.DiscoveryInput{Site: &e.facts, Survey: e.evidence.Survey, Pages: e.pages}
	input.Lastmods, input.SitemapFault = e.sitemaps()
	resultsByURL := map[string][]rules.Result{}
	if e.impressions != nil {
		input.Impressions = e.impressions.Close(e.robots, func(blocked georules.BlockedPage) {
			resultsByURL[blocked.URL] = []rules.Result{blocked.Result()}
		})
	}
	siteType, assessments := input.Assess()
	r := &report.Readiness{
		SiteType:    siteType,
		Description: input.Description(),
		Files:       filesOf(input.Survey),
		Citability:  report.NewCitability(),
		Impressions: input.Impressions,
	}
	credits := readiness.Credits{}
	for _, a := range assessments {
		if !a.OnPages {
			resultsByURL[a.URL] = append(resultsByURL[a.URL], a.Result())
		}
		if a.Rule.IsCode() {
			r.Codes = append(r.Codes, codeOf(a))
			maps.Copy(credits, a.Credits)
		}
	}
	r.Unestimated = input.Unmeasurable()
	if r.Unestimated == "" {
		r.Estimate = new(readiness.Builtin().Estimate(credits, input.Surfaces()...))
		addGains(r.Codes, assessments, credits, input.Surfaces())
	}
	for _, url := range slices.Sorted(maps.Keys(resultsByURL)) {
		results := resultsByURL[url]
		MarkIntended(e.registry, e.evidence.Settings, url, results)
		err := keep(PageResult{
			Subject: rules.Subject{Kind: rules.SiteSubject, Address: url},
			Results: results,
			Class:   pageclass.Class{Subject: rules.SiteSubject, Readiness: readinessRefs(e.registry, results)},
		})
		if err != nil {
			return nil, err
		}
	}
	return r, nil
}

// addUnadmittedSitemapEntries tells the tally about the URLs that sitemaps list and the run did not admit.
func (e *readinessEvaluator) addUnadmittedSitemapEntries() error {
	if !e.pages.HasLinks() || !e.facts.AllSitemapsRead || e.evidence.Unadmitted == nil {
		return nil
	}
	return e.evidence.Unadmitted(func(sitemap, url string) {
		if sitemap != "" {
			e.pages.NoteListed(url)
		}
	})
}

// sitemaps describes the pages that sitemaps list, and the first problem that hides a sitemap's entries.
func (e *readinessEvaluator) sitemaps() (lastmods georules.Lastmods, problem string) {
	mayHaveMissed := !e.evidence.coversSite() || e.pages.Read() == 0
	for _, file := range e.evidence.Files {
		for _, c := range file.Candidates {
			switch {
			case !isAnyOf(c.Rule, sitemaprules.HidingEntries...):
			case c.Unmeasured || file.Stage != pb.Stage_STAGE_SITEMAP_FILE:
				mayHaveMissed = true
			case problem == "":
				problem = file.Url + " has " + c.Rule + "."
			}
		}
	}
	return georules.Lastmods{
		Pages:    int(e.evidence.SitemapURLs),
		Dated:    int(e.evidence.SitemapsDated),
		Newest:   e.evidence.NewestLastmod,
		Searched: e.evidence.SitemapURLs > 0 || !mayHaveMissed,
	}, problem
}

func codeOf(a *georules.Assessment) report.Code {
	code := report.Code{
		ID:       a.Rule.ID,
		Title:    a.Rule.Title,
		Status:   a.Status,
		Severity: a.Result().Severity,
		Observed: a.Observed,
		Checks:   []report.Check{},
	}
	for _, id := range a.Rule.Checks() {
		check := report.Check{ID: id, State: "not_measured"}
		if credit, known := a.Credits[id]; credit == readiness.Inapplicable {
			check.State = "not_applicable"
		} else if known {
			check.State = "measured"
			check.Credit = new(math.Floor(1000*credit) / 1000)
		}
		code.Checks = append(code.Checks, check)
	}
	return code
}

// addGains works out what each fault's fix would add. Codes with the same evidence have one fault.
func addGains(codes []report.Code, all []*georules.Assessment, credits readiness.Credits, surfaces []string) {
	figure := func(credits readiness.Credits) float64 {
		pooled := readiness.Builtin().Estimate(credits, surfaces...).Pooled
		return pooled.Essential + pooled.Recommended + pooled.Bonus
	}
	unmet := slices.DeleteFunc(slices.Clone(all), func(a *georules.Assessment) bool {
		return !a.Rule.IsCode() || !a.Status.IsProblem()
	})
	for _, a := range unmet {
		code := &codes[slices.IndexFunc(codes, func(c report.Code) bool { return c.ID == a.Rule.ID })]
		same := slices.DeleteFunc(slices.Clone(unmet), func(other *georules.Assessment) bool {
			return other != a && (a.Snippet == "" || a.OnPages || other.OnPages || other.Snippet != a.Snippet)
		})
		if same[0] != a {
			code.SameFault = same[0].Rule.ID
			continue
		}
		fixed := maps.Clone(credits)
		for _, other := range same {
			for id, credit := range other.Credits {
				if credit != readiness.Inapplicable {
					fixed[id] = 1
				}
			}
		}
		code.Gain = max(0, math.Round(10*(figure(fixed)-figure(credits)))/10)
	}
}

// markIntendedCodes gives a code the owner's reason, if each of the code's problem groups has a reason.
func markIntendedCodes(codes []report.Code, groups []report.Group) {
	for i := range codes {
		for _, g := range groups {
			if g.ID != codes[i].ID || !g.Status.IsProblem() {
				continue
			}
			codes[i].Intended = g.Example.Intended
			if g.Example.Intended == "" {
				break
			}
		}
	}
}

func filesOf(discovery *pb.Survey) []report.File {
	files := []report.File{}
	for _, r := range discovery.GetResources() {
		if r.Role < pb.Role_ROLE_LLMS || r.Role == pb.Role_ROLE_API_ERROR { // these roles are not files
			continue
		}
		file := report.File{
			Kind:   enum.Roles.Name(r.Role),
			URL:    r.Url,
			State:  enum.FileStates.Name(r.State),
			Detail: r.Reason,
		}
		if r.State == pb.FileState_FILE_STATE_READ {
			file.State = report.ValidFile
			if len(r.Faults) > 0 {
				file.State = report.InvalidFile
			}
			if faults := slices.Concat(r.Faults, r.ServingFaults); len(faults) > 0 {
				file.Detail = faults[0].Problem
			}
		}
		files = append(files, file)
	}
	return files
}

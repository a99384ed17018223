package query

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/pagerules"
	"github.com/crawlsight/crawlsight/internal/analysis/score"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/citability"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/pkg/bots"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// URLQuery requests one page or file.
type URLQuery struct {
	OfRun
	URL string `query:"url" required:"true" maxLength:"10000" doc:"The URL, or its path"`
}

// A URL is all that a run knows about one page or file.
type URL struct {
	Run report.Run `json:"run"`
	store.Page
	Wanted   bool `json:"wanted"`
	Excluded bool `json:"excluded"`
	// Now is nil if the site's status does not cover the URL.
	Now *Inspection `json:"now,omitempty"`
	// SearchScore and AIScore explain the scores. They are nil for a dead end, and for a run by an earlier version.
	SearchScore *score.Explanation `json:"search_explained,omitempty"`
	AIScore     *score.Explanation `json:"ai_explained,omitempty"`
	Crawlers    []Rights           `json:"crawlers"`
	Findings    []finding.Finding  `json:"findings"`
	// Readiness holds the agent readiness findings. Citability is nil unless the page is an assessed article.
	Readiness  []finding.Finding   `json:"readiness"`
	Citability *citability.Article `json:"citability,omitempty"`
	Segments   []string            `json:"segments,omitempty"`
	// Links is as the site is known now. It is nil if no run has read the site's links.
	Links *FirstLinks `json:"links,omitempty"`
	// Logged means that the run has access logs.
	// Traffic then holds the findings from those logs, and Visits the crawlers that requested the URL.
	Logged  bool              `json:"logged"`
	Traffic []finding.Finding `json:"traffic,omitempty"`
	Visits  []store.Visit     `json:"visits,omitempty"`
}

// HasFinding reports whether the run has a finding of a rule for the URL itself.
func (u *URL) HasFinding(rule string) bool {
	return slices.ContainsFunc(u.Findings, func(f finding.Finding) bool { return f.ID == rule })
}

// Rights are what one crawler may do with a page.
type Rights struct {
	Token  string     `json:"token"`
	Class  bots.Class `json:"class"`
	Legacy bool       `json:"legacy"`
	Verdict
	// These two are known only for a page that was served, and a crawler whose operator documents page directives.
	MayIndex *bool `json:"may_index"`
	MayQuote *bool `json:"may_quote"`
	// QuoteLimit is the title of a finding that forbids or limits quoting, unless that is plain from the directives.
	QuoteLimit string `json:"quote_limit,omitempty"`
}

// URL returns one page or file of a run.
func (r Reader) URL(ctx context.Context, query URLQuery) (*URL, error) {
	run, err := r.loadRun(ctx, OfRun{Run: query.Run}) // a link may lead out of a segment
	if err != nil {
		return nil, err
	}
	page, target, err := r.findPage(ctx, run, query.URL)
	if err != nil {
		return nil, err
	}
	findings, err := r.Store.FindingsAt(ctx, run.Run, page.URL)
	if err != nil {
		return nil, err
	}
	p := &run.classes[page.Class].Class
	u := &URL{
		Run:       run.Run,
		Page:      *page,
		Wanted:    p.Wanted,
		Segments:  p.Segments,
		Excluded:  p.Excluded,
		Crawlers:  []Rights{},
		Findings:  []finding.Finding{},
		Readiness: []finding.Finding{},
		Logged:    run.Traffic != nil,

		SearchScore: score.Search.Explain(p.Scored, run.Run.Environment),
		AIScore:     score.AI.Explain(p.Scored, run.Run.Environment),
	}
	if site, err := r.Store.SiteOf(ctx, run.Run); err == nil {
		if u.Now, err = r.inspect(ctx, site, page.URL); err != nil {
			return nil, err
		}
	} else if !errors.Is(err, store.ErrNoStatus) {
		return nil, err
	}
	aggregate.WorstFirst(findings[page.URL])
	for _, f := range findings[page.URL] {
		switch {
		case builtin.Rules().IsReadiness(f.ID):
			u.Readiness = append(u.Readiness, f)
		case builtin.Rules().IsTraffic(f.ID):
			u.Traffic = append(u.Traffic, f)
		default:
			u.Findings = append(u.Findings, f)
		}
	}
	if u.Links, err = r.firstLinks(ctx, run.Run.Inventory, page.URL); err != nil {
		return nil, err
	}
	if u.Logged {
		start := weburl.FromString(run.Run.StartURL)
		if u.Visits, err = r.Store.Visits(ctx, start, target, run.Traffic.Period); err != nil {
			return nil, err
		}
	}
	u.Citability, err = r.Store.Article(ctx, run.Run.ID, page.URL)
	for _, class := range bots.Classes {
		for _, a := range run.Access {
			if a.Class == class && page.Fetch != nil {
				u.Crawlers = append(u.Crawlers, rightsOf(a, p, page, u.Findings))
			}
		}
	}
	return u, err
}

// NotInRun means that a run does not have a URL. Its site may know it all the same.
type NotInRun struct{ Run, URL string }

func (e NotInRun) Error() string { return fmt.Sprintf("run %s did not audit %s", e.Run, e.URL) }

// findPage returns the run's page that is closest to a URL or a path.
func (r Reader) findPage(ctx context.Context, run scoredRun, written string) (*store.Page, weburl.URL, error) {
	target, err := resolve(run.Run, written)
	if err != nil {
		return nil, target, err
	}
	page, err := r.Store.Page(ctx, run.Run.ID, target.Spellings()...)
	if errors.Is(err, store.ErrNoPage) || err == nil && run.classes[page.Class] == nil {
		return nil, target, NotInRun{run.Run.ID, target.String()}
	} else if err != nil {
		return nil, target, err
	}
	target, err = weburl.Parse(page.URL)
	return page, target, err
}

func rightsOf(a report.Access, p *pageclass.Class, page *store.Page, findings []finding.Finding) Rights {
	rights := Rights{Token: a.Bot, Class: a.Class, Legacy: a.Legacy, Verdict: verdictOf(p, a.Bot)}
	isServed := page.Fetch.Outcome == "fetched" && page.Fetch.Status/100 == 2
	if !isServed || !rules.ReadsDirectives(a.Bot) || rights.Access != "allowed" {
		return rights
	}
	rights.MayIndex = new(!slices.Contains(page.NoindexFor, a.Bot))
	rights.MayQuote = new(!slices.Contains(page.NosnippetFor, a.Bot))
	if !*rights.MayQuote {
		return rights
	}
	if p.Excluded {
		rights.MayQuote = nil // an excluded page has no findings to tell from
	}
	for _, f := range findings {
		forbids, limits := pagerules.EffectOnQuoting(f, a.Bot)
		if forbids {
			rights.MayQuote, rights.QuoteLimit = new(false), f.Title
			break
		} else if limits {
			rights.QuoteLimit = f.Title
		}
	}
	return rights
}

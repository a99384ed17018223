package query

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/base/sorted"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// Narrowing holds the filters and the cursors of every list of pages.
// The lists are paged by URL, which is as quick at their end as at their start.
type Narrowing struct {
	Search   string `query:"q" maxLength:"10000" doc:"A part of the URL, in any case"`
	Section  string `query:"section" maxLength:"10000" doc:"A heat map section, such as /news/, or its name in any case"`
	Template string `query:"template" maxLength:"10000" doc:"A template, with its host"`
	After    string `query:"after" maxLength:"10000" doc:"The next field of an earlier response"`
	Before   string `query:"before" maxLength:"10000" doc:"The previous field of an earlier response"`
}

// PagesQuery requests a run's pages.
type PagesQuery struct {
	OfRun
	Show    string `query:"show" enum:"fail,warn,clean,excluded,unread" doc:"clean is neither a failure nor a warning"`
	Crawler string `query:"crawler" maxLength:"200" doc:"Give this crawler's verdicts, on the heat map's pages only"`
	Access  string `query:"access" enum:"allowed,blocked,unknown,walled" doc:"Of the given crawler, or else of any"`
	Origin  string `query:"origin" maxLength:"10000" doc:"Only pages on this origin"`
	Line    uint32 `query:"line" doc:"Only pages that this line of robots.txt decides"`
	Narrowing
}

// Pages is a part of a list of pages.
type Pages struct {
	Run   report.Run `json:"run"`
	Total int        `json:"total" doc:"How many pages the whole list has"`
	Pages []Page     `json:"pages"`
	// Lines splits the whole list by the crawler's verdict, if the query names a crawler.
	Lines    []Deciding `json:"lines,omitempty"`
	Next     string     `json:"next,omitempty"`
	Previous string     `json:"previous,omitempty"`
	// Unfetched is not part of the list, nor of Total.
	Unfetched *Unfetched `json:"unfetched,omitempty"`

	// These are the choices for the dashboard's filters.
	Sections []string        `json:"-"`
	Crawlers []report.Access `json:"-"`
}

// A Page is a row of a list.
type Page struct {
	URL      string   `json:"url"`
	Title    string   `json:"title"`
	Status   int      `json:"status"`
	Outcome  string   `json:"outcome"`
	Excluded bool     `json:"excluded"`
	Search   *float64 `json:"search"`
	AI       *float64 `json:"ai"`
	// Failures and Warnings count issues, leaving out intended issues.
	Failures int      `json:"failures"`
	Warnings int      `json:"warnings"`
	Verdict  *Verdict `json:"verdict,omitempty"`
}

// A Verdict is one crawler's access to a page.
type Verdict struct {
	Access string `json:"access" enum:"allowed,blocked,unknown" doc:"What robots.txt says"`
	Walled bool   `json:"walled" doc:"A request with its simulated user agent was blocked"`
	Origin string `json:"origin"`
	Via    string `json:"via" doc:"The group that it obeys: own, fallback, * or none"`
	Line   uint32 `json:"line,omitempty"`
	Rule   string `json:"rule,omitempty"`
}

// A Deciding is a verdict with the number of pages that have it.
type Deciding struct {
	Verdict
	Pages int `json:"pages"`
}

func verdictOf(p *pageclass.Class, crawler string) Verdict {
	v := p.Verdict(crawler)
	access := "unknown"
	switch {
	case v.Certain && v.Allowed:
		access = "allowed"
	case v.Certain:
		access = "blocked"
	}
	return Verdict{access, slices.Contains(p.Refused, crawler), p.Origin, v.Via, v.Line, v.Rule}
}

func problemsOf(p *pageclass.Class) (failures, warnings int) {
	worst := map[string]finding.Status{}
	for _, ref := range p.Findings {
		if ref.Status.IsProblem() && !ref.Intended && worst[ref.Cause] != finding.Fail {
			worst[ref.Cause] = ref.Status
		}
	}
	for _, status := range worst {
		if status == finding.Fail {
			failures++
		}
	}
	return failures, len(worst) - failures
}

func (v Verdict) is(access string) bool {
	return access == "" || access == v.Access || access == "walled" && v.Walled
}

// isShown reports whether a page passes the filter PagesQuery.Show.
func isShown(p *pageclass.Class, show string) bool {
	failures, warnings := problemsOf(p)
	switch show {
	case "fail":
		return failures > 0
	case "warn":
		return warnings > 0
	case "clean":
		return failures+warnings == 0 && p.Saw(pageclass.Content) && !p.Excluded
	case "excluded":
		return p.Excluded
	case "unread":
		return !p.Saw(pageclass.Request)
	}
	return show == ""
}

func (q PagesQuery) matches(p *pageclass.Class, crawlers []report.Access) bool {
	isOnOrigin := q.Origin == "" || p.Origin == q.Origin
	// Of the URLs that the run did not fetch, only the crawlers' access is known.
	if p.Unfetched && q.Access == "" && q.Line == 0 {
		return false
	}
	if p.Subject != rules.PageSubject || !isOnOrigin || !isShown(p, q.Show) {
		return false
	}
	if q.Crawler != "" {
		v := verdictOf(p, q.Crawler)
		return p.Counted && v.is(q.Access) && (q.Line == 0 || q.Line == v.Line)
	}
	hasAccess := func(a report.Access) bool { return !a.Legacy && verdictOf(p, a.Bot).is(q.Access) }
	if q.Access != "" && (!p.Counted || !slices.ContainsFunc(crawlers, hasAccess)) {
		return false
	}
	return q.Line == 0 || slices.ContainsFunc(p.Access, func(v pageclass.Verdict) bool { return v.Line == q.Line })
}

// Pages lists the pages of a run that match a query.
func (r Reader) Pages(ctx context.Context, query PagesQuery) (*Pages, error) {
	run, err := r.loadRun(ctx, query.OfRun)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(run.Access, func(a report.Access) bool { return strings.EqualFold(a.Bot, query.Crawler) })
	switch {
	case at >= 0:
		query.Crawler = run.Access[at].Bot
	case query.Crawler != "":
		return nil, BadQuery(fmt.Sprintf("run %s knows no crawler %q", query.Run, query.Crawler))
	}
	picked := run.classes.Where(func(p *pageclass.Class) bool { return query.matches(p, run.Access) })
	pages, err := r.list(ctx, run, picked, query.Narrowing, query.Crawler)
	return &pages, err
}

func (r Reader) list(
	ctx context.Context, run scoredRun, ids []pageclass.ID, n Narrowing, crawler string,
) (Pages, error) {
	filter := store.Filter{RunID: run.Run.ID, Classes: ids, Section: n.Section, Template: n.Template}
	filter.Search = searchWords(n.Search)
	list := Pages{Run: run.Run, Pages: []Page{}, Crawlers: run.Access}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		counts, err := r.Store.ClassCounts(ctx, filter)
		list.count(counts, run.classes, crawler)
		return err
	})
	group.Go(func() error {
		lines, err := r.Store.ListPages(ctx, filter, n.After, n.Before, r.pageSize()+1)
		if err != nil {
			return err
		}
		return r.addRows(ctx, &list, run, list.setCursors(lines, n, r.pageSize()), crawler)
	})
	group.Go(func() (err error) {
		list.Unfetched, err = r.listUnfetched(ctx, run, filter)
		return err
	})
	err := group.Wait()
	return list, err
}

// setCursors sets Next and Previous. It drops the extra line, which was read only to tell whether there are more.
func (list *Pages) setCursors(lines []store.Line, n Narrowing, size int) []store.Line {
	hasPrevious, hasNext := n.After != "", len(lines) > size
	if n.Before != "" {
		hasPrevious, hasNext = len(lines) > size, true
		lines = lines[max(0, len(lines)-size):]
	}
	lines = lines[:min(len(lines), size)]
	if len(lines) > 0 && hasPrevious {
		list.Previous = lines[0].URL
	}
	if len(lines) > 0 && hasNext {
		list.Next = lines[len(lines)-1].URL
	}
	return lines
}

func (r Reader) addRows(ctx context.Context, list *Pages, run scoredRun, lines []store.Line, crawler string) error {
	var urls []string
	for _, l := range lines {
		urls = append(urls, l.URL)
	}
	titles, err := r.Store.Titles(ctx, run.Run.ID, urls)
	for _, l := range lines {
		p := &run.classes[l.Class].Class
		page := Page{
			URL:      l.URL,
			Title:    titles[l.URL],
			Status:   l.Status,
			Outcome:  p.Outcome,
			Excluded: p.Excluded,
			Search:   l.Search,
			AI:       l.AI,
		}
		page.Failures, page.Warnings = problemsOf(p)
		if crawler != "" {
			page.Verdict = new(verdictOf(p, crawler))
		}
		list.Pages = append(list.Pages, page)
	}
	return err
}

func (list *Pages) count(counts []store.ClassCount, classes pageclass.Set, crawler string) {
	sections, verdicts := map[string]int{}, map[Verdict]int{}
	for _, t := range counts {
		list.Total += t.Pages
		sections[t.Section] += t.Pages
		if crawler != "" {
			verdicts[verdictOf(&classes[t.Class].Class, crawler)] += t.Pages
		}
	}
	list.Sections = sorted.LargestFirst(sections)[:min(len(sections), perPage)]
	for v, pages := range verdicts {
		list.Lines = append(list.Lines, Deciding{v, pages})
	}
	slices.SortFunc(list.Lines, func(a, b Deciding) int {
		return cmp.Or(b.Pages-a.Pages, cmp.Compare(a.Line, b.Line), cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)))
	})
	list.Lines = list.Lines[:min(len(list.Lines), perPage)]
}

package query

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/crawlsight/crawlsight/internal/analysis/linkgraph"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/store"
)

// StructureQuery requests the structure of a run's site.
type StructureQuery struct {
	OfRun
	Section string `query:"section" maxLength:"10000" doc:"List only the orphans of this section"`
	Paged
}

// Structure is a site's links as they were known after a run.
type Structure struct {
	Run report.Run `json:"run"`
	// Links is nil for a run by a version without a link graph.
	Links   *linkgraph.Summary `json:"links"`
	Orphans []string           `json:"orphans" doc:"As they are known now, and not as after the run"`
	Paging
}

// Structure returns a site's depths, orphans and broken links.
func (r Reader) Structure(ctx context.Context, query StructureQuery) (*Structure, error) {
	run, err := r.Scored(ctx, query.Run)
	if err != nil {
		return nil, err
	}
	s := &Structure{Run: run.Run, Links: run.Links}
	s.Orphans, s.Paging, err = fetchPage(query.Paged, r.pageSize(), func(offset, limit int) ([]string, error) {
		return r.Store.Orphans(ctx, run.Run.Inventory, query.Section, offset, limit)
	})
	return s, err
}

// LinksQuery requests the links of a URL, which the run need not have fetched.
type LinksQuery struct {
	URLQuery
	Direction string `query:"direction" enum:"in,out" default:"in" doc:"The links to the URL, or those on its page"`
	Paged
}

// Links is a part of the links of a URL, as they were last seen by any run of its site.
type Links struct {
	Run       report.Run `json:"run"`
	URL       string     `json:"url"`
	Direction string     `json:"direction"`
	// IsInRun means that the run has a result for the URL.
	IsInRun bool `json:"in_run"`
	// Rank is nil if no run has read the site's links.
	Rank  *store.Rank  `json:"rank"`
	Links []store.Link `json:"links"`
	Paging
}

// Links lists the links to a URL, or from it.
func (r Reader) Links(ctx context.Context, query LinksQuery) (*Links, error) {
	run, err := r.Scored(ctx, query.Run)
	if err != nil {
		return nil, err
	}
	target, err := resolve(run.Run, query.URL)
	if err != nil {
		return nil, err
	}
	list := r.Store.LinksTo
	if query.Direction == "out" {
		list = r.Store.LinksFrom
	}
	l := &Links{Run: run.Run, URL: target.String(), Direction: query.Direction}
	l.Links, l.Paging, err = fetchPage(query.Paged, r.pageSize(), func(offset, limit int) ([]store.Link, error) {
		return list(ctx, run.Run.Inventory, l.URL, offset, limit)
	})
	if err != nil {
		return nil, err
	}
	_, err = r.Store.Page(ctx, run.Run.ID, l.URL)
	if err != nil && !errors.Is(err, store.ErrNoPage) {
		return nil, err
	}
	l.IsInRun = err == nil
	l.Rank, err = r.Store.RankOf(ctx, run.Run.Inventory, l.URL)
	return l, err
}

// resolve reads a URL, or a path on a run's site.
func resolve(run report.Run, written string) (weburl.URL, error) {
	start, err := weburl.Parse(run.StartURL)
	target, ok := start.Base("").Resolve(written)
	if err == nil && !ok {
		err = BadQuery(fmt.Sprintf("%q is not a URL", written))
	}
	return target, err
}

// linksOnURLPage is how many links in each direction a URL's own page has.
const linksOnURLPage = 10

// FirstLinks is a URL's rank, with its first few links in each direction.
type FirstLinks struct {
	store.Rank
	In  []store.Link `json:"in"`
	Out []store.Link `json:"out"`
}

// firstLinks returns nil if no run has read the site's links.
func (r Reader) firstLinks(ctx context.Context, site, url string) (*FirstLinks, error) {
	rank, err := r.Store.RankOf(ctx, site, url)
	if rank == nil {
		return nil, err
	}
	first := &FirstLinks{Rank: *rank, In: []store.Link{}, Out: []store.Link{}}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		links, err := r.Store.LinksTo(ctx, site, url, 0, linksOnURLPage)
		first.In = append(first.In, links...)
		return err
	})
	group.Go(func() error {
		links, err := r.Store.LinksFrom(ctx, site, url, 0, linksOnURLPage)
		first.Out = append(first.Out, links...)
		return err
	})
	return first, group.Wait()
}

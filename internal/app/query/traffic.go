package query

import (
	"context"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/model/traffic"
	"github.com/crawlsight/crawlsight/internal/store"
)

// Traffic is what a site's access logs show, compared with a run.
type Traffic struct {
	Run     report.Run       `json:"run"`
	Summary *traffic.Summary `json:"traffic,omitempty" doc:"Missing if no logs were loaded before the site's next run"`
	Causes  []report.Cause   `json:"causes"`
}

// Traffic returns a scored run's traffic.
func (r Reader) Traffic(ctx context.Context, query OfRun) (*Traffic, error) {
	stored, err := r.Scored(ctx, query.Run)
	if err != nil {
		return nil, err
	}
	return TrafficOf(stored), nil
}

// TrafficOf returns a report's traffic.
func TrafficOf(stored *report.Report) *Traffic {
	return &Traffic{stored.Run, stored.Traffic, stored.Sections().Traffic}
}

// requested lists the URLs of an issue from the access logs. They need not be pages of the run.
func (r Reader) requested(ctx context.Context, run report.Run, c Cause, query CauseQuery) (*CausePages, error) {
	list, paging, err := fetchPage(query.Paged, r.pageSize(), func(offset, limit int) ([]store.Requested, error) {
		return r.Store.RequestedURLsOf(ctx, run.ID, c.Example, query.Search, offset, limit)
	})
	pages := Pages{Run: run, Total: c.Pages, Pages: []Page{}}
	return &CausePages{Cause: c, Pages: pages, Requested: list, Paging: &paging}, err
}

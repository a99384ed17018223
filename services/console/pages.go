package console

import (
	"context"
	"errors"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/app/triage"
	"github.com/crawlsight/crawlsight/internal/output/export"
	"github.com/crawlsight/crawlsight/internal/output/webui"
)

// This file has the dashboard's pages that need more than one query, or that pick one of several templates.

func (c *console) runPage(ctx context.Context, q query.OverviewQuery) (any, error) {
	overview, err := c.Overview(ctx, q)
	switch {
	case err != nil:
		return nil, err
	case overview.Run.Recheck != nil && overview.Run.State == report.Crawling:
		return webui.Rechecking{Run: overview.Run}, nil
	case overview.Scores == nil:
		return webui.Run{Overview: overview}, nil
	case overview.Run.Recheck != nil:
		return c.recheckPage(ctx, q.OfRun)
	}
	return webui.NewRun(ctx, c.Reader, overview, "key")
}

// recheckPage shows a check of one URL as that URL's page.
func (c *console) recheckPage(ctx context.Context, run query.OfRun) (any, error) {
	result, err := c.Recheck(ctx, run)
	if err != nil || result.Run.Recheck.Rule != "" || len(result.Pages) == 0 {
		return result, err
	}
	return c.URL(ctx, query.URLQuery{OfRun: run, URL: result.Pages[0].URL})
}

// findPage shows a URL in its last run, or else as far as it is known.
func (c *console) findPage(ctx context.Context, q query.InspectQuery) (any, error) {
	found, err := c.Inspect(ctx, q)
	if unknown, isUnknown := errors.AsType[query.UnknownURL](err); isUnknown {
		return webui.Missing{URL: unknown.URL, Site: q.Name}, nil
	} else if err != nil || found.Run == nil {
		return found, err
	}
	page, err := c.URL(ctx, query.URLQuery{OfRun: query.OfRun{Run: found.Run.ID}, URL: found.URL})
	if err == nil {
		page.Now = found
	}
	return page, err
}

// urlPage falls back on what the run's site knows of a URL.
func (c *console) urlPage(ctx context.Context, q query.URLQuery) (any, error) {
	page, err := c.URL(ctx, q)
	if missing, isMissing := errors.AsType[query.NotInRun](err); isMissing {
		return c.findPage(ctx, query.InspectQuery{URL: missing.URL, Name: missing.Run})
	}
	return page, err
}

func withTicket[In any](
	read func(context.Context, In) (*query.CausePages, error),
) func(context.Context, In) (webui.Cause, error) {
	return func(ctx context.Context, q In) (webui.Cause, error) {
		issue, err := read(ctx, q)
		if err != nil {
			return webui.Cause{}, err
		}
		canRecheck := triage.CanRecheck(issue.Cause.ID, issue.Cause.Subject)
		return webui.Cause{CausePages: issue, Ticket: export.Ticket(issue), CanRecheck: canRecheck}, nil
	}
}

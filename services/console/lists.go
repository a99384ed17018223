package console

import (
	"context"
	"io"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/output/export"
)

// rowsPerRead is how much of a list a download asks the database for at once.
const rowsPerRead = 10_000

// registerLists lets each of the dashboard's lists be downloaded whole, at its own path under /csv.
func (c *console) registerLists(api huma.API) {
	r := query.Reader{Store: c.Store, PageSize: rowsPerRead}
	list(c, api, "/sites", "sites", withConfiguredSites(c, r.Sites), export.Sites)
	list(c, api, "/site", "runs", withConfiguredSites(c, r.History), export.Runs)
	list(c, api, "/site/urls", "answers", r.Answers, export.Answers)
	list(c, api, "/site/causes/{rule}/{cause}", "site-issue", r.SiteCause, export.SiteCausePages)
	list(c, api, "/articles", "articles", r.Articles, export.Articles)
	list(c, api, "/alerts", "alerts", r.Alerts, export.Alerts)
	list(c, api, "/runs/{run}", "issues", r.Overview, export.Issues)
	list(c, api, "/runs/{run}/engines", "engines", r.Engines, export.Engines)
	list(c, api, "/runs/{run}/crawlers", "crawlers", r.HeatMap, export.Crawlers)
	list(c, api, "/runs/{run}/pages", "pages", r.Pages, export.Pages)
	list(c, api, "/runs/{run}/causes/{rule}/{cause}", "issue", r.Cause, export.CausePages)
	list(c, api, "/runs/{run}/links", "links", r.Links, export.Links)
	list(c, api, "/runs/{run}/structure", "orphans", r.Structure, export.Orphans)
	list(c, api, "/runs/{run}/changes/{key}", "change", r.Change, export.ChangedPages)
}

func list[In, Out any](
	c *console, api huma.API, path, name string, read func(context.Context, In) (Out, error), l export.List[In, Out],
) {
	summary := "Download the list of " + strings.ReplaceAll(name, "-", " ")
	operation := downloadOperation("/csv"+path, "download-"+name, summary, []export.Format{export.FormatNamed("csv")})
	operation.Description = "Requires read permission. It takes the list's filters, and starts with a byte order mark."
	huma.Register(api, operation, func(ctx context.Context, in *In) (*huma.StreamResponse, error) {
		first, err := read(ctx, *in)
		if err != nil {
			return nil, c.httpError(ctx, err)
		}
		write := func(out io.Writer) error { return l.WriteCSV(ctx, out, *in, first, read) }
		return c.stream(name, "csv", true, write), nil
	})
}

package console

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/output/export"
)

// register declares every route. Most are both an API endpoint and a dashboard page.
func (c *console) register(api, pages huma.API) {
	sites := withConfiguredSites(c, c.Reader.Sites)
	site := withConfiguredSites(c, c.History)
	progress := func(ctx context.Context, q query.OfRun) (*query.Progress, error) {
		return c.Progress(ctx, c.Sweeper.Bus, q)
	}
	changes := func(ctx context.Context, q query.ChangesQuery) (*diff.Diff, error) {
		comparison, err := c.Compare(ctx, q)
		if err != nil {
			return nil, err
		}
		return &comparison.Diff, nil
	}

	get(c, "/sites", "list-sites", "List sites with their latest scores and trend", sites, api)
	get(c, "/{$}", "sites", "", sites, pages)
	get(c, "/site", "get-site", "Get a site with its runs and latest alerts", site, api, pages)
	get(c, "/status", "get-status", "Get a whole site as it is known now", c.Status, api)
	get(c, "/site/urls", "list-answers", "List a site's URLs with one engine's answers", c.Answers, api, pages)
	get(c, "/site/causes/{rule}/{cause}", "get-site-cause",
		"Get an issue from the site's last run that has it", c.SiteCause, api)
	get(c, "/site/causes/{rule}/{cause}", "site-cause", "", withTicket(c.SiteCause), pages)
	get(c, "/url", "inspect-url", "Get each engine's answer for a URL, and the URL's history", c.Inspect, api)
	get(c, "/url", "find-url", "", c.findPage, pages)
	get(c, "/articles", "list-articles", "List a watched site's new articles and incidents", c.Articles, api, pages)
	get(c, "/alerts", "list-alerts", "List alerts, newest first", c.Alerts, api, pages)
	get(c, "/runs/{run}", "get-run", "Get a run with its scores and issues", c.Overview, api)
	get(c, "/runs/{run}", "run", "", c.runPage, pages)
	get(c, "/runs/{run}/progress", "get-progress", "Get a run's progress", progress, api, pages)
	get(c, "/runs/{run}/recheck", "get-recheck", "Get which pages a recheck has found fixed", c.Recheck, api)
	get(c, "/runs/{run}/engines", "get-engines", "Get each engine's funnel and answers by section", c.Engines, api, pages)
	get(c, "/runs/{run}/crawlers", "get-heat-map", "Get each crawler's access by site section", c.HeatMap, api, pages)
	get(c, "/runs/{run}/pages", "list-pages", "List a run's pages", c.Pages, api, pages)
	get(c, "/runs/{run}/causes/{rule}/{cause}", "get-cause",
		"Get an issue with its evidence, fix and pages", c.Cause, api)
	get(c, "/runs/{run}/causes/{rule}/{cause}", "cause", "", withTicket(c.Cause), pages)
	get(c, "/runs/{run}/url", "get-url",
		"Get what each crawler may do with a URL, and the response it got", c.URL, api)
	get(c, "/runs/{run}/url", "url", "", c.urlPage, pages)
	get(c, "/runs/{run}/links", "list-links", "List the links to a URL, or from it", c.Links, api, pages)
	get(c, "/runs/{run}/structure", "get-structure",
		"Get the site's depths, orphans and broken links", c.Structure, api, pages)
	get(c, "/runs/{run}/robots", "get-robots",
		"Get a robots.txt with the effect of each line", c.Robots, api, pages)
	get(c, "/runs/{run}/traffic", "get-traffic",
		"Get real crawlers' requests and responses, from the site's access logs", c.Traffic, api, pages)
	get(c, "/runs/{run}/readiness", "get-readiness", "Get the site's readiness for AI agents", c.Readiness, api, pages)
	get(c, "/runs/{run}/changes", "get-diff", "Get the changes since an earlier run", changes, api)
	get(c, "/runs/{run}/changes", "changes", "", c.Changes, pages)
	get(c, "/runs/{run}/changes/{key}", "get-change", "List the pages of a change", c.Change, api, pages)

	exportRun := downloadOperation("/runs/{run}/export", "export-run", "Download a run", export.Formats)
	exportDiff := downloadOperation("/runs/{run}/changes/export", "export-diff", "Download a diff", export.DiffFormats)
	startRun := postOperation("/runs", "start-run", "Start a run, or return the site's run that is already in progress")
	cancelRun := postOperation("/runs/{run}/cancel", "cancel-run", "Cancel a run permanently")
	huma.Register(api, exportRun, c.exportRun)
	huma.Register(api, exportDiff, c.exportDiff)
	huma.Register(api, startRun, c.startByAPI)
	huma.Register(api, cancelRun, c.cancelByAPI)
	c.registerTriage(api)
	c.registerLists(api)
	c.registerTicket(api)
}

type jsonBody[T any] struct{ Body T }

// get registers a GET route on each of apis.
func get[In, Out any](
	c *console,
	path, id, summary string,
	read func(context.Context, In) (Out, error),
	apis ...huma.API,
) {
	for _, api := range apis {
		operation := huma.Operation{
			Method:      http.MethodGet,
			Path:        path,
			OperationID: id,
			Summary:     summary,
			Description: "Requires read permission.",
		}
		huma.Register(api, operation, func(ctx context.Context, in *In) (*jsonBody[Out], error) {
			out, err := read(ctx, *in)
			return &jsonBody[Out]{out}, c.httpError(ctx, err)
		})
	}
}

func postOperation(path, id, summary string) huma.Operation {
	return huma.Operation{
		Method:        http.MethodPost,
		Path:          path,
		OperationID:   id,
		Summary:       summary,
		Description:   "Requires permission to start runs.",
		DefaultStatus: http.StatusAccepted,
	}
}

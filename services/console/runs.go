package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/app/runclient"
	"github.com/crawlsight/crawlsight/internal/app/sweep"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/gather/crawl"
	"github.com/crawlsight/crawlsight/internal/gather/httpclient"
)

const (
	// maxActiveRuns is the number of active runs at which the console stops accepting sites outside the sites file.
	maxActiveRuns = 50
	// preflightTimeout is how long a caller waits for a site's first responses.
	preflightTimeout = 2 * time.Minute
	maxPagesLimit    = 1e12
)

// An Order is a request to start a run. It names either a site or a URL.
type Order struct {
	_        struct{} `additionalProperties:"false"`
	Site     string   `json:"site,omitempty" doc:"The name of a site in the sites file, to audit with its own settings"`
	URL      string   `json:"url,omitempty" doc:"Any public URL, to audit with the default settings"`
	MaxPages *uint64  `json:"max_pages,omitempty" doc:"With url: the maximum number of URLs to crawl; 0 is no limit"`
}

// Started is the response to an Order.
type Started struct {
	ID     string `json:"id"`
	Joined bool   `json:"joined" doc:"The run was already in progress"`
}

type startedResponse struct {
	Location string `header:"Location"`
	Body     Started
}

func (c *console) startByAPI(ctx context.Context, in *jsonBody[Order]) (*startedResponse, error) {
	started, err := c.start(in.Body)
	return &startedResponse{apiRoot + runPath(started.ID), started}, c.httpError(ctx, err)
}

func (c *console) cancelByAPI(ctx context.Context, in *query.OfRun) (*struct{}, error) {
	return nil, c.httpError(ctx, c.cancel(ctx, in.Run))
}

func (c *console) cancel(ctx context.Context, id string) error {
	if _, err := c.Stored(ctx, id); err != nil {
		return err
	}
	_, err := c.Sweeper.Cancel(ctx, id)
	return err
}

func (c *console) start(order Order) (started Started, err error) {
	at := slices.IndexFunc(c.Deps.Sites, func(s sweep.Site) bool { return s.Name == order.Site })
	switch {
	case (order.Site == "") == (order.URL == ""):
		err = query.BadQuery("give either a site or a url")
	case order.URL != "":
		started, err = c.startURL(order)
	case at < 0:
		err = query.NotFound(fmt.Sprintf("the sites file has no site %q", order.Site))
	case order.MaxPages != nil:
		err = query.BadQuery("for a site in the sites file, set max_pages in that file")
	default:
		started.ID, started.Joined, err = c.Sweeper.Start(c.serverCtx, c.Deps.Sites[at])
	}
	if err == nil {
		c.announce(started)
	}
	return started, err
}

// announce passes a run to Deps.Started, unless the run was already in progress.
func (c *console) announce(started Started) {
	if !started.Joined && c.Started != nil {
		c.Started(started.ID)
	}
}

func (c *console) startURL(order Order) (started Started, err error) {
	target, err := weburl.ParseTyped(order.URL)
	switch {
	case err != nil:
		return Started{}, query.BadQuery(err.Error())
	case target.TooLong():
		return Started{}, query.BadQuery("the URL is too long")
	case target.User != "" || target.Password != "":
		return Started{}, query.BadQuery("a site that needs credentials belongs in the sites file")
	case target.HasPlaceholder():
		const message = "the URL has " + weburl.Redacted + " in place of a credential; put the real value back"
		return Started{}, query.BadQuery(message)
	case order.MaxPages != nil && *order.MaxPages > maxPagesLimit:
		return Started{}, query.BadQuery("max_pages is too large; 0 is no limit")
	}
	target = target.Redacted()
	ctx, cancel := context.WithTimeout(c.serverCtx, preflightTimeout)
	defer cancel()
	// The lease keeps a double click from starting two runs.
	err = c.Sweeper.Bus.WithLease(ctx, "starting "+target.SiteName(), func(ctx context.Context) (err error) {
		started, err = c.submit(ctx, target, order.MaxPages)
		return err
	})
	return started, preflightError(ctx, err)
}

func (c *console) submit(ctx context.Context, target weburl.Typed, maxPages *uint64) (Started, error) {
	if id, err := c.activeRun(ctx, target); id != "" || err != nil {
		return Started{id, true}, err
	}
	settings, err := c.Settings(maxPages)
	if err != nil {
		return Started{}, err
	}
	settings.UrlSecrets = target.Secrets
	preflight := crawl.NewPreflight(settings, c.Sweeper.Limiter)
	if err := preflight.Resolve(ctx, target); err != nil {
		return Started{}, err
	}
	run, err := c.Sweeper.Submit(c.serverCtx, runclient.Request{Settings: settings, Robots: preflight.Snapshots()})
	if err != nil {
		return Started{}, err
	}
	return Started{ID: run.ID}, nil
}

// activeRun returns the id of an active run of the same site, or "" if there is none.
// It returns an error if there is none and no more runs may start.
func (c *console) activeRun(ctx context.Context, target weburl.Typed) (string, error) {
	runs, err := c.Sweeper.Bus.Runs(ctx)
	for _, run := range runs {
		named := weburl.FromString(run.Settings.NamedUrl)
		isCrawlingSite := run.StopReason() == "" && !run.Settings.ListOnly
		if isCrawlingSite && named.SiteName() == target.SiteName() {
			return run.ID, nil
		}
	}
	return "", cmp.Or(err, checkRunLimit(len(runs)))
}

func checkRunLimit(activeRuns int) error {
	if activeRuns < maxActiveRuns {
		return nil
	}
	return huma.Error429TooManyRequests(fmt.Sprintf("%d runs are in progress; try again when one has ended", activeRuns))
}

// preflightError turns a failure to reach the site into an error that the caller can act on.
func preflightError(ctx context.Context, err error) error {
	if private, is := errors.AsType[*httpclient.PrivateAddressError](err); is {
		const advice = "To audit it, add it to the sites file, as a site or under allow_private"
		return query.BadQuery(private.Host + " is a private address. " + advice)
	}
	if _, is := errors.AsType[*httpclient.Error](err); is {
		return query.BadQuery(err.Error())
	}
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return query.BadQuery(fmt.Sprintf("the site did not respond within %s", preflightTimeout))
	}
	return err
}

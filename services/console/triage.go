package console

import (
	"cmp"
	"context"
	"net/http"
	"os/user"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/app/triage"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// A Check asks to check one URL now.
type Check struct {
	_    struct{} `additionalProperties:"false"`
	URL  string   `json:"url" maxLength:"10000"`
	Site string   `json:"site,omitempty" doc:"The site whose settings are used; by default any with the URL's host"`
}

type withdrawal struct {
	ID   string `path:"id"`
	Name string `query:"name" required:"true" maxLength:"10000" doc:"The name of the site"`
}

// An Accept asks to accept an issue.
type Accept struct {
	_ struct{} `additionalProperties:"false"`
	triage.Acceptance
}

func (c *console) registerTriage(api huma.API) {
	accept := postOperation("/acceptances", "accept", "Accept an issue, or a part of it")
	accept.DefaultStatus = http.StatusCreated
	huma.Register(api, accept, func(ctx context.Context, in *jsonBody[Accept]) (*jsonBody[*report.Acceptance], error) {
		a, err := c.accept(ctx, in.Body.Acceptance)
		return &jsonBody[*report.Acceptance]{a}, c.httpError(ctx, err)
	})
	withdraw := postOperation("/acceptances/{id}", "withdraw", "Withdraw an acceptance")
	withdraw.Method, withdraw.DefaultStatus = http.MethodDelete, http.StatusNoContent
	huma.Register(api, withdraw, func(ctx context.Context, in *withdrawal) (*struct{}, error) {
		_, err := triage.Withdraw(c.serverCtx, c.Store, in.Name, in.ID, c.nameOf(ctx, ""))
		return nil, c.httpError(ctx, err)
	})
	recheck := postOperation("/rechecks", "recheck", "Fetch an issue's pages again, or a sample of many")
	huma.Register(api, recheck, func(ctx context.Context, in *jsonBody[triage.Issue]) (*startedResponse, error) {
		started, err := c.recheck(ctx, in.Body)
		return &startedResponse{apiRoot + runPath(started.ID) + "/recheck", started}, c.httpError(ctx, err)
	})
	check := postOperation("/checks", "check-url", "Check one URL now, and add it to its site")
	huma.Register(api, check, func(ctx context.Context, in *jsonBody[Check]) (*startedResponse, error) {
		started, err := c.check(ctx, in.Body.URL, in.Body.Site)
		return &startedResponse{apiRoot + runPath(started.ID) + "/recheck", started}, c.httpError(ctx, err)
	})
}

// nameOf says who the caller is. A name that the caller gives is only a claim, so it comes with what is known.
func (c *console) nameOf(ctx context.Context, claimed string) string {
	known := "a shared token"
	if subject := callerOf(ctx).Subject; subject != "" {
		known = subject
	} else if local, err := user.Current(); err == nil && !c.Guard.Keys.Required() {
		known = local.Username
	}
	if claimed = strings.TrimSpace(claimed); claimed == "" || claimed == known {
		return known
	}
	return claimed + ", with " + known
}

func (c *console) accept(ctx context.Context, request triage.Acceptance) (*report.Acceptance, error) {
	request.By = c.nameOf(ctx, request.By)
	return triage.Accept(c.serverCtx, c.Store, request)
}

func (c *console) recheck(ctx context.Context, issue triage.Issue) (Started, error) {
	plan, err := triage.PlanRecheck(ctx, c.Store, issue)
	if err != nil {
		return Started{}, err
	}
	return c.startPlan(plan)
}

func (c *console) check(ctx context.Context, address, site string) (Started, error) {
	plan, err := triage.PlanCheck(ctx, c.Store, address, site)
	if err != nil {
		return Started{}, err
	}
	return c.startPlan(plan)
}

func (c *console) startPlan(plan *triage.Plan) (started Started, err error) {
	settings, err := c.Settings(nil)
	if err != nil {
		return Started{}, err
	}
	settings = cmp.Or(plan.UseEntry(c.Deps.Sites), settings)
	ctx, cancel := context.WithTimeout(c.serverCtx, preflightTimeout)
	defer cancel()
	// The lease keeps a double click from starting two runs.
	err = c.Sweeper.Bus.WithLease(ctx, "rechecking "+plan.Target.Host, func(ctx context.Context) (err error) {
		started, err = c.submitPlan(ctx, plan, settings)
		return err
	})
	if err == nil {
		c.announce(started)
	}
	return started, preflightError(ctx, err)
}

// submitPlan joins the same recheck if it is in progress.
func (c *console) submitPlan(ctx context.Context, plan *triage.Plan, settings *pb.Settings) (Started, error) {
	runs, err := c.Sweeper.Bus.Runs(ctx)
	for _, run := range runs {
		if plan.IsSame(run.Settings) && run.StopReason() == "" {
			return Started{ID: run.ID, Joined: true}, nil
		}
	}
	if err = cmp.Or(err, checkRunLimit(len(runs))); err != nil {
		return Started{}, err
	}
	run, err := plan.Submit(ctx, c.Sweeper.Client, c.Sweeper.Limiter, settings)
	if err != nil {
		return Started{}, err
	}
	return Started{ID: run.ID}, nil
}

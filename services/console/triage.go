package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os/user"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/app/triage"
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
	huma.Register(api, recheck, func(ctx context.Context, in *jsonBody[triage.Issue]) (*accepted, error) {
		started, err := c.recheck(ctx, in.Body)
		return &accepted{apiRoot + runPath(started.ID) + "/recheck", started}, c.httpError(ctx, err)
	})
	check := postOperation("/checks", "check-url", "Check one URL now, and add it to its site")
	huma.Register(api, check, func(ctx context.Context, in *jsonBody[Check]) (*accepted, error) {
		started, err := c.check(ctx, in.Body.URL, in.Body.Site)
		return &accepted{apiRoot + runPath(started.ID) + "/recheck", started}, c.httpError(ctx, err)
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
		return started, err
	}
	settings = cmp.Or(plan.UseEntry(c.Deps.Sites), settings)
	ctx, cancel := context.WithTimeout(c.serverCtx, preflightTimeout)
	defer cancel()
	// The lease keeps a double click from starting two runs.
	err = c.Sweeper.Bus.WithLease(ctx, "rechecking "+plan.Target.Host, func(ctx context.Context) error {
		runs, err := c.Sweeper.Bus.Runs(ctx)
		for _, run := range runs {
			if plan.IsSame(run.Settings) && run.StopReason() == "" {
				started = Started{run.ID, true}
				return nil
			}
		}
		if err = cmp.Or(err, checkRoom(len(runs))); err != nil {
			return err
		}
		run, err := plan.Submit(ctx, c.Sweeper.Client, c.Sweeper.Limiter, settings)
		if err == nil {
			started.ID = run.ID
		}
		return err
	})
	if err == nil && !started.Joined && c.Started != nil {
		c.Started(started.ID)
	}
	return started, preflightError(ctx, err)
}

// handleForm runs an action, and redirects to the page that it returns.
func (c *console) handleForm(act func(*http.Request) (path string, err error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		path, err := act(r)
		if problem, failed := errors.AsType[huma.StatusError](c.httpError(r.Context(), err)); failed {
			writeError(w, r, problem.GetStatus(), problem.Error())
			return
		}
		http.Redirect(w, r, path, http.StatusSeeOther)
	}
}

func issueOf(r *http.Request) triage.Issue {
	return triage.Issue{Site: r.PostFormValue("site"), Issue: r.PostFormValue("cause")}
}

func causePath(site string, a *report.Acceptance) string {
	return fmt.Sprintf("/site/causes/%s/%s?name=%s", url.PathEscape(a.Rules[0]), a.Cause, url.QueryEscape(site))
}

func (c *console) acceptByForm(r *http.Request) (string, error) {
	a, err := c.accept(r.Context(), triage.Acceptance{
		Issue: issueOf(r), Reason: r.PostFormValue("reason"), Until: r.PostFormValue("until"),
		URL: r.PostFormValue("url"), Segment: r.PostFormValue("segment"), By: r.PostFormValue("by"),
	})
	if err != nil {
		return "", err
	}
	return causePath(r.PostFormValue("site"), a), nil
}

func (c *console) withdrawByForm(r *http.Request) (string, error) {
	site := r.PostFormValue("site")
	_, err := triage.Withdraw(c.serverCtx, c.Store, site, r.PathValue("id"), c.nameOf(r.Context(), ""))
	return "/site?name=" + url.QueryEscape(site), err
}

func (c *console) recheckByForm(r *http.Request) (string, error) {
	started, err := c.recheck(r.Context(), issueOf(r))
	return runPath(started.ID), err
}

func (c *console) checkByForm(r *http.Request) (string, error) {
	started, err := c.check(r.Context(), r.PostFormValue("url"), r.PostFormValue("site"))
	return runPath(started.ID), err
}

package console

import (
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/app/runclient"
	"github.com/crawlsight/crawlsight/internal/app/triage"
	"github.com/crawlsight/crawlsight/internal/output/webui"
)

// slowStart is how long a browser waits for a run to start before it is shown a progress page.
const slowStart = time.Second

func (c *console) startByForm(w http.ResponseWriter, r *http.Request) {
	form := webui.Start{
		Site:     r.PostFormValue("site"),
		URL:      r.PostFormValue("url"),
		MaxPages: r.PostFormValue("max_pages"),
	}
	var started Started
	done := make(chan error, 1)
	go func() {
		order, err := parseOrder(form)
		if err == nil {
			started, err = c.start(order)
		}
		done <- c.httpError(c.serverCtx, err)
	}()

	var slow <-chan time.Time
	if wantsPage(r) {
		slow = time.After(slowStart)
	}
	select {
	case err := <-done:
		problem, failed := errors.AsType[huma.StatusError](err)
		switch {
		case !failed:
			http.Redirect(w, r, runPath(started.ID), http.StatusSeeOther)
		case wantsPage(r):
			form.Error = problem.Error()
			writePage(w, r, problem.GetStatus(), form)
		default:
			writeError(w, r, problem.GetStatus(), problem.Error())
		}
	case <-slow:
		// The page is streamed in two parts, so it needs no script and no state shared between replicas.
		w.Header().Set("X-Accel-Buffering", "no")
		writePage(w, r, http.StatusOK, webui.Contacting(form))
		_ = http.NewResponseController(w).Flush() // fails only if the client has disconnected
		outcome := webui.Contacted{Start: form}
		if err := <-done; err != nil {
			outcome.Error = err.Error()
		} else {
			outcome.Run = runPath(started.ID)
		}
		_ = newPage(r.Context(), *r.URL, outcome).Write(w) // fails only if the client has disconnected
	}
}

func parseOrder(form webui.Start) (Order, error) {
	order := Order{Site: form.Site, URL: form.URL}
	if form.MaxPages == "" {
		return order, nil
	}
	pages, err := strconv.ParseUint(strings.TrimSpace(form.MaxPages), 10, 64)
	if err != nil {
		return order, query.BadQuery("the number of pages must be a whole number, 0 or more")
	}
	order.MaxPages = &pages
	return order, nil
}

func (c *console) cancelByForm(r *http.Request) (string, error) {
	err := c.cancel(r.Context(), r.PathValue("run"))
	if errors.Is(err, runclient.ErrEnded) || errors.Is(err, runclient.ErrTooLate) {
		err = nil // the run's page shows its state
	}
	return runPath(r.PathValue("run")), err
}

func runPath(id string) string { return "/runs/" + url.PathEscape(id) }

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

func (c *console) acceptByForm(r *http.Request) (string, error) {
	a, err := c.accept(r.Context(), triage.Acceptance{
		Issue: issueOf(r), Reason: r.PostFormValue("reason"), Until: r.PostFormValue("until"),
		URL: r.PostFormValue("url"), Segment: r.PostFormValue("segment"), By: r.PostFormValue("by"),
	})
	if err != nil {
		return "", err
	}
	return webui.SiteCausePath(r.PostFormValue("site"), a.Rules[0], a.Cause), nil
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

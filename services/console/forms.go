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

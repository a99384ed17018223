// Package console serves the dashboard, its HTTP API, and the same queries to MCP clients.
package console

import (
	"context"
	"net/http"
	"time"

	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/app/sweep"
	"github.com/crawlsight/crawlsight/internal/output/webui"
	"github.com/crawlsight/crawlsight/internal/store"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// Deps is what the console needs.
type Deps struct {
	Sweeper *sweep.Sweeper
	Sites   []sweep.Site
	// Settings returns the crawl settings for a site that is not in Sites.
	// The caller chooses the URL, so the settings must hold no secrets and must not exempt its host if it is private.
	Settings func(maxPages *uint64) (*pb.Settings, error)
	// Started, if set, is called with each run that the console starts.
	Started func(id string)
	// SQL is a connection for MCP clients' own queries. It is nil unless it can read no file and reach no other server.
	SQL   *store.Store
	Guard *Guard
}

type console struct {
	Deps
	query.Reader
	// serverCtx outlives a request, so that a client that disconnects does not leave a run half created.
	serverCtx context.Context
}

func newConsole(ctx context.Context, deps Deps) *console {
	return &console{Deps: deps, Reader: query.Reader{Store: deps.Sweeper.Store}, serverCtx: ctx}
}

// Handler returns the console, which works until ctx is done. Wrap it with deps.Guard before serving it.
func Handler(ctx context.Context, deps Deps) http.Handler {
	c := newConsole(ctx, deps)
	mux := http.NewServeMux()
	c.register(newAPI(mux), c.newPages(mux))
	mux.HandleFunc("POST /runs", c.startByForm)
	mux.HandleFunc("POST /runs/{run}/cancel", c.handleForm(c.cancelByForm))
	mux.HandleFunc("POST /acceptances", c.handleForm(c.acceptByForm))
	mux.HandleFunc("POST /acceptances/{id}/withdraw", c.handleForm(c.withdrawByForm))
	mux.HandleFunc("POST /rechecks", c.handleForm(c.recheckByForm))
	mux.HandleFunc("POST /checks", c.handleForm(c.checkByForm))
	mux.Handle(mcpPath, c.mcpHandler())
	mux.HandleFunc("GET /sign-in", c.Guard.signInForm)
	mux.HandleFunc("POST /sign-in", c.Guard.signIn)
	mux.HandleFunc("POST /sign-out", c.Guard.signOut)
	mux.HandleFunc("GET /static/{file}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "max-age=300")
		http.ServeFileFS(w, r, webui.Static, "static/"+r.PathValue("file"))
	})
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		writeError(w, r, http.StatusNotFound, "there is no "+r.Method+" route for this path")
	})
	return mux
}

func (c *console) configuredSites() []query.Site {
	sites := make([]query.Site, len(c.Deps.Sites))
	for i, s := range c.Deps.Sites {
		sites[i] = query.Site{Name: s.Name, URL: s.Target.String(), Configured: true}
		if s.Schedule != nil {
			sites[i].NextRun = s.Schedule.Next(time.Now()).UTC()
		}
	}
	return sites
}

// withConfiguredSites binds a query's last argument to the sites of the sites file.
func withConfiguredSites[In, Out any](
	c *console, read func(context.Context, In, []query.Site) (Out, error),
) func(context.Context, In) (Out, error) {
	return func(ctx context.Context, q In) (Out, error) { return read(ctx, q, c.configuredSites()) }
}

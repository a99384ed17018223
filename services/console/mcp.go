package console

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/app/runclient"
	"github.com/crawlsight/crawlsight/internal/app/triage"
	"github.com/crawlsight/crawlsight/internal/bus"
	"github.com/crawlsight/crawlsight/services/console/internal/auth"
	"github.com/crawlsight/crawlsight/services/console/internal/mcptools"
)

const mcpPath = "/mcp"

// ServeMCP serves one MCP client until it closes its input. Deps needs no Guard.
func ServeMCP(ctx context.Context, deps Deps, mayFetch bool, in io.ReadCloser, out io.WriteCloser) error {
	return newConsole(ctx, deps).mcpServer(mayFetch).Run(ctx, &mcp.IOTransport{Reader: in, Writer: out})
}

// mcpHandler keeps no session, so that any replica can take any request.
func (c *console) mcpHandler() http.Handler {
	readers := sync.OnceValue(func() *mcp.Server { return c.mcpServer(false) })
	starters := sync.OnceValue(func() *mcp.Server { return c.mcpServer(true) })
	serverFor := func(r *http.Request) *mcp.Server {
		if callerOf(r.Context()).Has(auth.Start) {
			return starters()
		}
		return readers()
	}
	// The Guard checks the Host header, and knows the names behind which a proxy may serve a loopback address.
	options := &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true, DisableLocalhostProtection: true}
	return mcp.NewStreamableHTTPHandler(serverFor, options)
}

func (c *console) mcpServer(mayFetch bool) *mcp.Server {
	deps := mcptools.Deps{Reader: c.Reader, Configured: c.configuredSites, SQL: c.SQL, Explain: c.httpError}
	if mayFetch {
		deps.Recheck = func(ctx context.Context, issue triage.Issue) (*query.Recheck, error) {
			started, err := c.recheck(ctx, issue)
			return c.await(ctx, started, err)
		}
		deps.Check = func(ctx context.Context, url, site string) (*query.Recheck, error) {
			started, err := c.check(ctx, url, site)
			return c.await(ctx, started, err)
		}
	}
	return mcptools.NewServer(deps)
}

// await returns the result of a recheck, if it has been started.
func (c *console) await(ctx context.Context, started Started, err error) (*query.Recheck, error) {
	if err != nil {
		return nil, err
	}
	waiting, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	run, err := c.Sweeper.Bus.Run(waiting, started.ID)
	if err == nil {
		err = runclient.Follow(waiting, run, func(runclient.Progress) error { return nil })
	}
	if err != nil && !errors.Is(err, bus.ErrNoRun) && waiting.Err() == nil {
		return nil, err
	}
	return c.Recheck(ctx, query.OfRun{Run: started.ID})
}

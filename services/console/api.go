package console

import (
	"context"
	"errors"
	"io"
	"net/http"
	"path"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"go.uber.org/zap"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/app/runclient"
	"github.com/crawlsight/crawlsight/internal/base/safejson"
	"github.com/crawlsight/crawlsight/internal/output/webui"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/internal/version"
)

const apiRoot = "/api/v1"

// baseConfig turns off huma's documentation page, which would load scripts from a CDN.
func baseConfig() huma.Config {
	config := huma.DefaultConfig("Crawlsight", version.Number)
	config.DocsPath = ""
	config.SchemasPath = ""
	config.CreateHooks = nil
	config.AllowAdditionalPropertiesByDefault = true // responses may gain fields
	config.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", schemaName)
	return config
}

// schemaName prefixes a type's name with its package, since several packages have a Page or a Score.
func schemaName(t reflect.Type, hint string) string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	name := huma.DefaultSchemaNamer(t, hint)
	pkg := path.Base(t.PkgPath())
	if pkg == "query" || pkg == "huma" || pkg == "console" || pkg == "." {
		return name
	}
	return strings.ToUpper(pkg[:1]) + pkg[1:] + name
}

func newAPI(mux *http.ServeMux) huma.API {
	config := baseConfig()
	config.RejectUnknownQueryParameters = true // a mistyped filter must not be silently ignored
	config.Servers = []*huma.Server{{URL: apiRoot}}
	config.Info.Description = "The dashboard's data, as JSON. No token is needed if the server has no authentication."
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{
		"bearer": {Type: "http", Scheme: "bearer", Description: "A fixed token, or a workload's OIDC token"},
	}
	config.Security = []map[string][]string{{"bearer": {}}, {}}
	json := huma.Format{Marshal: safejson.WriteLine, Unmarshal: huma.DefaultJSONFormat.Unmarshal}
	config.Formats = map[string]huma.Format{"application/json": json, "json": json}
	return humago.NewWithPrefix(mux, apiRoot, config)
}

// newPages returns an API whose only format is HTML, so that pages parse and validate parameters as the JSON API does.
func (c *console) newPages(mux *http.ServeMux) huma.API {
	config := baseConfig()
	config.OpenAPIPath = ""
	config.DefaultFormat = "text/html"
	marshal := func(w io.Writer, page any) error { return page.(webui.Page).Write(w) }
	config.Formats = map[string]huma.Format{"text/html": {Marshal: marshal}}
	config.Transformers = []huma.Transformer{func(ctx huma.Context, _ string, data any) (any, error) {
		switch data := data.(type) {
		case *huma.ErrorModel:
			if data.Status == http.StatusServiceUnavailable {
				ctx.SetHeader("Refresh", "5")
			}
			return newPage(ctx.Context(), ctx.URL(), newErrorPage(data)), nil
		case *query.Progress:
			if data.UnderWay {
				ctx.SetHeader("Refresh", "2")
			}
		case webui.Rechecking:
			ctx.SetHeader("Refresh", "1")
		case webui.Run:
			// The progress frame stops reloading after one failure, as during a restart. So the whole page reloads too.
			if data.Run.State == report.Crawling || data.Run.State == report.Interrupted {
				ctx.SetHeader("Refresh", "10")
			}
		}
		return newPage(ctx.Context(), ctx.URL(), data), nil
	}}
	return humago.New(mux, config)
}

func newErrorPage(problem *huma.ErrorModel) webui.ErrorPage {
	page := webui.ErrorPage{Title: problem.Title, Details: []string{problem.Detail}}
	if problem.Status == http.StatusUnprocessableEntity {
		page.Title = "Invalid request"
	}
	for _, e := range problem.Errors {
		parameter := strings.TrimPrefix(e.Location, "query.")
		page.Details = append(page.Details, "The value of "+parameter+": "+e.Message)
	}
	return page
}

// writeError responds with an error page to a browser, and with JSON to any other client.
func writeError(w http.ResponseWriter, r *http.Request, status int, detail string) {
	problem := &huma.ErrorModel{Status: status, Title: http.StatusText(status), Detail: detail}
	if wantsPage(r) {
		writePage(w, r, status, newErrorPage(problem))
		return
	}
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	_ = safejson.WriteLine(w, problem) // fails only if the client has disconnected
}

func wantsPage(r *http.Request) bool { return strings.Contains(r.Header.Get("Accept"), "text/html") }

func writePage(w http.ResponseWriter, r *http.Request, status int, data any) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_ = newPage(r.Context(), *r.URL, data).Write(w) // fails only if the client has disconnected
}

// httpError maps an error to an HTTP status. It logs errors that are not the client's fault.
func (c *console) httpError(ctx context.Context, err error) error {
	is := func(target any) bool { return errors.As(err, target) }
	switch {
	case err == nil || is(new(huma.StatusError)):
		return err
	case is(new(query.NotFound)), is(new(query.NothingEarlier)), errors.Is(err, store.ErrNoRun),
		is(new(query.NotInRun)), is(new(query.UnknownURL)):
		return huma.Error404NotFound(err.Error())
	case is(new(query.BadQuery)), is(new(report.NoSegment)):
		return huma.Error422UnprocessableEntity(err.Error())
	case is(new(query.Unscored)), errors.Is(err, store.ErrNoPageClasses),
		errors.Is(err, runclient.ErrEnded), errors.Is(err, runclient.ErrTooLate):
		return huma.Error409Conflict(err.Error())
	case ctx.Err() == nil:
		c.Sweeper.Log.Error("a request failed", zap.Error(err))
	}
	return huma.Error503ServiceUnavailable("the database or the broker is unavailable; see the server's log")
}

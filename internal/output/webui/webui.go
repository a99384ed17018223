// Package webui renders the dashboard's pages and the HTML report. They contain no scripts,
// and html/template escapes by context, so a crawled site's text stays text.
package webui

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"html/template"
	"io"
	"net/url"
	"sync"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/store"
)

// Static holds the style sheet and the icon, under static/.
//
//go:embed static
var Static embed.FS

//go:embed templates
var sources embed.FS

// The templates are parsed on first use, so that other commands start faster.
// The HTML report uses unlinked, since it has no dashboard to link to.
var (
	linked   = sync.OnceValue(func() *template.Template { return parse(href) })
	unlinked = sync.OnceValue(func() *template.Template {
		return parse(func(string, ...any) template.HTMLAttr { return "" })
	})
)

func parse(href func(string, ...any) template.HTMLAttr) *template.Template {
	root := template.New("").Funcs(functions).Funcs(template.FuncMap{"href": href})
	return template.Must(root.ParseFS(sources, "templates/*.html"))
}

// A Page is one dashboard response. The type of Data picks its template.
type Page struct {
	Data any
	URL  url.URL
	// MayStart means that the visitor may start and cancel runs.
	MayStart bool
	// SignedIn means that the visitor's token came from the session cookie.
	SignedIn bool
}

// Run is a run's overview page. HeatMap is nil unless the run was scored.
type Run struct {
	*query.Overview
	HeatMap *query.HeatMap
}

// SignIn is the form that asks for a token. Then is the path to redirect to afterwards.
type SignIn struct {
	Then   string
	Failed bool
}

// Start is the form that starts a run, with the submitted values and any error.
type Start struct{ Site, URL, MaxPages, Error string }

// Contacting is the first half of the page for a site that is slow to respond.
type Contacting Start

// Contacted is the second half of that page. Run is the path of the run's page, if the run has started.
type Contacted struct {
	Start
	Run string
}

// ErrorPage describes a failed request.
type ErrorPage struct {
	Title   string
	Details []string
}

// Write renders the page. It writes nothing if the template fails.
func (p Page) Write(out io.Writer) error {
	var name string
	switch data := p.Data.(type) {
	case *query.Sites:
		name = "sites"
	case *query.History:
		name = "site"
	case *query.Articles:
		name = "articles"
	case *query.Alerts:
		name = "alerts"
	case Run:
		name = "run"
		if data.HeatMap == nil {
			name = "unscored"
		}
	case *query.Progress:
		name = "progress"
	case *query.HeatMap:
		name = "crawlers"
	case *query.Pages:
		name = "pages"
	case *query.CausePages:
		name = "cause"
	case *query.URL:
		name = "url"
	case *query.Links:
		name = "links"
	case *query.Structure:
		name = "structure"
	case *query.Robots:
		name = "robots"
	case *query.Readiness:
		name = "readiness"
	case *query.Traffic:
		name = "traffic"
	case *query.Changes:
		name = "changes"
	case *query.ChangedPages:
		name = "change"
	case Start:
		name = "start"
	case Contacting:
		name = "contacting"
	case Contacted:
		name = "contacted"
	case SignIn:
		name = "sign-in"
	case ErrorPage:
		name = "error"
	default:
		return fmt.Errorf("there is no page for a %T", data)
	}
	return render(out, linked(), name, p)
}

func render(out io.Writer, templates *template.Template, name string, data any) error {
	var page bytes.Buffer
	if err := templates.ExecuteTemplate(&page, name+".html", data); err != nil {
		return err
	}
	_, err := out.Write(isolateRightToLeft(page.Bytes()))
	return err
}

// maxReportIssues keeps the file small enough to email.
const maxReportIssues = 200

// WriteReport writes a scored run as one file that loads nothing else.
func WriteReport(ctx context.Context, out io.Writer, db *store.Store, r *report.Report) error {
	reader := query.Reader{Store: db}
	ofRun := query.OfRun{Run: r.Run.ID, Segment: r.Run.Segment}
	var data struct {
		Run
		Changes   *query.Changes
		Readiness *query.Readiness
		Traffic   *query.Traffic
		Omitted   int
		Style     template.CSS
	}
	style, err := Static.ReadFile("static/style.css")
	if err != nil {
		return err
	}
	data.Style = template.CSS(style)
	if data.Overview, err = reader.WholeOverview(ctx, r); err != nil {
		return err
	}
	data.Readiness = query.ReadinessOf(r)
	data.Traffic = query.TrafficOf(r)
	data.Omitted = max(0, len(data.Causes)-maxReportIssues)
	data.Causes = data.Causes[:len(data.Causes)-data.Omitted]
	if data.HeatMap, err = reader.HeatMap(ctx, query.HeatMapQuery{OfRun: ofRun, Sort: "blocked"}); err != nil {
		return err
	}
	if data.Changes, err = reader.Changes(ctx, query.ChangesQuery{OfRun: ofRun}); err != nil {
		return err
	}
	return render(out, unlinked(), "report", data)
}

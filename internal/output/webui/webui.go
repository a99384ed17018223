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
	"reflect"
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

// Run is a run's overview page. HeatMap is nil unless the run was scored. Engines is nil if it has no answers.
type Run struct {
	*query.Overview
	Engines *query.Engines
	HeatMap *query.HeatMap
}

// NewRun adds the heat maps to a scored run's overview. Class selects the crawlers.
func NewRun(ctx context.Context, reader query.Reader, overview *query.Overview, class string) (page Run, err error) {
	page.Overview = overview
	ofRun := query.OfRun{Run: overview.Run.ID, Segment: overview.Run.Segment}
	if overview.Visibility != nil {
		if page.Engines, err = reader.Engines(ctx, query.EnginesQuery{OfRun: ofRun}); err != nil {
			return page, err
		}
	}
	page.HeatMap, err = reader.HeatMap(ctx, query.HeatMapQuery{OfRun: ofRun, Class: class, Sort: "blocked"})
	return page, err
}

// Cause is an issue's page. Ticket is in Markdown.
type Cause struct {
	*query.CausePages
	Ticket     string
	CanRecheck bool
}

// Rechecking is the page of a recheck in progress.
type Rechecking struct{ Run report.Run }

// Missing is the page of a URL that no site knows. Site is empty unless one was named.
type Missing struct{ URL, Site string }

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

// templateNames holds the template of each type of data.
var templateNames = map[reflect.Type]string{
	reflect.TypeFor[*query.Sites]():        "sites",
	reflect.TypeFor[*query.History]():      "site",
	reflect.TypeFor[*query.Answers]():      "answers",
	reflect.TypeFor[*query.Inspection]():   "known",
	reflect.TypeFor[Missing]():             "missing",
	reflect.TypeFor[*query.Articles]():     "articles",
	reflect.TypeFor[*query.Alerts]():       "alerts",
	reflect.TypeFor[Run]():                 "run",
	reflect.TypeFor[*query.Progress]():     "progress",
	reflect.TypeFor[Rechecking]():          "rechecking",
	reflect.TypeFor[*query.Recheck]():      "recheck",
	reflect.TypeFor[*query.Engines]():      "engines",
	reflect.TypeFor[*query.HeatMap]():      "crawlers",
	reflect.TypeFor[*query.Pages]():        "pages",
	reflect.TypeFor[Cause]():               "cause",
	reflect.TypeFor[*query.URL]():          "url",
	reflect.TypeFor[*query.Links]():        "links",
	reflect.TypeFor[*query.Structure]():    "structure",
	reflect.TypeFor[*query.Robots]():       "robots",
	reflect.TypeFor[*query.Readiness]():    "readiness",
	reflect.TypeFor[*query.Traffic]():      "traffic",
	reflect.TypeFor[*query.Changes]():      "changes",
	reflect.TypeFor[*query.ChangedPages](): "change",
	reflect.TypeFor[Start]():               "start",
	reflect.TypeFor[Contacting]():          "contacting",
	reflect.TypeFor[Contacted]():           "contacted",
	reflect.TypeFor[SignIn]():              "sign-in",
	reflect.TypeFor[ErrorPage]():           "error",
}

// Write renders the page. It writes nothing if the template fails.
func (p Page) Write(out io.Writer) error {
	name, exists := templateNames[reflect.TypeOf(p.Data)]
	if !exists {
		return fmt.Errorf("there is no page for a %T", p.Data)
	}
	if run, isRun := p.Data.(Run); isRun && run.HeatMap == nil {
		name = "unscored"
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
	var data struct {
		Run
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
	overview, err := reader.WholeOverview(ctx, r)
	if err != nil {
		return err
	}
	if data.Run, err = NewRun(ctx, reader, overview, ""); err != nil {
		return err
	}
	data.Readiness = query.ReadinessOf(r)
	data.Traffic = query.TrafficOf(r)
	data.Omitted = max(0, len(data.Causes)-maxReportIssues)
	data.Causes = data.Causes[:len(data.Causes)-data.Omitted]
	return render(out, unlinked(), "report", data)
}

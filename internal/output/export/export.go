// Package export writes a stored run or a diff as a file for other tools.
// The formats with a row for each page are streamed, whatever the size of the run.
package export

import (
	"context"
	"io"
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/base/safejson"
	"github.com/crawlsight/crawlsight/internal/output/document"
	"github.com/crawlsight/crawlsight/internal/output/tabular"
	"github.com/crawlsight/crawlsight/internal/output/webui"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// A Format is one way to write a result.
type Format struct{ Name, Extension, MediaType string }

// DiffFormats lists the formats for a diff.
var DiffFormats = Formats[:4]

// Formats lists the formats for a run.
var Formats = []Format{
	{"json", "json", "application/json"},
	{"jsonl", "jsonl", "application/jsonl"},
	{"csv", "csv", "text/csv; charset=utf-8"},
	{"markdown", "md", "text/markdown; charset=utf-8"},
	{"sarif", "sarif", "application/sarif+json"},
	{"html", "html", "text/html; charset=utf-8"},
}

// FormatNamed returns the format with that name, which must be one of Formats.
func FormatNamed(name string) Format {
	return Formats[slices.IndexFunc(Formats, func(f Format) bool { return f.Name == name })]
}

// A findingStream calls each for every finding of a run.
type findingStream func(each func(finding.Finding) error) error

// Options says how a run is written.
type Options struct {
	Format string
	// OnlyProblems keeps jsonl, csv and sarif to the failures and warnings that are not intended, without agent readiness.
	OnlyProblems bool
}

func isProblem(f finding.Finding) bool {
	return f.Status.IsProblem() && f.Intended == "" && !builtin.Rules().IsReadiness(f.ID)
}

func (o Options) filter(all findingStream) findingStream {
	return func(each func(finding.Finding) error) error {
		return all(func(f finding.Finding) error {
			if o.OnlyProblems && !isProblem(f) {
				return nil
			}
			return each(f)
		})
	}
}

// Run writes a scored run in one of the Formats.
func Run(ctx context.Context, out io.Writer, options Options, db *store.Store, r *report.Report) error {
	all := options.filter(func(each func(finding.Finding) error) error { return db.Findings(ctx, r.Run, each) })
	switch options.Format {
	case "jsonl":
		return all(func(f finding.Finding) error { return safejson.WriteLine(out, f) })
	case "csv":
		return findingsCSV(out, all)
	case "markdown":
		lead, err := query.Reader{Store: db}.Lead(ctx, r)
		if err != nil {
			return err
		}
		return writeMarkdown(out, document.Report(r, lead, markdownTemplateRows))
	case "sarif":
		site, err := newSARIFSource(ctx, db, r)
		if err != nil {
			return err
		}
		return writeSARIF(out, r, options.filter(site.findings(ctx)), site.baseline(ctx))
	case "html":
		return webui.WriteReport(ctx, out, db, r)
	}
	return safejson.Write(out, r)
}

var findingColumns = []string{
	"url", "id", "title", "status", "severity", "scope", "confidence",
	"cause", "observed", "snippet", "line", "fix", "intended", "fix_preview",
}

func findingsCSV(out io.Writer, all findingStream) error {
	rows := tabular.New("csv", out)
	if err := rows.Columns(findingColumns); err != nil {
		return err
	}
	if err := all(func(f finding.Finding) error {
		var line any
		if f.Location.Line > 0 {
			line = f.Location.Line
		}
		return rows.Row([]any{
			f.Location.URL, f.ID, f.Title, string(f.Status), f.Severity, string(f.Scope), string(f.Impact.Confidence),
			f.Cause, f.Evidence.Observed, f.Evidence.Snippet, line, f.Recommendation, f.Intended, f.FixPreview,
		})
	}); err != nil {
		return err
	}
	return rows.Close()
}

// A changedPage is one row of a diff.
type changedPage struct {
	Kind     diff.Kind `json:"kind"`
	ID       string    `json:"id"`
	URL      string    `json:"url"`
	Title    string    `json:"title"`
	Status   string    `json:"status,omitempty"`
	Severity int       `json:"severity,omitempty"`
	// Cause is the finding's cause, or what blocks the crawler.
	Cause    string `json:"cause"`
	Intended bool   `json:"intended"`
}

func changedPageOf(url string, c *diff.Change) changedPage {
	row := changedPage{Kind: c.Kind, ID: c.ID, URL: url, Title: c.Title}
	if f := c.Finding; f != nil {
		row.Status = string(f.Status)
		row.Severity = f.Severity
		row.Cause = f.Cause
		row.Intended = f.Intended
	} else {
		row.Cause = c.Access.Why()
	}
	return row
}

// Diff writes a comparison in one of the DiffFormats.
// As jsonl or csv it has a row for each page of each change to a finding or to a crawler's access.
func Diff(ctx context.Context, out io.Writer, format string, c *diff.Comparison) error {
	switch format {
	case "jsonl":
		return c.EachPage(ctx, c.Changes, store.URLRange{}, func(url string, change *diff.Change) error {
			return safejson.WriteLine(out, changedPageOf(url, change))
		})
	case "csv":
		rows := tabular.New("csv", out)
		columns := []string{"kind", "id", "url", "title", "status", "severity", "cause", "intended"}
		if err := rows.Columns(columns); err != nil {
			return err
		}
		if err := c.EachPage(ctx, c.Changes, store.URLRange{}, func(url string, change *diff.Change) error {
			p := changedPageOf(url, change)
			return rows.Row([]any{string(p.Kind), p.ID, p.URL, p.Title, p.Status, p.Severity, p.Cause, p.Intended})
		}); err != nil {
			return err
		}
		return rows.Close()
	case "markdown":
		return writeMarkdown(out, document.Diff(&c.Diff))
	}
	return safejson.Write(out, c.Diff)
}

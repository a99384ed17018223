package cli

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/crawlsight/crawlsight/internal/analysis/gsc"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/georules"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/base/textfile"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/output/terminal"
	"github.com/crawlsight/crawlsight/internal/store"
)

// gscResult is what `gsc` prints. Run and Joined are nil if the site has no run yet.
type gscResult struct {
	Hosts       []string              `json:"hosts"`
	Pages       int                   `json:"pages"`
	Truncated   bool                  `json:"truncated"`
	Notes       []string              `json:"notes,omitempty"`
	Run         *report.Run           `json:"run"`
	Joined      *georules.Impressions `json:"joined"`
	Inspections []gsc.Sampled         `json:"inspections,omitempty"`

	isEmpty bool
}

func (a *app) gscCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gsc [FILE]",
		Short: "Compare Search Console's AI impressions and Google's verdicts with the audit",
		Long: `Import the pages of Search Console's generative-AI performance report, and list those that are now
blocked. FILE is the ZIP as it is downloaded, in any language, or its CSV of pages. If a CSV has
headers of your own, name them with --url-column and --impressions-column.

With --property, the pages come from the API, which has no limit of 1,000 rows. Google is then also
asked for its own verdict on a sample of the site's URLs, and any disagreement with ours is shown.

The import is compared with the site's latest run at once. Every later run reports on it too, under
the rules M14.gsc_ai.*. A new import for the same host replaces the previous one.`,
		Example: `  crawlsight gsc example.com-Performance-2026-12-01.zip
  crawlsight gsc export.csv --url-column Adresse --impressions-column "AI impressions"
  crawlsight gsc --property sc-domain:example.com --service-account key.json --inspect 500`,
		Args: arguments(0, 1),
	}
	backend := a.newBackend(cmd)
	out := a.newOutput(cmd, "text", "json")
	api := a.newGSCAPI(cmd)
	var columns gsc.Columns
	cmd.Flags().StringVar(&columns.URL, "url-column", "", "`header` of the column of URLs")
	cmd.Flags().StringVar(&columns.Impressions, "impressions-column", "", "`header` of the column of impressions")
	named := cmd.Flags().String("site", "",
		"the site's `URL`, for an export that has only paths or no pages, or a property with several sites")
	commandLineOnly(cmd, "site") // in a config file, this key is sweep's --site
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		ctx := cmd.Context()
		var site weburl.Typed
		if *named != "" && !mayBeHost(*named) {
			return badInputf("--site takes the site's URL, as in --site https://example.com, and is %q", *named)
		} else if *named != "" {
			site, err = parseTarget(*named)
		}
		if err := cmp.Or(err, out.check(), backend.validate()); err != nil {
			return err
		}
		var export gsc.Export
		if len(args) == 0 {
			export, err = api.impressions(ctx, site.URL)
		} else {
			export, err = a.readExport(args[0], columns, site.URL)
		}
		if err != nil {
			return err
		}
		defer backend.close()
		db, err := backend.openStore(ctx, writer)
		if err != nil {
			return err
		}
		result, err := importExport(ctx, db, export)
		if err != nil {
			return err
		}
		var inspectErr error
		if len(args) == 0 {
			inspectErr = api.inspectSample(ctx, db, *named, result)
		}
		return cmp.Or(out.show(result, result.print), inspectErr)
	}
	return cmd
}

func (a *app) readExport(path string, columns gsc.Columns, site weburl.URL) (export gsc.Export, err error) {
	content, err := textfile.Whole(path, a.stdin, gsc.MaxBytes)
	if err == nil {
		export, err = gsc.Read(path, content, columns, site)
	}
	if err != nil {
		return export, badInput{err}
	}
	if export.Truncated {
		export.Notes = append(export.Notes, "A download stops at "+text.Number(gsc.RowLimit)+
			" rows, and this one has that many. --property gets the other pages from the API.")
	}
	return export, nil
}

func importExport(ctx context.Context, db *store.Store, export gsc.Export) (_ *gscResult, err error) {
	result := &gscResult{Pages: len(export.Pages), Truncated: export.Truncated, Notes: export.Notes}
	result.isEmpty = slices.Max(slices.Collect(maps.Values(export.Pages))) == 0
	export.ImportedAt = time.Now()
	if result.Hosts, err = db.ImportImpressions(ctx, export); err != nil {
		return nil, err
	}
	if err := db.RefreshHosts(ctx, result.Hosts...); err != nil {
		return nil, err
	}
	latest, err := latestReport(ctx, db, result.Hosts[0])
	if latest == nil || err != nil {
		return result, err
	}
	result.Run = &latest.Run
	result.Joined, err = gsc.JoinRun(ctx, db, latest.Run.ID, time.Now())
	return result, err
}

func (r *gscResult) print(s *terminal.Screen) {
	imported := text.Count(r.Pages, "page")
	if r.isEmpty {
		imported = "no impressions"
	}
	s.Paragraph("Imported " + imported + " of " + text.Clip(strings.Join(r.Hosts, ", "), 200) + ".")
	for _, note := range r.Notes {
		s.Paragraph(note)
	}
	if r.Joined == nil {
		s.Paragraph("That host has no stored run yet. Its next audit will report on these pages.")
	} else {
		s.Impressions(r.Joined, *r.Run)
	}
	s.Inspections(r.Inspections)
}

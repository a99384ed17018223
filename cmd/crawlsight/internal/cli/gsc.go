package cli

import (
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
)

// gscResult is what `gsc` prints. Run and Joined are nil if the site has no run yet.
type gscResult struct {
	Hosts  []string              `json:"hosts"`
	Pages  int                   `json:"pages"`
	Run    *report.Run           `json:"run"`
	Joined *georules.Impressions `json:"joined"`
}

func (a *app) gscCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gsc FILE",
		Short: "Import Search Console's AI impressions, and list the pages that are now blocked",
		Long: `Import the CSV of pages from Search Console's generative-AI performance report. It needs a
column of full URLs ("Top pages") and a column of impressions ("Impressions"). If yours have other
headers, name them with --url-column and --impressions-column.

The import is compared with the site's latest run at once. Every later run reports on it too, under
the rules M14.gsc_ai.*. A new import for the same host replaces the previous one.`,
		Example: `  crawlsight gsc Pages.csv
  crawlsight gsc export.csv --url-column Adresse --impressions-column "AI impressions"`,
		Args: arguments(1, 1),
	}
	backend := a.newBackend(cmd)
	out := a.newOutput(cmd, "text", "json")
	var columns gsc.Columns
	cmd.Flags().StringVar(&columns.URL, "url-column", "", "`header` of the column of URLs")
	cmd.Flags().StringVar(&columns.Impressions, "impressions-column", "", "`header` of the column of impressions")
	named := cmd.Flags().String("site", "", "the site's `URL`, for an export that has only paths, or lists no pages")
	commandLineOnly(cmd, "site") // in a config file, this key is sweep's --site
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var site weburl.Typed
		if *named != "" {
			if site, err = parseTarget(*named); err != nil {
				return err
			}
		}
		content, err := textfile.Read(args[0], a.stdin, gsc.MaxBytes)
		if err != nil {
			return badInput{err}
		}
		pages, err := gsc.Parse(content, columns, site.URL)
		if err != nil {
			return badInputf("%s: %w", args[0], err)
		}
		if err := out.check(); err != nil {
			return err
		}
		ctx := cmd.Context()
		result := gscResult{Pages: len(pages)}
		defer backend.close()
		db, err := backend.openStore(ctx, writer)
		if err != nil {
			return err
		}
		if result.Hosts, err = db.ImportImpressions(ctx, gsc.Export{ImportedAt: time.Now(), Pages: pages}); err != nil {
			return err
		}
		if err := db.RefreshHosts(ctx, result.Hosts...); err != nil {
			return err
		}
		latest, err := latestReport(ctx, db, result.Hosts[0])
		if err != nil {
			return err
		}
		if latest != nil {
			if result.Joined, err = gsc.JoinRun(ctx, db, latest.Run.ID, time.Now()); err != nil {
				return err
			}
			result.Run = &latest.Run
		}
		return out.show(result, func(s *terminal.Screen) {
			hosts := text.Clip(strings.Join(result.Hosts, ", "), 200)
			s.Paragraph("Imported " + text.Count(result.Pages, "page") + " of " + hosts + ".")
			if result.Joined == nil {
				s.Paragraph("That host has no stored run yet. Its next audit will report on these pages.")
			} else {
				s.Impressions(result.Joined, *result.Run)
			}
		})
	}
	return cmd
}

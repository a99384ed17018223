package cli

import (
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crawlsight/crawlsight/cmd/crawlsight/internal/config"
	"github.com/crawlsight/crawlsight/internal/base/textfile"
	"github.com/crawlsight/crawlsight/internal/output/tabular"
	"github.com/crawlsight/crawlsight/internal/store"
)

func (a *app) queryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "query SQL",
		Short: "Run read-only SQL on the stored runs",
		Long: `Run one read-only ClickHouse statement; "-" reads it from standard input.

The views site_urls, site_findings and site_access have every known URL of a site, as it is now.
Those for each run are runs, scores, causes (the issues), pages, findings, bot_access, probes,
renders, sitemap_entries, robots_files, skipped, backoffs, alerts and others. SHOW TABLES lists
them all, and DESCRIBE explains their columns.`,
		Example: `  crawlsight query 'DESCRIBE pages'
  crawlsight query "SELECT id, count() FROM findings WHERE status = 'fail' GROUP BY id"
  crawlsight query --format csv "SELECT url, rule FROM bot_access WHERE bot = 'GPTBot' AND NOT allowed"`,
		Args:              arguments(1, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	backend := a.newBackend(cmd)
	out := a.newOutput(cmd, tabular.Formats...)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		sql := args[0]
		if sql == "-" {
			if sql, err = textfile.Read(sql, a.stdin, config.MaxBytes); err != nil {
				return badInput{err}
			}
		}
		if strings.TrimSpace(sql) == "" {
			return badInputf("the query is empty")
		}
		defer backend.close()
		db, err := backend.openStore(cmd.Context(), analyst)
		if err != nil {
			return err
		}
		return out.write(func(w, _ io.Writer) error {
			rows := tabular.New(out.format.value, w)
			err := db.Query(cmd.Context(), sql, rows)
			if _, refused := errors.AsType[*store.ServerError](err); refused {
				return badInputf("the query was refused: %w", err)
			} else if err != nil {
				return err
			}
			return rows.Close()
		})
	}
	return cmd
}

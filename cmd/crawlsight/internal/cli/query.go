package cli

import (
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/crawlsight/crawlsight/cmd/crawlsight/internal/config"
	"github.com/crawlsight/crawlsight/internal/base/textfile"
	"github.com/crawlsight/crawlsight/internal/output/tabular"
	"github.com/crawlsight/crawlsight/internal/store"
)

const parquet = "parquet"

func (a *app) queryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "query SQL",
		Short: "Run read-only SQL on the stored runs",
		Long: `Run one read-only ClickHouse statement; "-" reads it from standard input.

The views site_urls, site_findings, site_access and site_links have the whole of a site, as it is now.
Those for each run are runs, scores, causes (the issues), pages, findings, bot_access, probes,
renders, sitemap_entries, robots_files, skipped, backoffs, alerts and others. SHOW TABLES lists
them all, and DESCRIBE explains their columns.`,
		Example: `  crawlsight query 'DESCRIBE pages'
  crawlsight query "SELECT id, count() FROM findings WHERE status = 'fail' GROUP BY id"
  crawlsight query --format csv "SELECT url, rule FROM bot_access WHERE bot = 'GPTBot' AND NOT allowed"
  crawlsight query --format parquet --out links.parquet 'SELECT * FROM site_links'`,
		Args:              arguments(1, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	backend := a.newBackend(cmd)
	out := a.newOutput(cmd, slices.Concat(tabular.Formats, []string{parquet})...)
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
		err = out.write(func(w, device io.Writer) error {
			if out.format.value == parquet {
				if file, isFile := device.(*os.File); isFile && term.IsTerminal(int(file.Fd())) {
					return badInputf("a Parquet file is not text; name one with --out")
				}
				return db.QueryParquet(cmd.Context(), sql, w)
			}
			rows := tabular.New(out.format.value, w)
			if err := db.Query(cmd.Context(), sql, rows); err != nil {
				return err
			}
			return rows.Close()
		})
		if _, refused := errors.AsType[*store.ServerError](err); refused {
			return badInputf("the query was refused: %w", err)
		}
		return err
	}
	return cmd
}

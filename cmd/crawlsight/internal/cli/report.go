package cli

import (
	"cmp"
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/output/export"
	"github.com/crawlsight/crawlsight/internal/output/terminal"
	"github.com/crawlsight/crawlsight/internal/store"
)

const noRunsMessage = "there is no finished run yet; `crawlsight audit URL` or `crawlsight demo` starts one"

// reportPrinter prints a stored run, for audit and for report.
type reportPrinter struct {
	*output
	all, onlyProblems bool
	gate              *gateFlags
}

func (a *app) newReportPrinter(cmd *cobra.Command) *reportPrinter {
	p := &reportPrinter{output: a.newOutput(cmd, formatNames(export.Formats)...), gate: a.newGateFlags(cmd)}
	cmd.Flags().BoolVar(&p.all, "all", false, "print every issue in full, without shortening the output")
	cmd.Flags().BoolVar(&p.onlyProblems, "problems", false,
		"keep csv, jsonl and sarif to the failures and warnings that are not intended")
	return p
}

// print writes the report, and then applies the gates.
func (p *reportPrinter) print(ctx context.Context, db *store.Store, r *report.Report) (err error) {
	switch r, err = p.gate.narrow(r); {
	case err != nil:
		return err
	case r.Run.State != report.Done:
		return query.Unscored{Run: r.Run}
	case p.format.value == "text":
		var lead *query.Lead
		if lead, err = (query.Reader{Store: db}).Lead(ctx, r); err == nil {
			err = p.show(r, func(s *terminal.Screen) { s.Report(r, lead, p.all) })
		}
	default:
		options := export.Options{Format: p.format.value, OnlyProblems: p.onlyProblems}
		err = p.write(func(out, _ io.Writer) error { return export.Run(ctx, out, options, db, r) })
	}
	if err != nil {
		return err
	}
	reasons, err := p.gate.reasons(ctx, db, r)
	return cmp.Or(err, failGate(reasons))
}

// printID prints the id of a run that has just been submitted.
func (p *reportPrinter) printID(run report.Run) error {
	if p.format.value == "json" {
		return p.show(map[string]report.Run{"run": run}, nil)
	}
	return p.showDocument(run.ID + "\n")
}

func (a *app) reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report [RUN | SITE]",
		Short: "Print the report of a stored run",
		Long: `Print or export the report of a stored run. RUN is a run's id, and SITE stands for that site's
latest scored run. With no argument, the latest scored run of any site is used.`,
		Example: `  crawlsight report --all
  crawlsight report 20261225-031500-k3xq7 --format json
  crawlsight report --format html --out report.html
  crawlsight report --format csv --problems --out problems.csv
  crawlsight report --fail-on 4 --min-score 80
  crawlsight report --format jsonl | jq -r 'select(.status == "fail") | .location.url'`,
		Args:              arguments(0, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	backend := a.newBackend(cmd)
	printer := a.newReportPrinter(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		if err := printer.gate.validate(); err != nil {
			return err
		}
		defer backend.close()
		db, err := backend.openExistingStore(ctx)
		if err != nil {
			return err
		}
		r, err := printer.gate.selectRun(ctx, db, firstArgument(args))
		if err != nil {
			return err
		}
		if err := printer.gate.checkBaseline(ctx, db, r.Run.ID); err != nil {
			return err
		}
		return printer.print(ctx, db, r)
	}
	return cmd
}

func (a *app) runsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "runs [SITE]",
		Short: "List the stored runs, latest first",
		Example: `  crawlsight runs
  crawlsight runs example.com --limit 7 --format json`,
		Args:              arguments(0, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	backend := a.newBackend(cmd)
	out := a.newOutput(cmd, "text", "json")
	limit := cmd.Flags().Uint32("limit", 50, "number of runs to list")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var host string
		if len(args) > 0 {
			site, err := parseTarget(args[0])
			if err != nil {
				return err
			}
			host = site.Host
		}
		runs := []store.Listing{}
		if !backend.isEmpty() {
			defer backend.close()
			db, err := backend.openStore(cmd.Context(), reader)
			if err != nil {
				return err
			}
			if runs, err = db.Runs(cmd.Context(), host, int(*limit)); err != nil {
				return err
			}
		}
		return out.show(runs, func(s *terminal.Screen) { s.Runs(runs) })
	}
	return cmd
}

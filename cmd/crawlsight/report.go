package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/crawlsight/crawlsight/internal/display"
	"github.com/crawlsight/crawlsight/internal/report"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

const nothingStored = "there is no finished run yet; `crawlsight audit URL` or `crawlsight demo` makes one"

// reportPrinter prints a stored run, for audit and for report.
type reportPrinter struct {
	*output
	all bool
}

func (a *app) newReportPrinter(cmd *cobra.Command) *reportPrinter {
	p := &reportPrinter{output: a.newOutput(cmd, "text", "json", "jsonl")}
	cmd.Flags().BoolVar(&p.all, "all", false, "print every cause in full, however long the text gets")
	return p
}

func (p *reportPrinter) print(ctx context.Context, db *store.Store, id string) error {
	r, err := db.Report(ctx, id)
	switch {
	case errors.Is(err, store.ErrNoRun) && id == "":
		return badInputf(nothingStored)
	case errors.Is(err, store.ErrNoRun):
		return badInputf("there is no run %q; `crawlsight runs` lists them", id)
	case err != nil:
		return fmt.Errorf("cannot read the report: %w", err)
	case r.Run.State == report.Failed:
		return fmt.Errorf("run %s failed: %s", id, r.Run.Error)
	case r.Run.State != report.Done:
		return fmt.Errorf("run %s has no report: its state is %s", id, r.Run.State)
	case p.format.value == "jsonl":
		return p.showFindings(func(each func(finding.Finding) error) error { return db.Findings(ctx, r.Run, each) })
	}
	return p.show(r, func(s *display.Screen) { s.Report(r, p.all) })
}

// printID prints a run that has only just begun.
func (p *reportPrinter) printID(run report.Run) error {
	if p.format.value == "json" {
		return p.show(map[string]report.Run{"run": run}, nil)
	}
	return p.showDocument(run.ID + "\n")
}

func (a *app) reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report [RUN]",
		Short: "Print a run's report again; by default the latest",
		Example: `  crawlsight report --all
  crawlsight report 20261225-031500-k3xq7 --format json
  crawlsight report --format jsonl | jq -r 'select(.status == "fail") | .location.url'`,
		Args: arguments(0, 1), ValidArgsFunction: cobra.NoFileCompletions,
	}
	backend, printer := a.newBackend(cmd), a.newReportPrinter(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if backend.isEmpty() {
			return badInputf(nothingStored)
		}
		defer backend.close()
		db, err := backend.openStore(cmd.Context(), writer)
		if err != nil {
			return err
		}
		return printer.print(cmd.Context(), db, append(args, "")[0])
	}
	return cmd
}

func (a *app) runsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "runs [SITE]",
		Short: "List the stored runs, latest first",
		Example: `  crawlsight runs
  crawlsight runs example.com --limit 7 --format json`,
		Args: arguments(0, 1), ValidArgsFunction: cobra.NoFileCompletions,
	}
	backend, out := a.newBackend(cmd), a.newOutput(cmd, "text", "json")
	limit := cmd.Flags().Uint32("limit", 50, "how many runs to list")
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
			db, err := backend.openStore(cmd.Context(), writer)
			if err != nil {
				return err
			}
			if runs, err = db.Runs(cmd.Context(), host, int(*limit)); err != nil {
				return err
			}
		}
		return out.show(runs, func(s *display.Screen) { s.Runs(runs) })
	}
	return cmd
}

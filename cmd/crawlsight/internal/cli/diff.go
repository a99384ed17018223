package cli

import (
	"cmp"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/output/export"
	"github.com/crawlsight/crawlsight/internal/output/terminal"
)

func (a *app) diffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff [RUN [RUN] | SITE]",
		Short: "Show what changed between two runs",
		Long: `Compare an earlier run with a later one. The result shows issues that are new, back again or fixed,
changes in the scores, crawlers that lost or gained access, and changed lines in robots.txt.
Only what both runs measured is compared.

A single RUN is compared with the previous run of the same site. SITE stands for that site's latest
scored run. With no argument, the latest scored run of any site is used.`,
		Example: `  crawlsight diff
  crawlsight diff example.com --format markdown
  crawlsight diff 20261224-031500-b7wq2 20261225-031500-k3xq7 --format csv --out changed-pages.csv
  crawlsight diff --fail-on 4`,
		Args:              arguments(0, 2),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	backend := a.newBackend(cmd)
	out := a.newOutput(cmd, formatNames(export.DiffFormats)...)
	all := cmd.Flags().Bool("all", false, "print every change, without shortening the output")
	gate := &gateFlags{app: a}
	addFailOn(cmd, &gate.threshold, "a new failure or warning")
	gate.addMaxUnread(cmd)
	gate.addSegment(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		defer backend.close()
		db, err := backend.openExistingStore(ctx)
		if err != nil {
			return err
		}
		var from, later string
		if len(args) == 2 {
			from, later = args[0], args[1]
		} else if len(args) == 1 {
			later = args[0]
		}
		after, err := gate.selectRun(ctx, db, later)
		if err == nil {
			after, err = gate.narrow(after)
		}
		if err != nil {
			return err
		}
		changes := query.ChangesQuery{OfRun: query.OfRun{Run: after.Run.ID, Segment: gate.segment}, From: from}
		c, err := query.Reader{Store: db}.Compare(ctx, changes)
		if isWrongRun(err) {
			return badInputf("%w; `crawlsight runs` lists the runs", err)
		} else if err != nil {
			return err
		}
		if out.format.value == "text" {
			err = out.show(nil, func(s *terminal.Screen) { s.Diff(&c.Diff, *all) })
		} else {
			err = out.write(func(w, _ io.Writer) error { return export.Diff(ctx, w, out.format.value, c) })
		}
		if err != nil {
			return err
		}
		reasons, err := gate.reasonsSince(ctx, db, after, c)
		return cmp.Or(err, failGate(reasons))
	}
	return cmd
}

// isWrongRun reports whether the error is about a run that the user named: it is missing, unscored or the site's first.
func isWrongRun(err error) bool {
	return errors.As(err, new(query.NotFound)) ||
		errors.As(err, new(query.Unscored)) ||
		errors.As(err, new(query.NothingEarlier))
}

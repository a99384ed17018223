package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/crawlsight/crawlsight/internal/diff"
	"github.com/crawlsight/crawlsight/internal/display"
	"github.com/crawlsight/crawlsight/internal/export"
	"github.com/crawlsight/crawlsight/internal/report"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/internal/view"
	"github.com/crawlsight/crawlsight/internal/weburl"
)

func (a *app) diffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff [RUN [RUN] | SITE]",
		Short: "Say what changed between two runs",
		Long: `Compare an earlier run with a later one: new, returned and fixed causes, scores, crawlers that lost
or gained access, and the lines of robots.txt. Only what both runs measured is compared.

One run is compared with its site's run before. Without any, that is the latest run, or the latest of SITE.`,
		Example: `  crawlsight diff
  crawlsight diff example.com --format markdown
  crawlsight diff 20261224-031500-b7wq2 20261225-031500-k3xq7 --format csv --out changed-pages.csv
  crawlsight diff --fail-on 4`,
		Args: arguments(0, 2), ValidArgsFunction: cobra.NoFileCompletions,
	}
	backend, out := a.newBackend(cmd), a.newOutput(cmd, textOr(export.DiffFormats)...)
	all := cmd.Flags().Bool("all", false, "print every change, however long the text gets")
	gate := &gateFlags{app: a}
	addFailOn(cmd, &gate.bar, "a new failure or warning")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		if backend.isEmpty() {
			return badInputf(nothingStored)
		}
		defer backend.close()
		db, err := backend.openStore(ctx, writer)
		if err != nil {
			return err
		}
		reader := view.Reader{Store: db}
		after, from, err := runsToCompare(ctx, reader, args)
		var c *diff.Comparison
		if err == nil {
			c, err = reader.Compare(ctx, view.ChangesQuery{OfRun: view.OfRun{Run: after.Run.ID}, From: from})
		}
		if isAboutTheRun(err) {
			return badInputf("%w; `crawlsight runs` lists the runs", err)
		} else if err != nil {
			return err
		}
		if out.format.value == "text" {
			err = out.show(nil, func(s *display.Screen) { s.Diff(&c.Diff, *all) })
		} else {
			err = out.write(func(w, _ io.Writer) error { return export.Diff(ctx, w, out.format.value, c) })
		}
		return cmp.Or(err, failFor(gate.reasonsSince(after, &c.Diff)))
	}
	return cmd
}

var runID = regexp.MustCompile(`^\d{8}-\d{6}`)

// runsToCompare returns the later run, and the id of the earlier if that is named.
func runsToCompare(ctx context.Context, reader view.Reader, args []string) (after *report.Report, from string, err error) {
	var id string
	switch {
	case len(args) == 2:
		from, id = args[0], args[1]
	case len(args) == 1 && runID.MatchString(args[0]):
		id = args[0]
	case len(args) == 1:
		site, _ := weburl.ParseTyped(args[0]) // it may be a name alone
		if id, err = reader.Store.Latest(ctx, args[0], site.Host); errors.Is(err, store.ErrNoRun) {
			return nil, "", view.NotFound(fmt.Sprintf("%q is neither a run nor a site with a scored one", args[0]))
		} else if err != nil {
			return nil, "", err
		}
	}
	if after, err = reader.Scored(ctx, id); id == "" && isAboutTheRun(err) {
		return nil, "", badInputf(nothingStored)
	}
	return after, from, err
}

// isAboutTheRun reports whether an error says that the wrong run was named.
func isAboutTheRun(err error) bool {
	return errors.As(err, new(view.NotFound)) || errors.As(err, new(view.Unscored)) || errors.As(err, new(view.NothingEarlier))
}

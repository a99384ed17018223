package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crawlsight/crawlsight/cmd/crawlsight/internal/cigate"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/model/runconfig"
	"github.com/crawlsight/crawlsight/internal/model/segment"
	"github.com/crawlsight/crawlsight/internal/store"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// gateError lists the reasons why a CI gate failed.
type gateError []string

func (reasons gateError) Error() string {
	const listed = 8
	if len(reasons) > listed {
		reasons = append(reasons[:listed:listed], "and "+text.Number(len(reasons)-listed)+" more")
	}
	return "the gate failed: " + strings.Join(reasons, "; ")
}

// failGate returns a gateError, or nil if there are no reasons.
func failGate(reasons []string) error {
	if len(reasons) == 0 {
		return nil
	}
	return gateError(reasons)
}

func addFailOn(cmd *cobra.Command, threshold *cigate.SeverityThreshold, what string) {
	cmd.Flags().Var(threshold, "fail-on",
		"exit with status 1 if there is "+what+" of this severity or higher: 1 to 5, warn, fail or none")
	completeWords(cmd, "fail-on", strings.Fields("1 2 3 4 5 warn fail none"))
}

// gateFlags are the CI gates that apply to a whole run.
type gateFlags struct {
	app       *app
	threshold cigate.SeverityThreshold
	minScore  cigate.MinScore
	maxUnread cigate.MaxUnread
	baseline  string
	// segment limits the gates, and what the command prints.
	segment string
	// failedSince describes a failed run that is later than the selected run.
	failedSince string
}

func (a *app) newGateFlags(cmd *cobra.Command) *gateFlags {
	g := &gateFlags{app: a}
	addFailOn(cmd, &g.threshold, "a failure or warning")
	cmd.Flags().Var(&g.minScore, "min-score", "exit with status 1 if a score is below this, such as 80 or search=90,ai=70")
	g.addMaxUnread(cmd)
	g.addSegment(cmd)
	cmd.Flags().StringVar(&g.baseline, "baseline", "",
		"apply --fail-on only to what is new since this `run`, whose pages are fetched first; "+
			`"`+runconfig.PreviousRun+`" is the site's previous run`)
	return g
}

func (g *gateFlags) addMaxUnread(cmd *cobra.Command) {
	cmd.Flags().Var(&g.maxUnread, "max-unread",
		"exit with status 1 if more than this share of pages could not be read; "+
			"the default applies with --fail-on or --min-score")
}

func (g *gateFlags) addSegment(cmd *cobra.Command) {
	cmd.Flags().StringVar(&g.segment, "segment", "", "report and gate only the pages of the segment with this `name`")
}

// checkSegment rejects a segment that a run's settings lack up front, rather than after a long crawl.
func (g *gateFlags) checkSegment(settings *pb.Settings) error {
	if g.segment != "" && !segment.Has(settings.Segments, g.segment) {
		return badInputf(`--segment: there is no segment %q under "segments:" in the config file`, g.segment)
	}
	return nil
}

// narrow returns the part of a report that the gates apply to.
func (g *gateFlags) narrow(r *report.Report) (*report.Report, error) {
	only, err := r.Only(g.segment)
	if err != nil {
		return nil, badInputf("--segment: %w", err)
	}
	return only, nil
}

func (g *gateFlags) isSet() bool {
	return g.threshold.IsSet() || g.minScore.IsSet() || g.maxUnread.IsSet()
}

func (g *gateFlags) validate() error {
	if g.baseline != "" && !g.threshold.IsSet() {
		return badInputf("--baseline needs --fail-on, which sets the severity that fails")
	}
	return nil
}

// checkBaseline rejects an unusable baseline up front, rather than after a long crawl.
// runID is the run that the gate applies to, or "" if that run has not started.
func (g *gateFlags) checkBaseline(ctx context.Context, db *store.Store, runID string) error {
	switch g.baseline {
	case "", runconfig.PreviousRun:
		return nil
	case runID:
		return badInputf("--baseline is the run that is being checked, so nothing could be new; "+
			"name an earlier run, or %q", runconfig.PreviousRun)
	}
	if _, err := (query.Reader{Store: db}).Scored(ctx, g.baseline); isWrongRun(err) {
		return badInputf("--baseline: %w", err)
	} else if err != nil {
		return err
	}
	return nil
}

// reasons returns the reasons why a run fails the gates.
func (g *gateFlags) reasons(ctx context.Context, db *store.Store, r *report.Report) ([]string, error) {
	r, err := g.narrow(r)
	if err != nil {
		return nil, err
	}
	if g.baseline == "" {
		return g.reasonsSince(ctx, db, r, nil)
	}
	q := query.ChangesQuery{OfRun: query.OfRun{Run: r.Run.ID, Segment: g.segment}, From: g.baseline}
	if g.baseline == runconfig.PreviousRun {
		q.From = ""
	}
	c, err := query.Reader{Store: db}.Compare(ctx, q)
	if _, isFirst := errors.AsType[query.NothingEarlier](err); isFirst {
		g.app.status.Note("%s has no earlier run, so every finding is new.", r.Run.Name)
	} else if err != nil {
		return nil, err
	} else {
		summary := append([]string{c.Pages.Sentence()}, c.Notes...)
		g.app.status.Note("Against baseline %s: %s", c.Before.ID, strings.Join(summary, " "))
	}
	return g.reasonsSince(ctx, db, r, c)
}

// reasonsSince is like reasons, given the comparison with the baseline. since is nil if there is no baseline.
func (g *gateFlags) reasonsSince(
	ctx context.Context, db *store.Store, r *report.Report, since *diff.Comparison,
) ([]string, error) {
	if !g.isSet() {
		return nil, nil
	}
	if unread := r.Coverage.Unread; unread > 0 {
		g.app.status.Note("The gate does not cover %s that could not be read.", text.Count(unread, "page"))
	}
	reasons, err := g.threshold.Run(ctx, query.Reader{Store: db}, r, since)
	if g.failedSince != "" {
		reasons = append(reasons, g.failedSince)
	}
	tooManyUnread := slices.Concat(g.maxUnread.Scores(r.Scores), g.maxUnread.Sitemaps(cmp.Or(r.Whole, r)))
	return slices.Concat(tooManyUnread, reasons, g.minScore.Scores(r.Scores)), err
}

// selectRun is like findRun, but also looks for a later run of the site that failed.
// If there is one, it prints a note and makes every gate fail.
func (g *gateFlags) selectRun(ctx context.Context, db *store.Store, argument string) (*report.Report, error) {
	r, err := findRun(ctx, db, argument)
	if err != nil || r.Run.ID == argument {
		return r, err
	}
	const recent = 50
	runs, err := db.RunsNamed(ctx, r.Run.Name, 0, recent)
	failedLater := func(l store.Listing) bool { return l.State == report.Failed && l.StartedAt.After(r.Run.StartedAt) }
	if at := slices.IndexFunc(runs, failedLater); at >= 0 {
		g.failedSince = fmt.Sprintf("the site's later run %s failed: %s", runs[at].ID, runs[at].Error)
		g.app.status.Note("This is the last run that was scored, but %s", g.failedSince)
	}
	return r, err
}

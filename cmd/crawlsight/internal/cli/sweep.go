package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/app/runclient"
	"github.com/crawlsight/crawlsight/internal/app/sweep"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/bus"
	"github.com/crawlsight/crawlsight/internal/model/runconfig"
	"github.com/crawlsight/crawlsight/internal/output/terminal"
)

// sweepRunner holds the sweep command's flags and the progress of its runs.
type sweepRunner struct {
	*app
	*sweepFlags
	backend  *backend
	browser  browserFlags
	out      *output
	gate     *gateFlags
	only     []string
	parallel uint
	fresh    days

	mu         sync.Mutex
	inProgress map[string]runclient.Progress
}

func (a *app) sweepCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sweep [FILE]",
		Short: "Audit every site in a config file once, and alert on regressions",
		Long: `Audit the sites listed under "sites:" in FILE, which is the --config file, and print a line for
each. Every regression raises an alert. A site with "logs:" first gets its new access logs loaded.

If a site cannot be audited, its logs cannot be loaded or an alert cannot be delivered, the other
sites are still audited and the exit status is 3. If a site's last run is unfinished, for example
because a sweep was killed, that run is resumed.`,
		Example: `  crawlsight sweep sites.yaml
  crawlsight sweep sites.yaml --slack "$SLACK_WEBHOOK_URL"
  crawlsight sweep sites.yaml --site example.com --format json
  crawlsight sweep sites.yaml --no-workers --keep 90d --nats nats://nats:4222 --clickhouse "$DSN"`,
		Args: arguments(0, 1),
	}
	s := &sweepRunner{
		app:        a,
		sweepFlags: newSweepFlags(cmd),
		backend:    a.newBackend(cmd).withBrokerFlags(cmd).withPatienceFlag(cmd, unattendedRetryTimeout),
		browser:    newBrowserFlags(),
		out:        a.newOutput(cmd, "text", "json"),
		gate:       a.newGateFlags(cmd),
		inProgress: map[string]runclient.Progress{},
	}
	s.browser.register(cmd, true)
	cmd.Flags().StringArrayVar(&s.only, "site", nil, "audit only the site with this `name`; repeatable")
	cmd.Flags().Var(&s.fresh, "skip-newer-than",
		"skip a site whose last sweep started within this time, such as 12h, and was scored")
	cmd.Flags().UintVar(&s.parallel, "parallel", 4, "number of sites to audit at once")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return s.run(cmd) }
	return cmd
}

func (s *sweepRunner) run(cmd *cobra.Command) error {
	ctx := cmd.Context()
	sites, err := s.sites(cmd, s.public.String())
	if err == nil {
		sites, err = selectSites(sites, s.only)
	}
	if err := cmp.Or(err, s.backend.validate(), s.browser.validate(), s.out.check(), s.gate.validate()); err != nil {
		return err
	}
	if s.parallel < 1 || s.parallel > 1000 {
		return badInputf("--parallel must be from 1 to 1000")
	}
	defer s.backend.close()
	deps, err := s.backend.awaitServiceDeps(ctx, true)
	if err != nil {
		return err
	}
	if err := s.gate.checkBaseline(ctx, deps.store, ""); err != nil {
		return err
	}
	for _, site := range sites {
		site.Settings.Baseline = s.gate.baseline
		if err := s.gate.checkSegment(site.Settings); err != nil {
			return err
		}
	}
	isRendered := func(site sweep.Site) bool { return runconfig.IsOn(site.Settings.Render) }
	s.browser.warnIfMissing(s.app, !s.noWorkers && slices.ContainsFunc(sites, isRendered))
	deps.browser = s.browser.open()
	defer deps.browser.Close()

	sweeper := s.sweeper(deps)
	sweeper.Fresh = time.Duration(s.fresh)
	follow := func(ctx context.Context, site sweep.Site, run *bus.Run, resumed bool) error {
		return s.follow(ctx, deps, sweeper.Client, site, run, resumed)
	}
	results, err := sweeper.Once(ctx, sites, int(s.parallel), follow, s.noteResult)
	if err != nil {
		return errors.New("interrupted; the next sweep resumes the unfinished runs")
	}
	if err := s.out.show(results, func(screen *terminal.Screen) { screen.Sweep(results) }); err != nil {
		return err
	}
	outcome := s.outcome(ctx, sweeper.Client, results) // before a baseline can expire
	expired, err := sweeper.Expire(ctx, time.Duration(s.keep))
	if expired != nil {
		s.status.Note("Deleted %s older than %s.", text.Count(len(expired), "run"), &s.keep)
	}
	if outcome == nil && err != nil {
		return fmt.Errorf("old runs could not be deleted: %w", err)
	}
	return outcome
}

func (s *sweepRunner) noteResult(r sweep.Result) {
	s.status.Note("%s: %s", r.Name, cmp.Or(r.Run.Error, string(r.Run.State)))
	var notes []string
	if l := r.Logs; l != nil && (r.LogsError == "" || l.Files > 0) {
		loaded := fmt.Sprintf("loaded %s: %s, %s from crawlers, %s unreadable",
			text.Count(l.Files, "new log file"), text.Count(l.Lines, "line"), text.Number(l.Hits), text.Number(l.Bad))
		notes = slices.Concat([]string{loaded}, l.Rejected, l.Notes)
	}
	for _, note := range append(notes, r.LogsError, r.AlertError) {
		if note != "" {
			s.status.Note("%s: %s", r.Name, note)
		}
	}
}

// outcome returns the error that sets the exit status.
func (s *sweepRunner) outcome(ctx context.Context, client runclient.Client, results []sweep.Result) error {
	isDone := func(r sweep.Result) bool { return r.Run.State == report.Done }
	if failed := slices.DeleteFunc(slices.Clone(results), isDone); len(failed) > 0 {
		return fmt.Errorf("%d of %s could not be audited", len(failed), text.Count(len(results), "site"))
	}
	var reasons []string
	for _, result := range results {
		if problem := cmp.Or(result.AlertError, result.LogsError); problem != "" {
			return fmt.Errorf("%s: %s; the next sweep tries again", result.Name, problem)
		} else if !s.gate.isSet() {
			continue
		}
		r, err := client.Report(ctx, result.Run.ID)
		if err != nil {
			return err
		}
		siteReasons, err := s.gate.reasons(ctx, client.Store, r)
		if err != nil {
			return err
		}
		for _, reason := range siteReasons {
			reasons = append(reasons, result.Name+": "+reason)
		}
	}
	return failGate(reasons)
}

func (s *sweepRunner) follow(
	ctx context.Context, deps serviceDeps, client runclient.Client, site sweep.Site, run *bus.Run, resumed bool,
) error {
	if !resumed {
		s.status.Note("%s: started run %s", site.Name, run.ID)
	} else {
		s.status.Note("%s: resuming unfinished run %s", site.Name, run.ID)
		if err := client.Resume(ctx, run); err != nil {
			return err
		}
	}
	defer s.showProgress(site.Name, nil)
	err := deps.runWhile(ctx, localServices(s.noWorkers), run, func(ctx context.Context) error {
		return client.Follow(ctx, run, func(p runclient.Progress) error {
			s.showProgress(site.Name, &p)
			return s.backend.checkSpace()
		})
	})
	if err != nil && !s.noWorkers {
		client.RecordInterruption(ctx, run)
	}
	return err
}

// showProgress records a site's progress and updates the status line. A nil progress means that the run has ended.
func (s *sweepRunner) showProgress(name string, p *runclient.Progress) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p == nil {
		delete(s.inProgress, name)
		return
	}
	s.inProgress[name] = *p
	var queued uint64
	for _, other := range s.inProgress {
		queued += other.Waiting
	}
	if len(s.inProgress) == 1 || len(p.MissingServices) > 0 {
		s.status.Status("%s: %s", name, progressLine(*p))
	} else {
		s.status.Status("%s in progress, with %s queued", text.Count(len(s.inProgress), "site"), text.Count(queued, "URL"))
	}
}

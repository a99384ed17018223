package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/crawlsight/crawlsight/internal/audit"
	"github.com/crawlsight/crawlsight/internal/bus"
	"github.com/crawlsight/crawlsight/internal/crawl"
	"github.com/crawlsight/crawlsight/internal/display"
	"github.com/crawlsight/crawlsight/internal/report"
	"github.com/crawlsight/crawlsight/internal/sweep"
	"github.com/crawlsight/crawlsight/internal/text"
)

// sweepFlags are those that sweep and serve share.
type sweepFlags struct {
	noWorkers bool
	keep      days
}

func newSweepFlags(cmd *cobra.Command) *sweepFlags {
	f := &sweepFlags{}
	cmd.Flags().BoolVar(&f.noWorkers, "no-workers", false, "leave the work to the services on the broker")
	cmd.Flags().Var(&f.keep, "keep", "delete runs older than this, such as 90d, but for each site's latest; 0 keeps all")
	if cmd.Annotations == nil {
		cmd.Annotations = map[string]string{}
	}
	cmd.Annotations[takesConfig] = "yes"
	cmd.ValidArgsFunction = cobra.FixedCompletions([]string{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt)
	return f
}

func servicesUnless(noWorkers bool) []string {
	if noWorkers {
		return nil
	}
	return serviceNames
}

func (a *app) sweeper(c crew) *sweep.Sweeper {
	return &sweep.Sweeper{Client: audit.Client{Bus: c.bus, Store: c.store, Patience: c.patience, Log: a.log}, Pacer: c.pacer}
}

func (a *app) serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve [FILE]",
		Short: "Audit the sites of a file by their schedules",
		Long: `Start each site's run at its scheduled times, and run all the services, until SIGTERM or Ctrl-C.
FILE is the --config file. Replicas on one broker start each run once, and a time that comes while
the site's last run is under way is skipped.`,
		Example: `  crawlsight serve sites.yaml --keep 90d
  crawlsight serve sites.yaml --no-workers --nats nats://nats:4222 --clickhouse "$DSN" --listen :9090`,
		Args: arguments(0, 1),
	}
	d, flags := a.newDaemon(cmd), newSweepFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		sites, err := a.sites(nil)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(sites, func(s sweep.Site) bool { return s.Schedule != nil }) {
			return badInputf(`no site has a schedule; give one, such as schedule: "02:30", or use sweep`)
		}
		for _, site := range sites {
			if site.Schedule == nil {
				a.log.Warn("this site has no schedule, so only sweep audits it", zap.String("site", site.Name))
			}
		}
		return d.run(cmd.Context(), servicesUnless(flags.noWorkers), true, func(ctx context.Context, c crew) {
			a.sweeper(c).Serve(ctx, sites, time.Duration(flags.keep))
		})
	}
	return cmd
}

// sweepOnce is the sweep command's flags, and what it knows of the runs under way.
type sweepOnce struct {
	*app
	*sweepFlags
	backend  *backend
	browser  browserFlags
	out      *output
	only     []string
	parallel uint
	fresh    days

	mu       sync.Mutex
	underWay map[string]audit.Progress
}

func (a *app) sweepCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sweep [FILE]",
		Short: "Audit every site of a file once",
		Long: `Audit the sites that FILE, the --config file, lists under "sites:", and print a line for each.
A site that fails stops no other, and makes the exit status 3. A site whose last run is still
under way, as after a sweep that was killed, goes on with that run.`,
		Example: `  crawlsight sweep sites.yaml
  crawlsight sweep sites.yaml --site example.com --format json
  crawlsight sweep sites.yaml --no-workers --keep 90d --nats nats://nats:4222 --clickhouse "$DSN"`,
		Args: arguments(0, 1),
	}
	s := &sweepOnce{
		app: a, sweepFlags: newSweepFlags(cmd), backend: a.newBackend(cmd).withBrokerFlags(cmd).withPatience(cmd, unattendedPatience),
		browser: newBrowserFlags(), out: a.newOutput(cmd, "text", "json"), underWay: map[string]audit.Progress{},
	}
	s.browser.register(cmd, true)
	cmd.Flags().StringArrayVar(&s.only, "site", nil, "audit only the site with this `name`; repeatable")
	cmd.Flags().Var(&s.fresh, "skip-newer-than", "leave a site whose last sweep began this recently, such as 12h, and was scored")
	cmd.Flags().UintVar(&s.parallel, "parallel", 4, "sites to audit at once")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return s.run(cmd.Context()) }
	return cmd
}

func (s *sweepOnce) run(ctx context.Context) error {
	sites, err := s.sites(s.only)
	if err := cmp.Or(err, s.backend.validate(), s.browser.validate(), s.out.check()); err != nil {
		return err
	}
	if s.parallel < 1 || s.parallel > 1000 {
		return badInputf("--parallel must be from 1 to 1000")
	}
	defer s.backend.close()
	c, err := s.backend.awaitCrew(ctx, true)
	if err != nil {
		return err
	}
	s.browser.warnIfMissing(s.app, !s.noWorkers && slices.ContainsFunc(sites, func(site sweep.Site) bool { return crawl.IsOn(site.Settings.Render) }))
	c.browser = s.browser.open()
	defer c.browser.Close()

	sweeper := s.sweeper(c)
	sweeper.Fresh = time.Duration(s.fresh)
	results, err := sweeper.Once(ctx, sites, int(s.parallel), func(ctx context.Context, site sweep.Site, run *bus.Run, resumed bool) error {
		return s.follow(ctx, c, sweeper.Client, site, run, resumed)
	}, func(r sweep.Result) { s.status.Note("%s: %s", r.Name, cmp.Or(r.Run.Error, string(r.Run.State))) })
	if err != nil {
		return errors.New("interrupted; the next sweep goes on with the runs that were under way")
	}
	if err := s.out.show(results, func(screen *display.Screen) { screen.Sweep(results) }); err != nil {
		return err
	}
	expired, err := sweeper.Expire(ctx, time.Duration(s.keep))
	if expired != nil {
		s.status.Note("Deleted %s older than %s.", text.Count(len(expired), "run"), &s.keep)
	}
	if failed := slices.DeleteFunc(results, func(r sweep.Result) bool { return r.Run.State == report.Done }); len(failed) > 0 {
		return fmt.Errorf("%d of %s could not be audited", len(failed), text.Count(len(sites), "site"))
	} else if err != nil {
		return fmt.Errorf("old runs could not be deleted: %w", err)
	}
	return nil
}

func (s *sweepOnce) follow(ctx context.Context, c crew, client audit.Client, site sweep.Site, run *bus.Run, resumed bool) error {
	if !resumed {
		s.status.Note("%s: started run %s", site.Name, run.ID)
	} else {
		s.status.Note("%s: going on with run %s, which is under way", site.Name, run.ID)
		if err := client.Resume(ctx, run); err != nil {
			return err
		}
	}
	defer s.show(site.Name, nil)
	err := c.during(ctx, servicesUnless(s.noWorkers), run, func(ctx context.Context) error {
		return client.Follow(ctx, run, func(p audit.Progress) error {
			s.show(site.Name, &p)
			return s.backend.checkSpace()
		})
	})
	if err != nil && !s.noWorkers {
		client.RecordInterruption(ctx, run)
	}
	return err
}

// show notes a site's progress or, given nil, its end, and sums up all that are under way.
func (s *sweepOnce) show(name string, p *audit.Progress) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p == nil {
		delete(s.underWay, name)
		return
	}
	s.underWay[name] = *p
	var queued uint64
	for _, other := range s.underWay {
		queued += other.Waiting
	}
	if len(s.underWay) == 1 || len(p.Absent) > 0 {
		s.status.Status("%s: %s", name, describe(*p))
	} else {
		s.status.Status("%s under way, with %s queued", text.Count(len(s.underWay), "site"), text.Count(queued, "URL"))
	}
}

package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/crawlsight/crawlsight/cmd/crawlsight/internal/demo"
	"github.com/crawlsight/crawlsight/cmd/crawlsight/internal/health"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/app/alert"
	"github.com/crawlsight/crawlsight/internal/app/runclient"
	"github.com/crawlsight/crawlsight/internal/app/sweep"
	"github.com/crawlsight/crawlsight/internal/bus"
	"github.com/crawlsight/crawlsight/internal/model/runconfig"
	"github.com/crawlsight/crawlsight/services/console"
)

func (a *app) demoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Audit a built-in sample news site",
		Long: `Serve a small fictional news site on this machine, and audit it. The site has deliberate faults.
The flags are the same as for audit.

With --serve, the site is audited before and after a bad release, and the dashboard shows both
runs until Ctrl-C. Meanwhile the site publishes articles, which are watched.`,
		Example: `  crawlsight demo
  crawlsight demo --serve
  crawlsight demo --format html --out report.html`,
		Args:              arguments(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	auditor := a.newAuditor(cmd)
	// The sample site is local, so it needs no rate limit.
	auditor.flags.settings.Rate = 0
	cmd.Flags().Lookup("rate").DefValue = "0"
	serve := cmd.Flags().Bool("serve", false, "audit the site twice, and serve the dashboard")
	listen := cmd.Flags().String("listen", dashboardAddress, "loopback `address` of the dashboard")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if auditor.detach {
			return badInputf("demo cannot take --detach, because the sample site stops when the command exits")
		}
		site, err := demo.Serve(cmd.Context())
		if err != nil {
			return err
		}
		defer site.Close()
		if *serve {
			return auditor.serveDashboard(cmd, site, *listen)
		}
		return auditor.run(cmd, []string{site.URL})
	}
	return cmd
}

// serveDashboard audits the sample site twice and serves the dashboard.
// Unlike the serve command, it works only on the runs that it starts.
func (au *auditor) serveDashboard(cmd *cobra.Command, sample *demo.Site, listen string) (err error) {
	ctx := cmd.Context()
	site := sweep.Site{Name: demo.Name, Alerts: alert.Settings{On: alert.Kinds, ScoreDrop: defaultScoreDrop}}
	if site.Target, err = parseTarget(sample.URL); err != nil {
		return err
	}
	if site.Settings, err = au.flags.build(au.app, cmd, site.Target); err != nil {
		return err
	}
	site.Settings.SiteName = site.Name
	guard, err := (&authFlags{}).build(listen, nil, au.log)
	if err := cmp.Or(err, au.backend.validate(), au.browser.validate()); err != nil {
		return badInput{err}
	}
	endpoints, err := health.Listen(ctx, listen, nil, guard.Wrap)
	if err != nil {
		return badInputf("%w; pass another --listen, or 127.0.0.1:0 for a free port", err)
	}
	defer endpoints.Close()
	defer au.backend.close()
	deps, err := au.backend.openServiceDeps(ctx)
	if err != nil {
		return err
	}
	au.browser.warnIfMissing(au.app, runconfig.IsOn(site.Settings.Render))
	deps.browser = au.browser.open()
	defer deps.browser.Close()

	sweeper := au.sweeper(deps)
	work := func(ctx context.Context, run *bus.Run, show func(runclient.Progress) error) error {
		return deps.runWhile(ctx, localServices(au.noWorkers), run, func(ctx context.Context) error {
			return sweeper.Follow(ctx, run, show)
		})
	}
	follow := func(ctx context.Context, _ sweep.Site, run *bus.Run, _ bool) error {
		return work(ctx, run, func(p runclient.Progress) error {
			au.status.Status("%s", progressLine(p))
			return nil
		})
	}
	sites := []sweep.Site{site}
	for _, when := range []string{"before", "after"} {
		sample.SetReleased(when == "after")
		au.status.Note("Auditing %s %s its bad release.", site.Name, when)
		results, err := sweeper.Once(ctx, sites, 1, follow, func(sweep.Result) {})
		if err != nil {
			return err
		} else if run := results[0].Run; run.State != report.Done {
			return fmt.Errorf("the sample site could not be audited: %s", cmp.Or(run.Error, string(run.State)))
		}
	}

	var working sync.WaitGroup
	defer working.Wait()
	workInBackground := func(id string) {
		working.Go(func() {
			run, err := deps.bus.Run(ctx, id)
			if err == nil {
				err = work(ctx, run, func(runclient.Progress) error { return nil })
			}
			if err != nil && ctx.Err() == nil && !errors.Is(err, bus.ErrNoRun) {
				au.status.Note("Run %s has stopped: %v", id, err)
			}
		})
	}
	endpoints.Connected(deps.bus, deps.store)
	endpoints.Mount(au.console(ctx, deps, console.Deps{Sites: sites, Guard: guard, Started: workInBackground}))
	au.status.Note("The dashboard is at http://%s/ until Ctrl-C.", endpoints.Address)
	site.Watch, site.Feeds = 2*time.Second, []string{sample.StartPublishing()}
	working.Go(func() { au.watch(ctx, deps, []sweep.Site{site}, nil) })
	au.status.Note("The site publishes an article every few seconds; see http://%s/articles?name=%s",
		endpoints.Address, url.QueryEscape(site.Name))
	sweeper.Serve(ctx, sites, 0)
	return nil
}

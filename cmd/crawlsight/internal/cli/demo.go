package cli

import (
	"cmp"
	"context"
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
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/bus"
	"github.com/crawlsight/crawlsight/internal/logs/ingest"
	"github.com/crawlsight/crawlsight/internal/model/runconfig"
	"github.com/crawlsight/crawlsight/internal/model/traffic"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/services/console"
)

func (a *app) demoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Audit a built-in sample news site",
		Long: `Serve a small fictional news site on this machine, and audit it. The site has deliberate faults.
The flags are the same as for audit.

With --serve, the site is audited before and after a bad release, and the dashboard shows both
runs and a week of made-up access logs until Ctrl-C. Meanwhile the site publishes articles, which
are watched, and fixes one fault, which a recheck shows.`,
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
	follow := func(ctx context.Context, _ sweep.Site, run *bus.Run, _ bool) error {
		return deps.runWhile(ctx, localServices(au.noWorkers), run, func(ctx context.Context) error {
			return sweeper.Follow(ctx, run, func(p runclient.Progress) error {
				au.status.Status("%s", progressLine(p))
				return nil
			})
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

	if err := loadSampleLogs(ctx, deps.store, site.Target.URL); err != nil {
		return err
	}
	sample.FixOpinion()
	au.status.Note("Its developers have since removed the nosnippet from /opinion/, which a recheck will show.")

	var working sync.WaitGroup
	defer working.Wait()
	consoleDeps := au.consoleDeps(ctx, deps, au.backend)
	consoleDeps.Sites, consoleDeps.Guard = sites, guard
	consoleDeps.Started = au.workInBackground(ctx, deps, localServices(au.noWorkers), &working)
	endpoints.Connected(deps.bus, deps.store)
	endpoints.Mount(console.Handler(ctx, consoleDeps))
	au.status.Note("The dashboard is at http://%s/ until Ctrl-C.", endpoints.Address)
	site.Watch, site.Feeds = 2*time.Second, []string{sample.StartPublishing()}
	working.Go(func() { au.watch(ctx, deps, []sweep.Site{site}, nil) })
	au.status.Note("The site publishes an article every few seconds; see http://%s/articles?name=%s",
		endpoints.Address, url.QueryEscape(site.Name))
	sweeper.Serve(ctx, sites, 0)
	return nil
}

func loadSampleLogs(ctx context.Context, db *store.Store, site weburl.URL) error {
	hits, load := demo.Logs(time.Now())
	if err := db.AddHits(ctx, site, hits); err != nil {
		return err
	}
	if err := db.AddLoads(ctx, site, []traffic.Load{load}); err != nil {
		return err
	}
	_, err := (&ingest.Result{Site: site.Origin()}).Join(ctx, db)
	return err
}

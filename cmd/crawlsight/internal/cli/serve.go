package cli

import (
	"cmp"
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/crawlsight/crawlsight/cmd/crawlsight/internal/health"
	"github.com/crawlsight/crawlsight/services/console"
)

func (a *app) serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve [FILE]",
		Short: "Serve the dashboard and the API, and audit sites on a schedule",
		Long: `Serve the dashboard, the HTTP API and MCP, and run all the services, until SIGTERM or Ctrl-C. By
default only this machine can connect. Listening on another address needs --token or --oidc-issuer.

FILE is the --config file. Each site in it is audited on its schedule, and regressions raise alerts.
Replicas that share a broker start each run only once. A scheduled audit is skipped if the site's
previous run is still in progress. The new articles of a site with "watch: 1m" are checked as
they appear; with --no-workers, that is left to ` + "`service watcher`" + `.

With --sign-key, the public key is also published, and can be fetched without a token.`,
		Example: `  crawlsight serve
  crawlsight serve sites.yaml --keep 90d --slack "$SLACK_WEBHOOK_URL"
  CRAWLSIGHT_TOKEN=… crawlsight serve sites.yaml --listen :8080 --public-url https://crawlsight.example.com
  crawlsight serve sites.yaml --no-workers --nats nats://nats:4222 --clickhouse "$DSN"`,
		Args: arguments(0, 1),
	}
	d := a.newDaemon(cmd, dashboardAddress, "the dashboard, the API, ")
	flags := newSweepFlags(cmd)
	auth := &authFlags{}
	auth.register(cmd)
	unscheduled := cmd.Flags().Bool("no-schedule", false,
		"ignore the sites' schedules, for when cron or a CronJob runs sweep instead")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		sites, err := a.sites(cmd, flags.public.String())
		if err != nil {
			return err
		}
		if _, err := a.settingsForAPI(nil); err != nil {
			return err
		}
		guard, err := auth.build(d.listen, flags.public.URL, a.log)
		if err != nil {
			return badInput{err}
		}
		for i, site := range sites {
			if *unscheduled {
				sites[i].Schedule = nil
			} else if site.Schedule == nil && site.Watch == 0 {
				a.log.Warn("this site has no schedule, so it is audited only on request", zap.String("site", site.Name))
			}
		}
		keys, err := flags.signing.publisher(a, sites)
		if err != nil {
			return err
		}
		d.middleware = func(next http.Handler) http.Handler { return keys.Middleware(guard.Wrap(next)) }
		job := func(ctx context.Context, deps serviceDeps, endpoints *health.Endpoints) {
			sweeper := a.sweeper(deps)
			consoleDeps := a.consoleDeps(ctx, deps, d.backend)
			consoleDeps.Sites, consoleDeps.Guard = sites, guard
			endpoints.Mount(console.Handler(ctx, consoleDeps))
			address := cmp.Or(flags.public.String(), "http://"+endpoints.Address+"/")
			a.log.Info("serving the dashboard", zap.String("url", address))
			if issuer := guard.Keys.Issuer; issuer != nil {
				go func() {
					if _, err := issuer.Discover(ctx); err != nil {
						a.log.Warn("OIDC tokens cannot be checked yet", zap.Error(err))
					}
				}()
			}
			var watching sync.WaitGroup
			defer watching.Wait()
			if !flags.noWorkers {
				watching.Go(func() { a.watch(ctx, deps, sites, nil) })
			}
			sweeper.Serve(ctx, sites, time.Duration(flags.keep))
		}
		return d.run(cmd.Context(), localServices(flags.noWorkers), true, job)
	}
	return cmd
}

package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crawlsight/crawlsight/cmd/crawlsight/internal/health"
)

func (a *app) serviceCommand() *cobra.Command {
	all := append(slices.Clone(serviceNames), watcherService)
	cmd := &cobra.Command{
		Use:   "service NAME...",
		Short: "Run one or more services as workers in a cluster",
		Long: `Run the named services, or all of them, until SIGTERM or Ctrl-C. They work on every run on the
broker. Start as many replicas as you like.

The services are ` + strings.Join(all, ", ") + `.
The watcher takes its sites from --config. It needs the database, as the scorer does, and has the
renderer render its pages. If the broker or the database is down, the services wait for it.`,
		Example: `  crawlsight service fetcher --nats nats://nats:4222 --listen :9090
  crawlsight service all --nats tls://nats:4222 --nats-creds worker.creds --clickhouse "$DSN"`,
		Args:      arguments(1, len(all)),
		ValidArgs: append([]string{"all"}, all...),
	}
	d := a.newDaemon(cmd, "127.0.0.1:0", "")
	var public webAddress
	cmd.Flags().Var(&public, "public-url", "URL at which people reach the dashboard; the watcher's alerts link to it")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		for _, name := range names {
			if !slices.Contains(cmd.ValidArgs, name) {
				return badInputf("there is no service %q; use %s or all", name, strings.Join(all, ", "))
			}
		}
		isWatcherNamed := slices.Contains(names, watcherService)
		if slices.Contains(names, "all") {
			names = all
		}
		if !slices.Contains(names, watcherService) {
			return d.run(cmd.Context(), names, slices.Contains(names, scorerService), nil)
		}
		if isWatcherNamed && len(a.config.Sites) == 0 {
			return badInputf("the watcher needs --config with a file that lists sites")
		}
		sites, err := a.watchedSites(cmd, public.String())
		if err != nil {
			return err
		}
		return d.run(cmd.Context(), names, true, func(ctx context.Context, deps serviceDeps, _ *health.Endpoints) {
			a.watchAndDeliver(ctx, deps, sites, nil)
		})
	}
	return cmd
}

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/crawlsight/crawlsight/internal/browser"
	"github.com/crawlsight/crawlsight/internal/daemon"
	"github.com/crawlsight/crawlsight/internal/retry"
	"github.com/crawlsight/crawlsight/internal/version"
)

func (a *app) serviceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "service NAME...",
		Short: "Run services on every run that a broker has",
		Long: `Run the named services, or all, until SIGTERM or Ctrl-C. Start as many replicas as you like.

The services are ` + strings.Join(serviceNames, ", ") + `. Only the
scorer needs the database, and only the renderer a browser. A broker or database that is down
is waited for.`,
		Example: `  crawlsight service fetcher --nats nats://nats:4222 --listen :9090
  crawlsight service all --nats tls://nats:4222 --nats-creds worker.creds --clickhouse "$DSN"`,
		Args: arguments(1, len(serviceNames)), ValidArgs: append([]string{"all"}, serviceNames...),
	}
	d := a.newDaemon(cmd, "127.0.0.1:0", "")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		for _, name := range names {
			if !slices.Contains(cmd.ValidArgs, name) {
				return badInputf("there is no service %q; use %s or all", name, strings.Join(serviceNames, ", "))
			}
		}
		if slices.Contains(names, "all") {
			names = serviceNames
		}
		return d.run(cmd.Context(), names, slices.Contains(names, "scorer"), nil)
	}
	return cmd
}

// daemonic is the flags and the life of a command that runs until it is told to stop.
type daemonic struct {
	*app
	backend   *backend
	browser   browserFlags
	listen    string
	drainTime time.Duration
	fetchers  uint
	// guard is set by a command that serves more than its health.
	guard func(http.Handler) http.Handler
}

func (a *app) newDaemon(cmd *cobra.Command, address, servesBesides string) *daemonic {
	d := &daemonic{app: a, backend: a.newBackend(cmd).withBrokerFlags(cmd), browser: newBrowserFlags()}
	d.backend.patience, cmd.Annotations = retry.Forever, map[string]string{isDaemon: "yes"}
	d.browser.register(cmd, true)
	cmd.Flags().StringVar(&d.listen, "listen", address, "`address` of "+servesBesides+"/healthz, /readyz, /metrics and /queues; the log says which port 0 became")
	cmd.Flags().DurationVar(&d.drainTime, "drain-time", 25*time.Second, "time to finish the work in hand after SIGTERM, before handing it back")
	cmd.Flags().UintVar(&d.fetchers, "workers", 0, "pages that this replica fetches at once from one host; 0 is the run's --concurrency")
	return d
}

// run runs the services, and besides them a job, which may be nil and is stopped at once when ctx is done.
func (d *daemonic) run(ctx context.Context, names []string, needsStore bool, job func(context.Context, crew, *daemon.Endpoints)) error {
	if err := errors.Join(d.backend.validate(), d.browser.validate()); err != nil {
		return badInput{err}
	}
	endpoints, err := daemon.Listen(ctx, d.listen, names, d.guard)
	if err != nil {
		return badInputf("--listen: %w", err)
	}
	defer endpoints.Close()
	d.log.Info("starting", zap.Strings("services", names), zap.String("listen", endpoints.Address), zap.String("version", version.Number))
	if _, err := browser.Find(d.browser.program); err != nil && slices.Contains(names, "renderer") {
		d.log.Error("no page will be rendered", zap.Error(err), zap.String("fix", browser.HowToGet))
	}

	if needsStore && d.backend.broker.url != "" && d.backend.clickhouse == "" {
		d.log.Warn("with --nats but no --clickhouse, results go to this machine's data folder, which every other scorer must then share")
	}

	defer d.backend.close()
	c, err := d.backend.awaitCrew(ctx, needsStore)
	if err != nil {
		return unlessStopped(ctx, err)
	}
	c.browser, c.fetchers = d.browser.open(), int(min(d.fetchers, 1<<20))
	defer c.browser.Close()
	endpoints.Connected(c.bus, c.store)
	d.log.Info("ready", zap.String("broker", cmp.Or(hostOf(d.backend.broker.url), "embedded")), zap.String("database", d.backend.databaseName(needsStore)))

	working, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	running, end := context.WithCancelCause(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := c.run(working, names, ""); err != nil {
			end(err)
		}
	}()
	if job != nil {
		job(running, c, endpoints)
	}
	<-running.Done()
	end(nil)

	endpoints.Draining()
	d.log.Info("draining")
	draining, cancel := context.WithTimeout(working, d.drainTime)
	defer cancel()
	if c.bus.Drain(draining) != nil {
		d.log.Warn(fmt.Sprintf("handing back the work that was not done within %s", d.drainTime))
	}
	stop()
	<-done
	d.log.Info("stopped")
	return unlessStopped(ctx, context.Cause(running))
}

// unlessStopped drops the error of a daemon that was told to stop, which is how one ends.
func unlessStopped(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}

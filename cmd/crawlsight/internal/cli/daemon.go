package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/crawlsight/crawlsight/cmd/crawlsight/internal/health"
	"github.com/crawlsight/crawlsight/internal/base/retry"
	"github.com/crawlsight/crawlsight/internal/model/runconfig"
	"github.com/crawlsight/crawlsight/internal/version"
	"github.com/crawlsight/crawlsight/services/renderer"
)

// daemon holds the flags and manages the lifecycle of a command that runs until it is signalled to stop.
type daemon struct {
	*app
	backend      *backend
	browser      browserFlags
	listen       string
	drainTime    time.Duration
	fetchWorkers uint
	// middleware authenticates requests. It is nil for a command that serves only the health endpoints.
	middleware func(http.Handler) http.Handler
}

// newDaemon registers a daemon's flags. For the help, otherRoutes lists what it serves besides the health endpoints.
func (a *app) newDaemon(cmd *cobra.Command, defaultAddress, otherRoutes string) *daemon {
	cmd.Annotations = map[string]string{isDaemon: "yes"}
	d := &daemon{app: a, backend: a.newBackend(cmd).withBrokerFlags(cmd), browser: newBrowserFlags()}
	d.backend.retryTimeout = retry.Forever
	d.browser.register(cmd, true)
	flags := cmd.Flags()
	flags.StringVar(&d.listen, "listen", defaultAddress,
		"`address` of "+otherRoutes+"/healthz, /readyz, /metrics and /queues; port 0 picks a free port and logs it")
	flags.DurationVar(&d.drainTime, "drain-time", 25*time.Second,
		"time to finish the work in progress after SIGTERM, before returning it to the queue")
	flags.UintVar(&d.fetchWorkers, "workers", 0,
		"number of pages that this replica fetches at once from one host; 0 uses the run's --concurrency")
	return d
}

// A daemonJob runs beside the services. It must return as soon as its context is done.
type daemonJob func(context.Context, serviceDeps, *health.Endpoints)

// run runs the named services and the job, which may be nil. When ctx is done, it drains the services.
func (d *daemon) run(ctx context.Context, names []string, needsStore bool, job daemonJob) error {
	if err := errors.Join(d.backend.validate(), d.browser.validate()); err != nil {
		return badInput{err}
	}
	endpoints, err := health.Listen(ctx, d.listen, names, d.middleware)
	if err != nil {
		return badInputf("--listen: %w", err)
	}
	defer endpoints.Close()
	d.log.Info("starting",
		zap.Strings("services", names),
		zap.String("listen", endpoints.Address),
		zap.String("version", version.Number))
	needsBrowser := slices.Contains(names, rendererService)
	if _, err := renderer.FindBrowser(d.browser.program); err != nil && needsBrowser {
		d.log.Error("no page will be rendered", zap.Error(err), zap.String("fix", runconfig.BrowserHint))
	}

	if needsStore && d.backend.broker.url != "" && d.backend.clickhouse == "" {
		d.log.Warn("with --nats but no --clickhouse, results go to this machine's data folder, " +
			"which every other scorer must then share")
	}

	defer d.backend.close()
	deps, err := d.backend.awaitServiceDeps(ctx, needsStore)
	if err != nil {
		return unlessStopped(ctx, err)
	}
	deps.fetchWorkers = int(min(d.fetchWorkers, 1<<20))
	if needsBrowser {
		deps.browser = d.browser.open()
		defer deps.browser.Close()
	}
	endpoints.Connected(deps.bus, deps.store)
	d.log.Info("ready",
		zap.String("broker", cmp.Or(hostOf(d.backend.broker.url), "embedded")),
		zap.String("database", d.backend.databaseName(needsStore)))

	// The services outlive ctx, so that they can finish their work while draining.
	working, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	running, end := context.WithCancelCause(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := deps.run(working, names, ""); err != nil {
			end(err)
		}
	}()
	if job != nil {
		job(running, deps, endpoints)
	}
	<-running.Done()
	end(nil)

	endpoints.Draining()
	d.log.Info("draining")
	draining, cancel := context.WithTimeout(working, d.drainTime)
	defer cancel()
	if deps.bus.Drain(draining) != nil {
		d.log.Warn(fmt.Sprintf("returning to the queue the work that was not done within %s", d.drainTime))
	}
	stop()
	<-done
	d.log.Info("stopped")
	return unlessStopped(ctx, context.Cause(running))
}

// unlessStopped returns nil if ctx is done, because a signal is the normal way for a daemon to end.
func unlessStopped(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}

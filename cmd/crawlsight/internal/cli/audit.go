package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/app/runclient"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/bus"
	"github.com/crawlsight/crawlsight/internal/gather/ratelimit"
	"github.com/crawlsight/crawlsight/internal/model/runconfig"
)

func (a *app) auditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit URL",
		Short: "Crawl a whole site and report what is wrong",
		Long: `Crawl a site from its links and sitemaps, store the findings, and print a report.

The crawl stays on the host that URL leads to, honours robots.txt, and slows down when the site
is overloaded. A sample of the pages is rendered in Chromium. After the crawl, a sample is also
requested with other crawlers' user agents.

Ctrl-C stops the audit, and --resume continues it.`,
		Example: `  crawlsight audit example.com
  crawlsight audit example.com --max-pages 0 --rate 25 --exclude /archive/
  crawlsight audit example.com --render all --ua GPTBot,PerplexityBot
  crawlsight audit example.com --urls top-pages.csv --format json --out report.json
  crawlsight audit example.com --fail-on 4 --baseline previous --format sarif --out crawlsight.sarif
  crawlsight audit staging.example.com --environment staging --ignore-robots -H 'Cookie: preview=1'
  crawlsight audit example.com --nats nats://nats:4222 --clickhouse "$DSN" --deadline 4h --detach`,
		Args:              arguments(0, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	auditor := a.newAuditor(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 && auditor.listFile == "" {
			return badInput{arguments(1, 1)(cmd, args)}
		}
		return auditor.run(cmd, args)
	}
	return cmd
}

// auditor holds the audit command's flags and runs the audit.
type auditor struct {
	*app
	flags    *settingsFlags
	backend  *backend
	printer  *reportPrinter
	listFile string
	// listSitemaps holds the sitemaps and feeds that --urls leads to, and that have yet to be fetched.
	listSitemaps              []weburl.URL
	publicParams              []string
	browser                   browserFlags
	resume, noWorkers, detach bool

	client  runclient.Client
	limiter *ratelimit.Limiter
}

func (a *app) newAuditor(cmd *cobra.Command) *auditor {
	au := &auditor{
		app:     a,
		flags:   newSettingsFlags(cmd).withPageFlags(cmd).withSiteFlags(cmd).withSourceFlag(cmd),
		backend: a.newBackend(cmd).withBrokerFlags(cmd).withPatienceFlag(cmd, interactiveRetryTimeout),
		printer: a.newReportPrinter(cmd),
		browser: newBrowserFlags(),
	}
	au.browser.register(cmd, true)
	flags := cmd.Flags()
	flags.BoolVar(&au.noWorkers, "no-workers", false,
		"only submit the run and show its progress; separate service processes do the work")
	flags.BoolVar(&au.detach, "detach", false, "like --no-workers, but print the run's id and exit at once")
	flags.StringVar(&au.listFile, "urls", "",
		"audit only the URLs in this `file`: one per line, a CSV export, a sitemap or a feed; "+
			"- is standard input, and a sitemap or a feed may be a URL")
	flags.StringSliceVar(&au.publicParams, "public-param", nil,
		"`name` of a parameter in --urls that looks like a credential, but may be stored and shown; repeatable")
	flags.BoolVar(&au.resume, "resume", false, "continue the site's unfinished run, with the settings it started with")
	return au
}

func (au *auditor) run(cmd *cobra.Command, args []string) error {
	ctx := cmd.Context()
	target, list, err := au.input(args)
	if err != nil {
		return err
	}
	settings, err := au.flags.build(au.app, cmd, target)
	if err != nil {
		return err
	}
	if list, err = au.completeList(ctx, settings, &target, list); err != nil {
		return err
	}
	settings.ListOnly, settings.Baseline = list != nil, au.printer.gate.baseline
	err = cmp.Or(au.backend.validate(), au.browser.validate(), au.printer.check(), au.printer.gate.validate(),
		au.printer.gate.checkSegment(settings))
	if err != nil {
		return err
	}
	if au.detach && au.printer.gate.isSet() {
		return badInputf("--detach does not wait for a result, so it cannot take " +
			"--fail-on, --min-score or --max-unread; pass them to `crawlsight report RUN`")
	}

	defer au.backend.close()
	if au.client.Bus, err = au.backend.openBus(ctx); err != nil {
		return err
	}
	au.limiter = au.client.Bus.Limiter()
	au.client.RetryTimeout = au.backend.retryTimeout
	au.client.Log = au.log
	run, err := au.resumeUnfinished(ctx, target)
	if run == nil && err == nil {
		run, err = au.submit(ctx, runclient.Request{Settings: settings, List: list}, target)
	}
	if err != nil {
		return err
	}
	if au.detach {
		if au.backend.broker.url == "" {
			au.status.Note("Without --nats, the run waits in the data folder for `crawlsight service all` or --resume.")
		}
		return au.printer.printID(report.NewRun(run.ID, run.StartedAt, run.Settings, report.Crawling))
	}
	if err := au.work(ctx, run); err != nil {
		return au.leaveUnfinished(ctx, run, err)
	}
	r, err := au.client.Report(ctx, run.ID)
	if err != nil {
		return err
	} else if r.Run.State == report.Crawling {
		return fmt.Errorf("run %s is no longer on the broker, and this database has no report of it: "+
			"the scorers use another database, or the broker has lost the run", run.ID)
	}
	return au.printer.print(ctx, au.client.Store, r)
}

// work shows the run's progress until the run ends. Unless --no-workers is set, it also runs the services.
func (au *auditor) work(ctx context.Context, run *bus.Run) error {
	au.browser.warnIfMissing(au.app, !au.noWorkers && runconfig.IsOn(run.Settings.Render))
	deps := serviceDeps{
		bus:          au.client.Bus,
		limiter:      au.limiter,
		store:        au.client.Store,
		browser:      au.browser.open(),
		retryTimeout: au.backend.retryTimeout,
	}
	defer deps.browser.Close()
	return deps.runWhile(ctx, localServices(au.noWorkers), run, func(ctx context.Context) error {
		return au.client.Follow(ctx, run, func(p runclient.Progress) error {
			au.status.Status("%s", progressLine(p))
			return au.backend.checkSpace()
		})
	})
}

// leaveUnfinished records that the run has stopped, and returns an error that says how to resume it.
func (au *auditor) leaveUnfinished(ctx context.Context, run *bus.Run, cause error) error {
	if ctx.Err() != nil {
		cause = errors.New("interrupted")
	}
	if au.noWorkers {
		return fmt.Errorf("%w; run %s continues in the services: --resume shows its progress again, "+
			"and `crawlsight cancel %[2]s` with the same --nats stops it", cause, run.ID)
	}
	au.client.RecordInterruption(ctx, run)
	return fmt.Errorf("%w; to continue run %s, repeat the command with --resume", cause, run.ID)
}

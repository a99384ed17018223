package cli

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"

	"github.com/crawlsight/crawlsight/internal/analysis/watch"
	"github.com/crawlsight/crawlsight/internal/app/alert"
	"github.com/crawlsight/crawlsight/internal/app/sweep"
	"github.com/crawlsight/crawlsight/internal/base/retry"
	"github.com/crawlsight/crawlsight/internal/base/safejson"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/bus"
	"github.com/crawlsight/crawlsight/internal/gather/crawl"
	"github.com/crawlsight/crawlsight/internal/gather/ratelimit"
	"github.com/crawlsight/crawlsight/internal/model/runconfig"
	"github.com/crawlsight/crawlsight/internal/output/terminal"
)

func (a *app) watchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "watch URL",
		Short: "Check a site's new articles as they appear, and alert on problems",
		Long: `Poll the site's news sitemaps, feeds, home page and robots.txt until Ctrl-C, and print a line for
each new article. A confirmed problem raises one alert, however many articles have it, and its
fix raises another.

Articles that were published before the first watch are not checked. After a break, the watch
catches up. To keep a site watched, give it "watch: 1m" in a sites file, and use serve.`,
		Example: `  crawlsight watch example.com
  crawlsight watch example.com --every 30s --slack "$SLACK_WEBHOOK_URL"
  crawlsight watch example.com --feed /news-sitemap.xml --format json`,
		Args:              arguments(1, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	watching := newWatchFlags(cmd.Flags(), "every", time.Minute)
	flags := newSettingsFlags(cmd).withPageFlags(cmd).withFilterFlags(cmd)
	alerts := newAlertFlags(cmd.Flags())
	_ = cmd.Flags().MarkHidden("score-drop") // the flag exists
	backend := a.newBackend(cmd).withBrokerFlags(cmd)
	backend.retryTimeout = retry.Forever
	out := a.newStdoutOutput(cmd, "text", "json")
	browser := newBrowserFlags()
	browser.register(cmd, false)

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var site sweep.Site
		if site.Target, err = parseTarget(args[0]); err != nil {
			return err
		}
		if site.Settings, err = flags.build(a, cmd, site.Target); err != nil {
			return err
		}
		site.Name = site.Target.SiteName()
		site.Alerts, err = alerts.build("")
		if err := cmp.Or(err, watching.apply(&site), backend.validate(), browser.validate()); err != nil {
			return badInput{err}
		} else if site.Watch == 0 {
			return badInputf("--every must be from 1s to 1h")
		}

		// A mistyped URL must not pass for an outage.
		ctx := cmd.Context()
		a.status.Status("Contacting %s", site.Target.Host)
		preflight := crawl.NewPreflight(proto.CloneOf(site.Settings), ratelimit.New(&ratelimit.Local{}))
		if _, err := preflight.ResolveScheme(ctx, site.Target); err != nil {
			return unlessStopped(ctx, err)
		}
		defer backend.close()
		deps, err := backend.awaitServiceDeps(ctx, true)
		if err != nil {
			return unlessStopped(ctx, err)
		}
		browser.warnIfMissing(a, runconfig.IsOn(site.Settings.Render))
		deps.browser = browser.open()
		defer deps.browser.Close()

		watchCtx, stop := context.WithCancelCause(ctx)
		defer stop(nil)
		printer := &watchPrinter{output: out, site: site, fail: stop}
		defer time.AfterFunc(2*bus.LeaseTime, printer.noteIfWaiting).Stop()
		a.watchAndDeliver(watchCtx, deps, []sweep.Site{site}, printer)
		return unlessStopped(ctx, context.Cause(watchCtx))
	}
	return cmd
}

// A watchPrinter prints a line for each article and each alert.
type watchPrinter struct {
	*output
	site       sweep.Site
	fail       func(error)
	hasStarted atomic.Bool
}

func (p *watchPrinter) noteIfWaiting() {
	if !p.hasStarted.Load() {
		p.app.status.Note("The watch has not begun yet. Another process may be watching %s; if so, this one takes over "+
			"when that stops.", p.site.Name)
	}
}

func (p *watchPrinter) Started(feeds []string) {
	p.hasStarted.Store(true)
	p.app.status.Note("Watching %s every %s, until Ctrl-C. It polls %s.",
		p.site.Name, text.Span(p.site.Watch), text.List(append([]string{"robots.txt", "the home page"}, feeds...)))
	if len(feeds) == 0 {
		p.app.status.Note("No news sitemap or feed was found, so only the home page's articles are seen; " +
			"name one with --feed.")
	}
}

func (p *watchPrinter) Checked(page *watch.Page) {
	p.print("page", page, func(s *terminal.Screen) { s.WatchedPage(page) })
}

func (p *watchPrinter) Raised(a *alert.Alert) {
	p.print("alert", a, func(s *terminal.Screen) { s.Alert(a) })
}

func (p *watchPrinter) print(name string, value any, asText func(*terminal.Screen)) {
	var err error
	if p.format.value == "json" {
		err = safejson.WriteLine(p.app.stdout, map[string]any{name: value})
	} else {
		err = p.show(value, asText)
	}
	if err != nil {
		p.fail(err)
	}
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/crawlsight/crawlsight/cmd/crawlsight/internal/isagentic"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/output/terminal"
)

func (a *app) agenticCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "agentic URL",
		Short: "Compare is-agentic.com's report on a public site with your latest run",
		Long: `Fetch the agent-readiness report that is-agentic.com already has on a site. The checks that the
site did not pass are mapped to Crawlsight's agent-readiness rules (the GEO codes), and shown
beside the results of the site's latest run.

This sends the site's name to is-agentic.com. No other command contacts that service, and this
command never starts a scan.

If there is no current report, the exit status is 3. If the host is not public, it is 2.`,
		Example: `  crawlsight agentic example.com
  crawlsight agentic example.com --after 2026-12-01T09:30:00Z --format json
  crawlsight agentic example.com --start`,
		Args:              arguments(1, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	backend := a.newBackend(cmd)
	out := a.newOutput(cmd, "text", "json")
	flags := cmd.Flags()
	after := flags.String("after", "",
		"ignore a report from before this `time`, such as your last release: a date, or an RFC 3339 time")
	start := flags.Bool("start", false, "only print the URL where you can request a new scan")
	address := flags.String("agentic-url", isagentic.DefaultService, "`URL` of the is-agentic.com service")
	timeout := flags.Duration("timeout", 30*time.Second, "time limit for the request")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		target, err := parseTarget(args[0])
		if err != nil {
			return err
		}
		service := isagentic.Service{Timeout: *timeout}
		if service.URL, err = weburl.Parse(*address); err != nil {
			return badInputf("--agentic-url: %w", err)
		}
		since, err := parseAfter(*after)
		if err != nil {
			return err
		}
		scanPage := service.ScanPage(target.URL)
		if *start && !target.IsLocal() {
			return out.show(map[string]string{"site": target.Origin(), "scan_page": scanPage}, func(s *terminal.Screen) {
				s.Paragraph("The service has no documented API to start a scan. Request one at " + scanPage +
					". The service will then fetch the site and publish the result.")
			})
		}
		ours, err := latestRun(cmd.Context(), backend, target.Host)
		if err != nil {
			return err
		}
		theirs, err := service.Read(cmd.Context(), target.URL, since)
		if err != nil {
			return err
		}
		comparison := isagentic.Compare(theirs, ours)
		comparison.Site = target.Origin()
		comparison.ScanPage = scanPage
		if err := out.show(comparison, func(s *terminal.Screen) { s.AgenticComparison(comparison) }); err != nil {
			return err
		}
		return agenticError(comparison)
	}
	return cmd
}

// agenticError returns nil if the service has a current report, and otherwise says why it has none.
func agenticError(c report.AgenticComparison) error {
	switch c.State {
	case report.AgenticCurrent:
		return nil
	case report.AgenticNotPublic:
		return badInputf("%s; `crawlsight audit` works on any host", c.Reason)
	case report.AgenticNoReport, report.AgenticStale:
		return fmt.Errorf("%s; request a scan at %s", c.Reason, c.ScanPage)
	}
	return errors.New(c.Reason)
}

// parseAfter parses the value of --after. It returns the zero time for "".
func parseAfter(value string) (time.Time, error) {
	if value == "" {
		return time.Time{}, nil
	}
	layouts := []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", time.DateTime, time.DateOnly}
	for _, layout := range layouts {
		if parsed, err := time.Parse(layout, value); err == nil {
			return parsed, nil
		}
	}
	const hint = "use a date such as 2026-12-01, or a time such as 2026-12-01T09:30:00Z"
	return time.Time{}, badInputf("--after cannot be %q: %s", value, hint)
}

// latestRun returns nil if the host has no scored run.
func latestRun(ctx context.Context, backend *backend, host string) (*report.Report, error) {
	if backend.isEmpty() {
		return nil, nil
	}
	defer backend.close()
	db, err := backend.openStore(ctx, reader)
	if err != nil {
		return nil, err
	}
	return latestReport(ctx, db, host)
}

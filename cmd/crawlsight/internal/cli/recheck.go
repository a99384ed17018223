package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/app/triage"
	"github.com/crawlsight/crawlsight/internal/output/terminal"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

func (a *app) recheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "recheck CAUSE",
		Short: "Fetch an issue's pages again, and say which are fixed",
		Long: `Fetch an issue's pages again now, say which are fixed, and bring the site's status up to date.
Of more than 100 pages a random sample is taken, or of more than 20 if they must be rendered or probed.

` + aboutCause + `
The settings are those of the site's entry in the --config file, or else of its last run. Headers and
keys are never stored, so give them again.`,
		Example: `  crawlsight recheck 5d0f8a21
  crawlsight recheck M2.index.noindex --site example.com --format json`,
		Args:              arguments(1, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	au := &auditor{
		app:     a,
		flags:   newSettingsFlags(cmd),
		backend: a.newBackend(cmd).withBrokerFlags(cmd).withPatienceFlag(cmd, interactiveRetryTimeout),
		browser: newBrowserFlags(),
	}
	au.browser.register(cmd, true)
	cmd.Flags().Float64Var(&au.flags.settings.Rate, "rate", au.flags.settings.Rate,
		"requests per second to one host, if not as in the site's last run; 0 means no limit")
	cmd.Flags().BoolVar(&au.noWorkers, "no-workers", false, "leave the work to separate service processes")
	out := a.newOutput(cmd, "text", "json")
	all := cmd.Flags().Bool("all", false, "print every page")
	var issue triage.Issue
	addSiteFlag(cmd, &issue.Site)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := cmp.Or(au.backend.validate(), au.browser.validate(), out.check()); err != nil {
			return err
		}
		defer au.backend.close()
		issue.Issue = args[0]
		result, err := au.recheck(cmd, issue)
		if err != nil {
			return asBadInput(err)
		}
		return out.show(result, func(s *terminal.Screen) { s.Recheck(result, *all) })
	}
	return cmd
}

func (au *auditor) recheck(cmd *cobra.Command, issue triage.Issue) (*query.Recheck, error) {
	ctx := cmd.Context()
	db, err := au.backend.openExistingStore(ctx)
	if err != nil {
		return nil, err
	}
	plan, err := triage.PlanRecheck(ctx, db, issue)
	if err != nil {
		return nil, err
	}
	settings, err := au.settingsFor(cmd, plan)
	if err != nil {
		return nil, err
	}
	broker, err := au.backend.openBus(ctx)
	if err != nil {
		return nil, err
	}
	deps := au.backend.completeDeps(serviceDeps{bus: broker, store: db})
	au.client, au.limiter = au.app.client(deps), deps.limiter
	au.status.Status("Contacting %s", plan.Target.Host)
	run, err := plan.Submit(ctx, au.client, au.limiter, settings)
	if err != nil {
		return nil, err
	}
	if err := au.work(ctx, run); err != nil {
		_, _ = au.client.Cancel(context.WithoutCancel(ctx), run.ID) // a recheck is not worth resuming
		return nil, err
	}
	return query.Reader{Store: db}.Recheck(ctx, query.OfRun{Run: run.ID})
}

func (au *auditor) settingsFor(cmd *cobra.Command, plan *triage.Plan) (*pb.Settings, error) {
	sites, err := au.sites(cmd, "")
	if err != nil {
		return nil, err
	}
	if settings := plan.UseEntry(sites); settings != nil {
		return settings, nil
	}
	return au.flags.build(au.app, cmd, plan.Target)
}

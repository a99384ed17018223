package cli

import (
	"context"
	"os/user"

	"github.com/spf13/cobra"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/app/triage"
	"github.com/crawlsight/crawlsight/internal/output/terminal"
	"github.com/crawlsight/crawlsight/internal/store"
)

func (a *app) acceptCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "accept [CAUSE]",
		Short: "Accept an issue as intended, or list what has been accepted",
		Long: `Accept an issue, or a part of it. It then counts as intended, as with an expect entry: at once in the
site's status, and from the next run on in reports, gates and alerts. It comes back after --until, in
any other section, and once it has grown by over a quarter. A part has no such limit.

` + aboutCause + `
With no argument, the site's acceptances are listed.`,
		Example: `  crawlsight accept 5d0f8a21 --reason "Sponsored pages stay out of search"
  crawlsight accept M2.index.noindex --url /archive/ --until 2027-03-31 --reason "Until the move"
  crawlsight accept --withdraw k3xq7m2a`,
		Args:              arguments(0, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	backend := a.newBackend(cmd)
	out := a.newOutput(cmd, "text", "json")
	var request triage.Acceptance
	flags := cmd.Flags()
	addSiteFlag(cmd, &request.Site)
	flags.StringVar(&request.Reason, "reason", "", "why the issue is intended; reports quote this `text`")
	flags.StringVar(&request.Until, "until", "", "last `date` on which it holds, such as 2027-03-31")
	flags.StringVar(&request.URL, "url", "", "accept it only on the URLs that match this `pattern`")
	flags.StringVar(&request.Segment, "segment", "", "accept it only on the pages of this `segment`")
	flags.StringVar(&request.By, "by", "", "`name` of who accepts it (default: your user name)")
	withdraw := flags.String("withdraw", "", "end the acceptance with this `id`")
	commandLineOnly(cmd, "reason", "until", "url", "segment", "withdraw")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		request.Issue.Issue = firstArgument(args)
		hasCause, hasReason := len(args) > 0, request.Reason != ""
		if hasCause != hasReason || hasCause && *withdraw != "" {
			return badInputf("give a CAUSE with its --reason, or --withdraw, or neither")
		}
		if err := out.check(); err != nil {
			return err
		}
		if local, err := user.Current(); err == nil && request.By == "" {
			request.By = local.Username
		}
		defer backend.close()
		db, err := backend.openExistingStore(cmd.Context())
		if err != nil {
			return err
		}
		shown, err := a.changeAcceptances(cmd.Context(), db, request, *withdraw)
		if err != nil {
			return asBadInput(err)
		}
		return out.show(shown, func(s *terminal.Screen) { s.Acceptances(shown) })
	}
	return cmd
}

// changeAcceptances returns the new acceptance, or else all that the site has.
func (a *app) changeAcceptances(
	ctx context.Context, db *store.Store, request triage.Acceptance, withdraw string,
) ([]report.Acceptance, error) {
	if request.Issue.Issue != "" {
		accepted, err := triage.Accept(ctx, db, request)
		if err != nil {
			return nil, err
		}
		return []report.Acceptance{*accepted}, nil
	}
	if withdraw != "" {
		withdrawn, err := triage.Withdraw(ctx, db, request.Site, withdraw, request.By)
		if err != nil {
			return nil, err
		}
		a.status.Note("No longer accepted: %s.", withdrawn.Title)
	}
	status, err := query.Reader{Store: db}.Status(ctx, query.StatusQuery{Name: request.Site})
	if err != nil {
		return nil, err
	}
	return append([]report.Acceptance{}, status.Acceptances...), nil
}

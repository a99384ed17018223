package cli

import (
	"github.com/spf13/cobra"

	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/app/triage"
	"github.com/crawlsight/crawlsight/internal/output/export"
)

func (a *app) ticketCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ticket CAUSE",
		Short: "Print an issue as a ticket, in Markdown",
		Long: `Print an issue with its evidence, its fix, some of its pages, and the commands that show when it is done.

` + aboutCause,
		Example:           `  crawlsight ticket 5d0f8a21 | gh issue create --title "Remove the noindex" --body-file -`,
		Args:              arguments(1, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	backend := a.newBackend(cmd)
	out := a.newOutput(cmd, "markdown")
	var issue triage.Issue
	addSiteFlag(cmd, &issue.Site)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		defer backend.close()
		db, err := backend.openExistingStore(cmd.Context())
		if err != nil {
			return err
		}
		issue.Issue = args[0]
		found, err := issue.Pages(cmd.Context(), query.Reader{Store: db}, "")
		if err != nil {
			return asBadInput(err)
		}
		return out.showDocument(export.Ticket(found))
	}
	return cmd
}

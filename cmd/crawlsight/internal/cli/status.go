package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/output/terminal"
)

func (a *app) statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [SITE]",
		Short: "Show a whole site as it is known now",
		Long: `Show how many of a site's URLs are known and checked, its scores, and its problems. Each problem has
the number of URLs that had it at their last check, and an estimate for the whole site.

SITE is a name from a sites file, or a host. With no argument, the site that was audited last is used.
A staging site or a run with credentials has a status of its own, which the id of one of its runs selects.`,
		Example: `  crawlsight status
  crawlsight status example.com --format json`,
		Args:              arguments(0, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	backend := a.newBackend(cmd)
	out := a.newOutput(cmd, "text", "json")
	all := cmd.Flags().Bool("all", false, "print every problem")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		defer backend.close()
		db, err := backend.openExistingStore(cmd.Context())
		if err != nil {
			return err
		}
		status, err := query.Reader{Store: db}.Status(cmd.Context(), query.StatusQuery{Name: firstArgument(args)})
		switch isUnknown := errors.As(err, new(query.NotFound)); {
		case isUnknown && len(args) == 0:
			return badInputf(noRunsMessage)
		case isUnknown:
			return badInputf("%w; `crawlsight runs` lists the runs", err)
		case err != nil:
			return err
		}
		return out.show(status, func(s *terminal.Screen) { s.SiteStatus(status, *all) })
	}
	return cmd
}

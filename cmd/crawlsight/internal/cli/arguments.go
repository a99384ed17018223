package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/crawlsight/crawlsight/internal/base/weburl"
)

// arguments checks the number of arguments. Its errors show the command's usage.
func arguments(minArgs, maxArgs int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < minArgs:
			return fmt.Errorf("an argument is missing; usage: %s", cmd.UseLine())
		case len(args) > maxArgs:
			return fmt.Errorf("there are too many arguments; usage: %s", cmd.UseLine())
		}
		return nil
	}
}

// firstArgument returns "" if there are no arguments.
func firstArgument(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

// parseTarget parses a URL that the user typed, and redacts any credentials in it.
func parseTarget(argument string) (weburl.Typed, error) {
	target, err := weburl.ParseTyped(argument)
	if err != nil {
		return target, badInput{err}
	}
	if target.TooLong() {
		return target, badInputf("the URL is longer than %d characters", weburl.MaxBytes)
	}
	if target.HasPlaceholder() {
		const format = "the URL has %s in place of a credential; put the real value back"
		return target, badInputf(format, weburl.Redacted)
	}
	return target.Redacted(), nil
}

const aboutCause = "CAUSE is as `status` prints it, or the id of a rule that has only one cause on the site."

func addSiteFlag(cmd *cobra.Command, site *string) {
	cmd.Flags().StringVar(site, "site", "", "`name` or host of the site (default: the site that was audited last)")
	commandLineOnly(cmd, "site")
}

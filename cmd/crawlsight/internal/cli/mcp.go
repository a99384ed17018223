package cli

import (
	"cmp"
	"context"
	"io"
	"sync"

	"github.com/spf13/cobra"

	"github.com/crawlsight/crawlsight/services/console"
)

type nopWriteCloser struct{ io.Writer }

func (nopWriteCloser) Close() error { return nil }

func (a *app) mcpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp [FILE]",
		Short: "Serve the results to an AI assistant, over the Model Context Protocol",
		Long: `Serve one Model Context Protocol (MCP) client on standard input and output. Its tools list sites,
problems and changes, inspect a URL, explain a rule, run read-only SQL, and check pages again.
` + "`serve`" + ` offers the same tools at /mcp.

FILE is the --config file. A client cannot have a private address fetched unless that file lists it,
as a site or under allow_private.`,
		Example: `  crawlsight mcp
  crawlsight mcp sites.yaml --read-only`,
		Args:        arguments(0, 1),
		Annotations: map[string]string{takesConfig: "true"},
	}
	backend := a.newBackend(cmd).withBrokerFlags(cmd)
	browser := newBrowserFlags()
	browser.register(cmd, true)
	readOnly := cmd.Flags().Bool("read-only", false, "offer no tool that fetches")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		sites, err := a.sites(cmd, "")
		if err = cmp.Or(err, backend.validate(), browser.validate()); err != nil {
			return err
		}
		defer backend.close()
		deps, err := backend.openServiceDeps(cmd.Context())
		if err != nil {
			return err
		}
		deps.browser = browser.open()
		defer deps.browser.Close()
		var working sync.WaitGroup
		defer working.Wait()
		ctx, cancel := context.WithCancel(cmd.Context())
		defer cancel()
		consoleDeps := a.consoleDeps(ctx, deps, backend)
		consoleDeps.Sites, consoleDeps.Started = sites, a.workInBackground(ctx, deps, serviceNames, &working)
		err = console.ServeMCP(ctx, consoleDeps, !*readOnly, io.NopCloser(a.stdin), nopWriteCloser{a.stdout})
		return unlessStopped(ctx, err)
	}
	return cmd
}

package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/crawlsight/crawlsight/internal/config"
	"github.com/crawlsight/crawlsight/internal/display"
	"github.com/crawlsight/crawlsight/internal/version"
)

// app is what every command has.
type app struct {
	stdin  io.Reader
	stdout io.Writer
	status *display.StatusLine

	config *config.File
	log    *zap.Logger
	// started means that the command line was understood.
	started bool
}

func (a *app) rootCommand() *cobra.Command {
	var configPath string
	logLevel := choice{value: "warn", options: []string{"debug", "info", "warn", "error"}}
	root := &cobra.Command{
		Use:   "crawlsight",
		Short: "Audit what search engines and AI crawlers may fetch, index and quote on a whole site",
		Long: `Crawlsight crawls a site and says, for every URL and every search or AI crawler,
whether it may fetch, index and quote the page.

Every flag can also be set by a variable (--max-pages is CRAWLSIGHT_MAX_PAGES) or by a key
in the --config file (max_pages). Flags beat variables, which beat the file.

Exit status: 0 done, whatever was found; 2 bad usage or input; 3 could not finish.`,
		Example: `  crawlsight demo
  crawlsight audit example.com
  crawlsight check https://example.com/news/story`,
		Version:      version.Number,
		SilenceUsage: true, SilenceErrors: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := a.configure(cmd, cmp.Or(configPath, os.Getenv(config.Variable("config")))); err != nil {
				return err
			}
			a.log, a.started = newLogger(a.status, logLevel.value), true
			return nil
		},
	}
	root.PersistentFlags().StringVar(&configPath, "config", "", "YAML `file` of settings and expect entries")
	logLevel.register(root, root.PersistentFlags(), "log-level", "least `level` to log")
	root.SetFlagErrorFunc(describeFlagError)
	root.SetOut(a.stdout)

	cobra.EnableCommandSorting = false
	addGroup := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	addGroup("Audit", a.auditCommand(), a.checkCommand(), a.robotsCommand(), a.demoCommand())
	addGroup("Results", a.reportCommand(), a.runsCommand(), a.queryCommand())
	addGroup("Reference", a.rulesCommand(), a.explainCommand(), a.botsCommand(), a.versionCommand())
	return root
}

func (a *app) configure(cmd *cobra.Command, path string) (err error) {
	a.config = &config.File{}
	if path != "" {
		isFlag := func(name string) bool {
			return name == "log-level" || slices.ContainsFunc(cmd.Root().Commands(), func(c *cobra.Command) bool { return c.LocalFlags().Lookup(name) != nil })
		}
		if a.config, err = config.Load(path, a.stdin, isFlag); err != nil {
			return err
		}
	}
	return a.config.Apply(cmd.Flags(), os.Getenv)
}

func describeFlagError(cmd *cobra.Command, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return fmt.Errorf("--%s cannot be %q: %w", invalid.GetFlag().Name, invalid.GetValue(), config.Plain(invalid.Unwrap()))
	}
	return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
}

func newLogger(out io.Writer, level string) *zap.Logger {
	least, _ := zapcore.ParseLevel(level) // the flag takes only valid ones
	encoding := zap.NewDevelopmentEncoderConfig()
	encoding.EncodeTime, encoding.ConsoleSeparator = zapcore.TimeEncoderOfLayout("15:04:05.000"), " "
	return zap.New(zapcore.NewCore(zapcore.NewConsoleEncoder(encoding), zapcore.AddSync(out), least))
}

// arguments accepts from least to most arguments, and otherwise shows how the command is called.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return fmt.Errorf("an argument is missing; usage: %s", cmd.UseLine())
		case len(args) > most:
			return fmt.Errorf("there are too many arguments; usage: %s", cmd.UseLine())
		}
		return nil
	}
}

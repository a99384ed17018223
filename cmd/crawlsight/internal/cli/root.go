package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/crawlsight/crawlsight/cmd/crawlsight/internal/config"
	"github.com/crawlsight/crawlsight/internal/output/terminal"
	"github.com/crawlsight/crawlsight/internal/version"
)

// The annotations of commands.
const (
	// isDaemon makes a command log at the info level and in JSON by default.
	isDaemon = "daemon"
	// takesConfig means that the command's argument is the configuration file.
	takesConfig = "takes-config"
)

// app is the state that all commands share.
type app struct {
	stdin  io.Reader
	stdout io.Writer
	status *terminal.StatusLine

	config *config.File
	log    *zap.Logger
	// logsJSON means that the final error is also printed as a JSON log line.
	logsJSON bool
	// started means that the command line and the config file were parsed, so a later error is not a usage error.
	started    bool
	usesBroker atomic.Bool
}

func (a *app) rootCommand() *cobra.Command {
	var configPath string
	logLevel := choice{value: "warn", options: []string{"debug", "info", "warn", "error"}}
	logFormat := oneOf("text", "json")
	root := &cobra.Command{
		Use:   "crawlsight",
		Short: "Audit what search engines and AI crawlers may fetch, index and quote on a whole site",
		Long: `Crawlsight crawls a site and reports, for every URL, whether each search or AI crawler may fetch,
index and quote the page. Each audit is stored as a run, which you can report on or compare later.

Flags can also be set by an environment variable (--max-pages is CRAWLSIGHT_MAX_PAGES) or by a key
in the --config file (max_pages). Flags override variables, and variables override the file.

Exit status:
  0  finished, whatever was found
  1  a CI gate such as --fail-on or --min-score failed
  2  bad usage or input
  3  could not finish`,
		Example: `  crawlsight demo --serve
  crawlsight audit example.com
  crawlsight check https://example.com/news/story`,
		Version:       version.Number,
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Annotations[takesConfig] != "" && len(args) > 0 {
				if configPath != "" {
					return errors.New("FILE is the --config file, so give only one of them")
				}
				configPath = args[0]
			}
			if err := a.configure(cmd, cmp.Or(configPath, os.Getenv(config.Variable("config")))); err != nil {
				return err
			}
			if cmd.Annotations[isDaemon] != "" {
				logLevel.setDefault("info")
				logFormat.setDefault("json")
			}
			a.started = true
			a.logsJSON = logFormat.value == "json"
			a.log = newLogger(a.status, logLevel.value, a.logsJSON)
			return nil
		},
	}
	root.PersistentFlags().StringVar(&configPath, "config", "", "YAML `file` of settings, sites and expected findings")
	logLevel.register(root, root.PersistentFlags(), "log-level", "minimum `level` to log (info for serve and service)")
	logFormat.register(root, root.PersistentFlags(), "log-format", "`format` of log lines (json for serve and service)")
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
	addGroup("Compare with other data", a.logsCommand(), a.gscCommand(), a.agenticCommand())
	addGroup("Fix", a.fixCommand(), a.allowlistCommand(), a.ticketCommand(), a.recheckCommand(), a.acceptCommand())
	addGroup("Operate",
		a.sweepCommand(), a.watchCommand(), a.serveCommand(), a.serviceCommand(), a.cancelCommand(),
		a.keyCommand(), a.dbCommand(), a.migrateCommand())
	addGroup("Results",
		a.statusCommand(), a.reportCommand(), a.diffCommand(), a.runsCommand(), a.queryCommand(), a.mcpCommand())
	addGroup("Reference", a.rulesCommand(), a.explainCommand(), a.botsCommand(), a.versionCommand())
	return root
}

// configure loads the config file, if there is one, and fills in the flags that the command line did not set.
func (a *app) configure(cmd *cobra.Command, path string) (err error) {
	a.config = &config.File{}
	if path != "" {
		if a.config, err = config.Load(path, a.stdin, configKeys(cmd.Root())); err != nil {
			return err
		}
	}
	return a.config.Apply(cmd.Flags(), os.Getenv)
}

// configKeys accepts the flags of every command, because all commands share one config file.
func configKeys(root *cobra.Command) config.Keys {
	siteFlags := newSiteFlags().holder.Flags()
	isSiteKey := func(name string) bool { return siteFlags.Lookup(name) != nil }
	isFileKey := func(name string) bool {
		hasFlag := func(c *cobra.Command) bool { return c.LocalFlags().Lookup(name) != nil }
		isLogFlag := strings.HasPrefix(name, "log-") && hasFlag(root)
		return isSiteKey(name) || isLogFlag || slices.ContainsFunc(root.Commands(), hasFlag)
	}
	return config.Keys{IsFileKey: isFileKey, IsSiteKey: isSiteKey}
}

func describeFlagError(cmd *cobra.Command, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		hint := config.ExplainParseError(invalid.Unwrap())
		return fmt.Errorf("--%s cannot be %q: %w", invalid.GetFlag().Name, invalid.GetValue(), hint)
	}
	return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
}

func newLogger(out io.Writer, level string, asJSON bool) *zap.Logger {
	minLevel, _ := zapcore.ParseLevel(level) // the flag accepts only valid levels
	if asJSON {
		encoding := zap.NewProductionEncoderConfig()
		encoding.TimeKey = "time"
		encoding.EncodeTime = zapcore.RFC3339NanoTimeEncoder
		encoding.EncodeDuration = zapcore.StringDurationEncoder
		return zap.New(zapcore.NewCore(zapcore.NewJSONEncoder(encoding), zapcore.AddSync(out), minLevel))
	}
	encoding := zap.NewDevelopmentEncoderConfig()
	encoding.EncodeTime = zapcore.TimeEncoderOfLayout("15:04:05.000")
	encoding.ConsoleSeparator = " "
	return zap.New(zapcore.NewCore(zapcore.NewConsoleEncoder(encoding), zapcore.AddSync(out), minLevel))
}

// commandLineOnly keeps the environment and the config file from setting the flags.
func commandLineOnly(cmd *cobra.Command, flags ...string) {
	for _, name := range flags {
		_ = cmd.Flags().SetAnnotation(name, config.CommandLineOnly, []string{"true"}) // the flag exists
	}
}

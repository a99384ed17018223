package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/logs/ingest"
	"github.com/crawlsight/crawlsight/internal/model/traffic"
	"github.com/crawlsight/crawlsight/internal/output/terminal"
	"github.com/crawlsight/crawlsight/internal/store"
)

func (a *app) logsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "logs FILE... --site SITE",
		Short: "Load access logs, verify the crawlers in them, and compare with the audit",
		Long: `Load a site's access logs, and compare them with the site's latest run and with every later run.

The formats are those of nginx, Apache, Caddy, Traefik, HAProxy and IIS; of Cloudflare, CloudFront,
Akamai, Fastly and Vercel; of AWS's and Google Cloud's load balancers; and any JSON lines whose fields
you map with --field. Files may be plain, gzip, zstd or Docker's json-file, and "-" is standard input.

Only crawlers' requests are kept, each marked as verified, spoofed or unverifiable. A line that is
loaded twice counts once.`,
		Example: `  crawlsight logs /var/log/nginx/access.log* --site https://example.com
  crawlsight logs access.log --site example.com --trusted-proxy 10.0.0.0/8
  zcat logpush/*.gz | crawlsight logs - --site example.com
  crawlsight logs app.jsonl --site example.com --field time=ts --field agent=request.ua`,
		Args: arguments(1, math.MaxInt),
	}
	backend := a.newBackend(cmd)
	out := a.newOutput(cmd, "text", "json")
	flags := newLogFlags(cmd)
	named := cmd.Flags().String("site", "", "URL, host or `name` of the site that the logs belong to (required)")
	commandLineOnly(cmd, "site") // in a config file, this key is sweep's --site
	allowPrivate := cmd.Flags().StringSlice("allow-private", nil,
		"private `hosts` or CIDR ranges from which a signer's Web Bot Auth keys may be fetched")
	var botsFile string
	addBotsFlag(cmd, &botsFile)
	all := cmd.Flags().Bool("all", false, "print every file, crawler and issue")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if *named == "" {
			return badInputf("--site is missing: name the site that the logs belong to, as in --site https://example.com")
		}
		site, siteErr := parseTarget(*named)
		mayBeName := !strings.Contains(*named, "://")
		if siteErr != nil && !mayBeName {
			return siteErr
		}
		table, tableErr := a.crawlerTable(botsFile)
		options, err := flags.options(site.URL, table, *allowPrivate)
		if err = cmp.Or(err, tableErr, checkFiles(paths), out.check()); err != nil {
			return err
		}
		defer options.Verifier.Keys.Close()
		defer backend.close()
		ctx := cmd.Context()
		db, err := backend.openStore(ctx, writer)
		if err != nil {
			return err
		}
		if mayBeName {
			if options.Site, err = siteOfLogs(ctx, db, *named); err != nil {
				return err
			}
		}
		result, err := ingest.Load(ctx, db, options, paths, a.stdin, func(file int, l traffic.Load) {
			a.status.Status("File %d of %d, %s: %s, %s from crawlers",
				file, len(paths), l.File, text.Count(l.Lines, "line"), text.Number(l.Hits))
		})
		if err != nil {
			return markBadLogs(err)
		}
		a.status.Status("Comparing the logs with the audit")
		r, err := result.Join(ctx, db)
		if err != nil {
			return fmt.Errorf("the logs are stored, but cannot be compared with the audit: %w", err)
		}
		err = out.show(result, func(s *terminal.Screen) { s.LoadedLogs(result.Files, result.Lists, result.Notes, r, *all) })
		return cmp.Or(err, markBadLogs(result.FileErrors()))
	}
	return cmd
}

// mayBeHost is false for a word such as "gazette", which more likely names a site in a sites file.
func mayBeHost(s string) bool { return strings.ContainsAny(s, ".:") || s == "localhost" }

// siteOfLogs returns the home page of the known site that has a name, or else of the host that the name spells.
func siteOfLogs(ctx context.Context, db *store.Store, name string) (weburl.URL, error) {
	status, err := query.Reader{Store: db}.Status(ctx, query.StatusQuery{Name: name})
	if err == nil {
		return weburl.FromString(status.URL).WithPath("/"), nil
	} else if _, isUnknown := errors.AsType[query.NotFound](err); !isUnknown {
		return weburl.URL{}, err
	}
	if !mayBeHost(name) {
		const format = "there is no scored run of a site %q; give the site's URL, as in --site https://example.com"
		return weburl.URL{}, badInputf(format, name)
	}
	site, err := parseTarget(name)
	return site.WithPath("/"), err
}

// checkFiles catches a mistyped name before any file is loaded.
func checkFiles(paths []string) error {
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil && path != "-" {
			return badInputf("cannot read %s: %w", path, errors.Unwrap(err))
		} else if err == nil && info.IsDir() {
			return badInputf("%s is a folder; name the files in it, as in %s/*", path, strings.TrimSuffix(path, "/"))
		}
	}
	return nil
}

// markBadLogs marks an error in the log files as bad input.
func markBadLogs(err error) error {
	if _, bad := errors.AsType[ingest.InputError](err); bad {
		return badInput{err}
	}
	return err
}

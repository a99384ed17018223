package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/crawlsight/crawlsight/internal/app/sweep"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/gather/webbotauth"
	"github.com/crawlsight/crawlsight/internal/logs/accesslog"
	"github.com/crawlsight/crawlsight/internal/logs/ingest"
	"github.com/crawlsight/crawlsight/internal/logs/source"
	"github.com/crawlsight/crawlsight/internal/model/traffic"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/pkg/bots"
)

// logFlags says how logs are read and verified: for the logs command, or in the sites file.
type logFlags struct {
	*rangeFlags
	dns, keys                string
	aliases, proxies, fields []string
}

func newLogFlags(cmd *cobra.Command) *logFlags {
	f := &logFlags{rangeFlags: newRangeFlags(cmd)}
	flags := cmd.Flags()
	flags.StringSliceVar(&f.aliases, "alias", nil, "other host `names` under which the server logs the site")
	flags.StringSliceVar(&f.proxies, "trusted-proxy", nil,
		"`addresses` or CIDR ranges of your own proxies, whose X-Forwarded-For is trusted")
	flags.StringArrayVar(&f.fields, "field", nil,
		"map a field of a JSON log, as `NAME=KEY`; repeatable. Names: "+strings.Join(accesslog.FieldNames, ", "))
	flags.StringVar(&f.dns, "dns", "", "`server` for reverse DNS, as host or host:port (default: the system's resolver)")
	flags.StringVar(&f.keys, "keys", "",
		"`folder` of HOST.jwks.json files, to use instead of fetching those signers' Web Bot Auth keys")
	return f
}

// options returns the options for one load, after which the caller closes their Verifier.Keys.
func (f *logFlags) options(site weburl.URL, table bots.Table, allowPrivate []string) (o ingest.Options, err error) {
	keys := &webbotauth.Directories{Offline: f.offline, Dir: f.keys, AllowPrivate: allowPrivate}
	v := &ingest.Verifier{Table: table, Keys: keys}
	o = ingest.Options{Site: site.WithPath("/"), Aliases: f.aliases, Verifier: v}
	if o.Proxies, err = accesslog.ParseProxies(f.proxies); err != nil {
		return o, badInputf("--trusted-proxy: %w", err)
	}
	if o.Fields, err = accesslog.ParseFields(f.fields); err != nil {
		return o, badInputf("--field: %w", err)
	}
	if v.DNS, err = ingest.NewReverseDNS(f.dns); err != nil {
		return o, badInputf("--dns: %w", err)
	} else if f.offline {
		v.DNS = nil
	}
	if info, err := os.Stat(f.keys); f.keys != "" && (err != nil || !info.IsDir()) {
		return o, badInputf("--keys: there is no folder %s", f.keys)
	}
	v.Ranges, err = f.source()
	return o, err
}

// logSourceFlags say where a site in the sites file has its logs.
type logSourceFlags struct {
	*logFlags
	locations []string
	every     time.Duration
}

func newLogSourceFlags(holder *cobra.Command) *logSourceFlags {
	f := &logSourceFlags{logFlags: newLogFlags(holder)}
	holder.Flags().StringArrayVar(&f.locations, "logs", nil, "")
	holder.Flags().DurationVar(&f.every, "logs-every", time.Hour, "")
	return f
}

// build returns nil for a site without logs.
func (f *logSourceFlags) build(site sweep.Site, table bots.Table) (*sweep.Logs, error) {
	if len(f.locations) == 0 {
		return nil, nil
	} else if f.every < time.Second {
		return nil, errors.New("logs_every must be a time such as 15m")
	}
	for _, location := range f.locations {
		if err := source.Check(location); err != nil {
			return nil, fmt.Errorf("logs: %w", err)
		}
	}
	// Each load has a verifier of its own, so that the crawlers' IP ranges stay current.
	load := func(ctx context.Context, db *store.Store) (traffic.NewLogs, error) {
		options, err := f.options(site.Target.URL, table, site.Settings.AllowPrivate)
		if err != nil {
			return traffic.NewLogs{}, err
		}
		defer options.Verifier.Keys.Close()
		return ingest.LoadNew(ctx, db, site.Name, options, f.locations)
	}
	_, err := f.options(site.Target.URL, table, nil)
	return &sweep.Logs{Every: f.every, Load: load}, err
}

package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/crawlsight/crawlsight/cmd/crawlsight/internal/config"
	"github.com/crawlsight/crawlsight/internal/app/sweep"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/segment"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// siteFlags are the flags that one entry of a sites file can set. holder is never run; it only owns the flag set.
type siteFlags struct {
	holder                      *cobra.Command
	settings                    *settingsFlags
	alerts                      *alertFlags
	watch                       *watchFlags
	logs                        *logSourceFlags
	schedule, summary, timezone string
}

func newSiteFlags() *siteFlags {
	f := &siteFlags{holder: &cobra.Command{}}
	f.settings = newSettingsFlags(f.holder).withPageFlags(f.holder).withSiteFlags(f.holder)
	f.alerts = newAlertFlags(f.holder.Flags())
	f.holder.Flags().StringVar(&f.schedule, "schedule", "", "")
	f.watch = newWatchFlags(f.holder.Flags(), "watch", 0)
	f.logs = newLogSourceFlags(f.holder)
	f.holder.Flags().StringVar(&f.summary, "summary", "", "")
	f.holder.Flags().StringVar(&f.timezone, "timezone", "UTC", "")
	return f
}

// sites returns the sites in the config file. Their alerts link to the dashboard URL, unless it is empty.
func (a *app) sites(cmd *cobra.Command, dashboard string) (sites []sweep.Site, err error) {
	for _, entry := range a.config.Sites {
		f := newSiteFlags()
		site, err := a.site(cmd, f, entry, dashboard)
		if err != nil {
			return nil, err
		}
		table, err := a.crawlerTable(f.settings.botsFile)
		if err == nil {
			site.Logs, err = f.logs.build(site, table)
		}
		if err != nil {
			return nil, badInputf("%s: %w", entry.Where, err)
		}
		if slices.ContainsFunc(sites, func(other sweep.Site) bool { return other.Name == site.Name }) {
			return nil, badInputf("%s: there are two sites named %s; give each a name of its own", entry.Where, site.Name)
		}
		sites = append(sites, site)
	}
	return sites, nil
}

// watchedSites is like sites, for only those that are watched. The others may need secrets that this process lacks.
func (a *app) watchedSites(cmd *cobra.Command, dashboard string) (sites []sweep.Site, err error) {
	for _, entry := range a.config.Sites {
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		watch := newWatchFlags(flags, "watch", 0)
		if err := cmp.Or(entry.Apply(flags, os.Getenv), a.config.Apply(flags, os.Getenv)); err != nil {
			return nil, badInput{err}
		} else if watch.every == 0 {
			continue
		}
		site, err := a.site(cmd, newSiteFlags(), entry, dashboard)
		if err != nil {
			return nil, err
		}
		sites = append(sites, site)
	}
	return sites, nil
}

// selectSites returns the named sites, or all sites if no name is given.
func selectSites(sites []sweep.Site, only []string) ([]sweep.Site, error) {
	if len(sites) == 0 {
		return nil, badInputf("there are no sites: name a YAML file that lists them under \"sites:\"")
	}
	for _, name := range only {
		if !slices.ContainsFunc(sites, func(s sweep.Site) bool { return s.Name == name }) {
			return nil, badInputf("--site %s is not in the file; the first site in it is %s", name, sites[0].Name)
		}
	}
	if len(only) == 0 {
		return sites, nil
	}
	return slices.DeleteFunc(sites, func(s sweep.Site) bool { return !slices.Contains(only, s.Name) }), nil
}

// site fills in the flags, and builds all of the site but its logs.
func (a *app) site(
	cmd *cobra.Command, f *siteFlags, entry *config.Site, dashboard string,
) (site sweep.Site, err error) {
	config.Inherit(f.holder.Flags(), cmd.Flags())
	// The first value that a flag gets wins, so the entry overrides the top of the file.
	err = cmp.Or(entry.Apply(f.holder.Flags(), os.Getenv), a.config.Apply(f.holder.Flags(), os.Getenv))
	if err != nil {
		return site, badInput{err}
	}
	if site.Target, err = parseTarget(entry.URL); err == nil {
		site.Settings, err = f.settings.build(a, f.holder, site.Target)
	}
	if err == nil {
		site.Alerts, err = f.alerts.build(dashboard)
	}
	if err == nil && f.schedule != "" {
		site.Schedule, err = sweep.ParseSchedule(f.schedule, f.timezone)
	}
	if err == nil && f.summary != "" && f.summary != "off" {
		if site.Summary, err = sweep.ParseSchedule(f.summary, f.timezone); err != nil {
			err = fmt.Errorf("summary: %w", err)
		}
	}
	if err == nil {
		err = f.watch.apply(&site)
	}
	if err != nil {
		return site, badInputf("%s: %w", entry.Where, err)
	}
	site.Name = cmp.Or(entry.Name, site.Target.SiteName())
	site.Settings.SiteName = site.Name
	entry.Over(a.config.Definitions).ApplyTo(site.Settings)
	if name := site.Alerts.Segment; name != "" && !segment.Has(site.Settings.Segments, name) {
		return site, badInputf("%s: alert-segment: there is no segment %q under segments", entry.Where, name)
	}
	return site, nil
}

// settingsForAPI returns the settings at the top of the config file, for a site that an API caller names.
// That site may belong to someone else, so the settings for the operator's own sites are left out.
// It must not receive their headers or signature, and its robots.txt must be honoured.
func (a *app) settingsForAPI(maxPages *uint64) (*pb.Settings, error) {
	f := newSiteFlags()
	if err := a.config.Apply(f.holder.Flags(), os.Getenv); err != nil {
		return nil, badInput{err}
	}
	own := f.settings.settings
	f.settings.signing = signingFlags{}
	f.settings.headers = nil
	f.settings.policy = nil
	own.IgnoreRobots = false
	own.Include, own.Exclude = nil, nil
	if maxPages != nil {
		own.Limits.Pages = *maxPages
	}
	settings, err := f.settings.build(a, f.holder, weburl.Typed{})
	if err == nil {
		config.Definitions{}.ApplyTo(settings)
	}
	return settings, err
}

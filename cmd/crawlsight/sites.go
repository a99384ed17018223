package main

import (
	"cmp"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/crawlsight/crawlsight/internal/config"
	"github.com/crawlsight/crawlsight/internal/sweep"
)

// siteFlags is what one entry of a sites file can set. No command line has them, so the command is only their holder.
type siteFlags struct {
	holder             *cobra.Command
	settings           *settingsFlags
	schedule, timezone string
}

func newSiteFlags() *siteFlags {
	f := &siteFlags{holder: &cobra.Command{}}
	f.settings = newSettingsFlags(f.holder).withPageFlags(f.holder).withSiteFlags(f.holder)
	f.holder.Flags().StringVar(&f.schedule, "schedule", "", "")
	f.holder.Flags().StringVar(&f.timezone, "timezone", "UTC", "")
	return f
}

// sites reads those of the configuration file: all of them, or the ones that are named.
func (a *app) sites(only []string) (sites []sweep.Site, err error) {
	if len(a.config.Sites) == 0 {
		return nil, badInputf("there are no sites: name a YAML file that lists them under \"sites:\"")
	}
	for _, entry := range a.config.Sites {
		site, err := a.site(entry)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(sites, func(other sweep.Site) bool { return other.Name == site.Name }) {
			return nil, badInputf("%s: there are two sites named %s; give each a name of its own", entry.Where, site.Name)
		}
		sites = append(sites, site)
	}
	for _, name := range only {
		if !slices.ContainsFunc(sites, func(s sweep.Site) bool { return s.Name == name }) {
			return nil, badInputf("--site %s is not in the file; the first there is %s", name, sites[0].Name)
		}
	}
	return slices.DeleteFunc(sites, func(s sweep.Site) bool { return len(only) > 0 && !slices.Contains(only, s.Name) }), nil
}

func (a *app) site(entry *config.Site) (site sweep.Site, err error) {
	f := newSiteFlags()
	if err := cmp.Or(entry.Apply(f.holder.Flags(), os.Getenv), a.config.Apply(f.holder.Flags(), os.Getenv)); err != nil {
		return site, badInput{err}
	}
	if site.Target, err = parseTarget(entry.URL); err == nil {
		site.Settings, err = f.settings.build(a, f.holder, site.Target)
	}
	if err == nil && f.schedule != "" {
		site.Schedule, err = sweep.ParseSchedule(f.schedule, f.timezone)
	}
	if err != nil {
		return site, badInputf("%s: %w", entry.Where, err)
	}
	site.Name = cmp.Or(entry.Name, site.Target.SiteName())
	site.Settings.SiteName, site.Settings.Expect = site.Name, slices.Concat(entry.Expect, a.config.Expect)
	return site, nil
}

package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/crawlsight/crawlsight/internal/app/sweep"
)

// watchFlags say how a site is watched: for the watch command, or in the sites file.
type watchFlags struct {
	every interval
	feeds []string
}

func newWatchFlags(flags *pflag.FlagSet, intervalName string, every time.Duration) *watchFlags {
	f := &watchFlags{every: interval(every)}
	flags.Var(&f.every, intervalName, "`time` between polls, from 1s to 1h")
	flags.StringArrayVar(&f.feeds, "feed", nil,
		"poll this news sitemap or feed, a `URL` or a path, instead of looking for them; repeatable")
	return f
}

// apply needs the site's target and settings.
func (f *watchFlags) apply(site *sweep.Site) error {
	site.Watch = time.Duration(f.every)
	for _, feed := range f.feeds {
		u, isValid := site.Target.Base("").Resolve(feed)
		if !isValid || !strings.HasPrefix(feed, "/") && !strings.Contains(feed, "://") {
			return fmt.Errorf("--feed must be a URL or a path such as /news-sitemap.xml, and is %q", feed)
		}
		if strings.HasPrefix(feed, "/") && !strings.HasPrefix(feed, "//") {
			site.Feeds = append(site.Feeds, u.RequestURI()) // the site's URL may lead to another origin
			continue
		}
		site.Feeds = append(site.Feeds, u.String())
	}
	return nil
}

// interval is a flag for the time between polls. It is 0 for none.
type interval time.Duration

func (i *interval) Type() string   { return "duration" }
func (i *interval) String() string { return time.Duration(*i).String() }

func (i *interval) Set(value string) error {
	if value == "off" || value == "false" || value == "0" {
		*i = 0
		return nil
	}
	every, err := time.ParseDuration(value)
	if err != nil || every < time.Second || every > time.Hour {
		return errors.New("use a time from 1s to 1h, such as 1m")
	}
	*i = interval(every)
	return nil
}

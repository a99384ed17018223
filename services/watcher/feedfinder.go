package watcher

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/gather/crawl"
	"github.com/crawlsight/crawlsight/pkg/sitemap"
)

const (
	maxFeeds = 4
	// maxSearchRequests bounds one search.
	maxSearchRequests = 16
	// maxPlainEntries is the largest ordinary sitemap that stands in for a feed.
	maxPlainEntries = 10_000
)

var (
	usualFeedPaths = []string{"/news-sitemap.xml", "/sitemap-news.xml", "/sitemap_news.xml", "/feed", "/rss.xml"}
	newsName       = regexp.MustCompile(`(?i)news|latest|recent|today|48`)
)

// A feedFinder looks for a site's feeds and news sitemaps, once.
type feedFinder struct {
	*checker
	reads map[string]*feedRead
	feeds []string
	// plain holds the ordinary sitemaps that are small enough to poll.
	plain []string
	// hasFailed means that a file that the site names could not be read.
	hasFailed bool
}

func (f *feedFinder) find(ctx context.Context, configured, sitemaps, named []string) error {
	if len(configured) > 0 {
		return f.addConfigured(ctx, configured)
	}
	const maxOtherSitemaps = 4
	sitemaps = newsFirst(sitemaps, maxOtherSitemaps)
	named = slices.DeleteFunc(slices.Clone(named), func(url string) bool { return strings.Contains(url, "comments") })
	for _, url := range slices.Concat(sitemaps, named[:min(len(named), feedsPerPoll)]) {
		if err := f.try(ctx, url, true); err != nil {
			return err
		}
	}
	hasFailed := f.hasFailed // a guessed path that is missing is no failure
	for _, path := range append(slices.Clone(usualFeedPaths), "/sitemap.xml") {
		if len(f.feeds) > 0 {
			break
		}
		if err := f.try(ctx, f.Start().WithPath(path).String(), true); err != nil {
			return err
		}
	}
	f.hasFailed = hasFailed
	if len(f.feeds) == 0 {
		f.feeds = f.plain[:min(len(f.plain), feedsPerPoll)]
	}
	return nil
}

func (f *feedFinder) addConfigured(ctx context.Context, urls []string) error {
	for _, url := range urls {
		if strings.HasPrefix(url, "/") {
			url = f.Start().Origin() + url
		}
		read, err := f.readFeed(ctx, url, crawl.Validators{})
		if err != nil {
			return err
		}
		f.reads[url] = read
		if read.format != sitemap.Index {
			f.feeds = append(f.feeds, url)
			continue
		}
		f.feeds = append(f.feeds, latestChildren(read, func(weburl.URL) bool { return true })...)
	}
	return nil
}

// newsFirst returns the URLs that are named like a news sitemap, and a few others.
func newsFirst(urls []string, others int) (sorted []string) {
	var rest []string
	for _, url := range urls {
		if u, err := weburl.Parse(url); err == nil && newsName.MatchString(u.RequestURI()) {
			sorted = append(sorted, u.String())
		} else if err == nil {
			rest = append(rest, u.String())
		}
	}
	return append(sorted[:min(len(sorted), maxSearchRequests/2)], rest[:min(len(rest), others)]...)
}

// try adds a file if it is a feed or a news sitemap. If it is an index, it tries the children that may be.
func (f *feedFinder) try(ctx context.Context, url string, isTop bool) error {
	isNamedNews := newsName.MatchString(weburl.FromString(url).RequestURI())
	if f.reads[url] != nil || len(f.reads) == maxSearchRequests || len(f.feeds) == maxFeeds {
		return nil
	}
	read, err := f.readFeed(ctx, url, crawl.Validators{})
	if err != nil {
		return err
	}
	f.reads[url] = read
	isOnSite := slices.ContainsFunc(read.entries, func(e listedURL) bool { return f.HasHost(e.url) })
	isFeed := read.isFeed()
	switch {
	case read.failure != "":
		f.hasFailed = true
	case read.format == sitemap.Index && isTop:
		mayBeNews := func(child weburl.URL) bool { return isNamedNews || newsName.MatchString(child.RequestURI()) }
		for _, child := range latestChildren(read, mayBeNews) {
			if err := f.try(ctx, child, false); err != nil {
				return err
			}
		}
	case read.format == sitemap.Index:
	// A news sitemap is empty after two quiet days.
	case isFeed && isOnSite, len(read.entries) == 0 && (isNamedNews || isFeed):
		f.feeds = append(f.feeds, url)
	case isOnSite && len(read.entries) <= maxPlainEntries && (isTop || isNamedNews):
		f.plain = append(f.plain, url)
	}
	return nil
}

func latestChildren(index *feedRead, isWanted func(weburl.URL) bool) (urls []string) {
	children := slices.DeleteFunc(slices.Clone(index.entries), func(e listedURL) bool { return !isWanted(e.url) })
	slices.SortStableFunc(children, func(a, b listedURL) int { return b.published.Compare(a.published) })
	for _, child := range children[:min(len(children), feedsPerPoll)] {
		urls = append(urls, child.url.String())
	}
	return urls
}

package store

import (
	"context"

	"github.com/crawlsight/crawlsight/internal/analysis/rules/robotsrules"
	"github.com/crawlsight/crawlsight/internal/fix/sitemapfix"
)

// siteSitemapQuery takes the site's name and its inventory, slashIndexAndQuery, and the rules by which robots.txt
// keeps a URL out. Duplicates are looked for among the checked URLs only, which are far fewer.
const siteSitemapQuery = `
	SELECT url, if(checked_at IS NULL, lastmod, page_modified) AS modified, toBool(checked_at IS NULL) AS unchecked,
		multiIf(
			cityHash64(url) IN (SELECT cityHash64(url) FROM site_findings WHERE name = $1 AND id IN $4), 'kept_out',
			checked_at IS NULL, if(listed, '', 'unread'),
			was_listed AND NOT listed AND obstacle = '', 'delisted',
			obstacle
		) AS left_out,
		section AS part
	FROM site_urls
	LEFT JOIN (
		SELECT url, last.3 AS page_modified, last.4 AS was_listed,
			if(last.1 = '' AND row_number() OVER (
				PARTITION BY last.1, last.2, replaceRegexpOne(url, $3, '') ORDER BY length(url), url
			) > 1, 'duplicate', last.1) AS obstacle
		FROM (
			SELECT url, argMax((toString(left_out), headings, modified, bitTest(marks, 3)), checked_at) AS last
			FROM check_rows
			WHERE site = $2 AND bitTest(parts, 0)
			GROUP BY url
		)
	) AS pages USING url
	WHERE name = $1
	ORDER BY part, url`

// SiteSitemapPages is like SitemapPages, for all that is known of a site.
// A URL that was never checked stays if a sitemap lists it and robots.txt allows it.
func (s *Store) SiteSitemapPages(ctx context.Context, site Site, each func(*sitemapfix.Page) error) error {
	blocking := []string{robotsrules.BlocksGooglebot.ID, robotsrules.RobotsExcluded.ID}
	return scan(Streaming(ctx), s.conn, each, siteSitemapQuery, site.Name, site.Inventory, slashIndexAndQuery, blocking)
}

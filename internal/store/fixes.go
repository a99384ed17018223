package store

import (
	"context"

	"github.com/crawlsight/crawlsight/internal/judge"
	"github.com/crawlsight/crawlsight/internal/rules"
	"github.com/crawlsight/crawlsight/internal/sitemapfix"
	"github.com/crawlsight/crawlsight/internal/weburl"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// This file reads what `fix` works from.

// URLs streams those that a run admitted on one origin.
func (s *Store) URLs(ctx context.Context, runID, origin string, each func(weburl.URL)) error {
	return scan(ctx, s.conn, func(row *verdictRow) error {
		u, err := weburl.Parse(row.URL)
		each(u)
		return err
	}, `SELECT url FROM verdicts FINAL WHERE run_id = $1 AND subject = 'page' AND startsWith(url, $2)`, runID, origin+"/")
}

// Assets returns some of the files that a run's pages load and robots.txt may close, those of most pages first.
func (s *Store) Assets(ctx context.Context, runID string, limit int) (assets []string, err error) {
	err = scan(ctx, s.conn, func(row *stageRow) error {
		assets = append(assets, row.URL)
		return nil
	}, `SELECT asset AS url FROM stage_results FINAL ARRAY JOIN assets AS asset WHERE run_id = $1 GROUP BY asset ORDER BY count() DESC, asset LIMIT $2`, runID, limit)
	return assets, err
}

// UsualSitemap returns the URL of the one that a run read at a usual path of a site, or "".
func (s *Store) UsualSitemap(ctx context.Context, runID string, site weburl.URL) (string, error) {
	var files []*pb.StageResult
	err := scan(ctx, s.conn, func(row *stageRow) error {
		files = append(files, &pb.StageResult{Url: row.URL, Stage: pb.Stage_STAGE_SITEMAP_FILE, Candidates: row.candidates()})
		return nil
	}, `SELECT url, `+candidateFields+` FROM stage_results FINAL WHERE run_id = $1 AND stage = 'sitemap_file'`, runID)
	return judge.UsualSitemap(files, site), err
}

// SitemapPages streams a run's URLs by section, each with why it belongs in no sitemap, if so. A section of one page has no file of its own.
//
// URLs that differ only in their query, a final slash or an index file are one page if they have one title and one H1.
func (s *Store) SitemapPages(ctx context.Context, runID string, each func(*sitemapfix.Page) error) error {
	var against []string
	for _, rule := range rules.Unlistable {
		against = append(against, rule.ID)
	}
	return scan(ctx, s.conn, each, `
		SELECT url, modified, left_out, if(count() OVER (PARTITION BY section, left_out) > 1, toString(section), '/') AS part
		FROM (
			SELECT url, modified, section, if(why = '' AND row_number() OVER (PARTITION BY why, identity ORDER BY NOT wanted, length(url), url) > 1, 'duplicate', why) AS left_out
			FROM (
				SELECT url, modified, section, wanted, identity, multiIf(kept_out OR noindex, 'kept_out', fault) AS why
				FROM (
					SELECT url, modified, has(noindex_for, 'Googlebot') AS noindex, cityHash64(replaceRegexpOne(url, $3, ''), title, h1) AS identity,
						multiIf(outcome = 'redirected' OR forwards, 'redirect', outcome != 'fetched', 'unread', status != 200, 'error', NOT is_html, 'not_html', canonical_to != '', 'not_canonical', '') AS fault
					FROM stage_results FINAL WHERE run_id = $1 AND stage = 'eligibility'
				) AS page
				JOIN (
					SELECT url, section, wanted, excluded OR arrayExists(id -> id IN $2, `+"`findings.id`"+`) AS kept_out FROM verdicts FINAL WHERE run_id = $1 AND subject = 'page'
				) AS verdict USING url
			)
		)
		ORDER BY part, url`, runID, against, `/?(index\.\w+)?(\?.*)?$`)
}

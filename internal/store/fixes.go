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

// IndexablePages streams, by section, the pages of a run that belong in a sitemap. A section of one page has no file of its own.
//
// A URL with a query, or one that names a folder's index file, is a second address of some page unless it says otherwise or is listed already.
func (s *Store) IndexablePages(ctx context.Context, runID string, each func(*sitemapfix.Page) error) error {
	var against []string
	for _, rule := range rules.Unlistable {
		against = append(against, rule.ID)
	}
	return scan(ctx, s.conn, each, `
		SELECT url, modified, if(count() OVER (PARTITION BY section) > 1, toString(section), '/') AS part
		FROM (
			SELECT url, modified, canonical FROM stage_results FINAL
			WHERE run_id = $1 AND stage = 'eligibility' AND is_html AND canonical_to = '' AND NOT has(noindex_for, 'Googlebot')
		) AS page
		JOIN (
			SELECT url, section, wanted FROM verdicts FINAL WHERE run_id = $1 AND subject = 'page' AND NOT excluded AND NOT arrayExists(id -> id IN $2, `+"`findings.id`"+`)
		) AS verdict USING url
		WHERE wanted OR canonical != '' OR NOT match(url, $3)
		ORDER BY part, url`, runID, against, `\?|/index\.\w+$`)
}

package store

import (
	"context"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/sitemaprules"
	"github.com/crawlsight/crawlsight/internal/base/enum"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/fix/agentdraft"
	"github.com/crawlsight/crawlsight/internal/fix/sitemapfix"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// This file reads the input of `crawlsight fix`.

// KnownURLs streams the URLs of one origin that a run's site had by the end of that run.
func (s *Store) KnownURLs(ctx context.Context, run report.Run, origin string, each func(weburl.URL)) error {
	const query = `
		SELECT DISTINCT url
		FROM url_rows
		WHERE site = $1 AND startsWith(url, $2) AND first_seen <= $3
		ORDER BY site, url`
	return scan(Streaming(ctx), s.conn, func(row *sourceRow) error {
		u, err := weburl.Parse(row.URL)
		each(u)
		return err
	}, query, run.Inventory, origin+"/", run.FinishedAt.UnixMilli())
}

// Assets returns up to limit files that a run's pages load and robots.txt may disallow, the most used first.
func (s *Store) Assets(ctx context.Context, runID string, limit int) (assets []string, err error) {
	const query = `
		SELECT asset AS url
		FROM stage_results FINAL
		ARRAY JOIN assets AS asset
		WHERE run_id = $1
		GROUP BY asset
		ORDER BY count() DESC, asset
		LIMIT $2`
	err = scan(ctx, s.conn, func(row *stageRow) error {
		assets = append(assets, row.URL)
		return nil
	}, query, runID, limit)
	return assets, err
}

// UsualSitemap returns the URL of the sitemap that a run read at one of the usual paths, or "".
func (s *Store) UsualSitemap(ctx context.Context, runID string, site weburl.URL) (string, error) {
	const query = `
		SELECT url, COLUMNS('^candidates.(rule|fingerprint|agent)$')
		FROM stage_results FINAL
		PREWHERE stage = 'sitemap_file'
		WHERE run_id = $1`
	var files []*pb.StageResult
	err := scan(ctx, s.conn, func(row *stageRow) error {
		file := &pb.StageResult{Url: row.URL, Stage: pb.Stage_STAGE_SITEMAP_FILE, Candidates: row.candidates()}
		files = append(files, file)
		return nil
	}, query, runID)
	return aggregate.UsualSitemap(files, site), err
}

// indexingFacts has a row for each page of the run $1, with the fields of a sitemaprules.Indexing and their hash.
// Its arguments are indexingArgs.
//
// URLs have the same identity if they have the same title and H1, and differ only in what the pattern $3 matches.
const indexingFacts = `(
	SELECT *,
		cityHash64(outcome, status, is_html, forwards, has_canonical, noindex_for, excluded, unlistable) AS facts_hash
	FROM (
		SELECT url, modified, outcome, status, is_html, forwards, noindex_for,
			toBool(canonical_to != '') AS has_canonical,
			cityHash64(replaceRegexpOne(url, $3, ''), title, h1) AS identity
		FROM stage_results FINAL
		WHERE run_id = $1 AND stage = 'eligibility'
	) AS page
	JOIN (
		SELECT url, section, wanted, excluded, toBool(arrayExists(id -> id IN $2, "findings.id")) AS unlistable
		FROM verdicts FINAL
		WHERE run_id = $1 AND subject = 'page'
	) AS verdict USING url
)`

// slashIndexAndQuery matches what two URLs of one page may differ in.
const slashIndexAndQuery = `/?(index\.\w+)?(\?.*)?$`

func indexingArgs(runID string) []any {
	unlistable := column(sitemaprules.Unlistable, func(r *rules.Rule) string { return r.ID })
	return []any{runID, unlistable, slashIndexAndQuery}
}

// listablePages has a row for each page of a run. left_out holds the page's obstacle, or else "duplicate" for all
// but one of the indexable URLs that have the same identity. Its arguments are listableArgs.
const listablePages = `(
	SELECT url, modified, section, wanted, if(obstacle = '' AND place > 1, 'duplicate', obstacle) AS left_out
	FROM (
		SELECT url, modified, section, wanted, transform(facts_hash, $4, $5, '') AS obstacle,
			row_number() OVER (PARTITION BY obstacle, identity ORDER BY NOT wanted, length(url), url) AS place
		FROM ` + indexingFacts + `
	)
)`

// listableArgs returns the five arguments of listablePages, or nil for a run without pages. The last two map
// each distinct set of facts to its obstacle. A run has few such sets, however many pages it has.
func (s *Store) listableArgs(ctx context.Context, runID string) ([]any, error) {
	type row struct {
		Hash         uint64   `ch:"facts_hash"`
		Outcome      string   `ch:"outcome"`
		Status       uint16   `ch:"status"`
		IsHTML       bool     `ch:"is_html"`
		Forwards     bool     `ch:"forwards"`
		HasCanonical bool     `ch:"has_canonical"`
		NoindexFor   []string `ch:"noindex_for"`
		Excluded     bool     `ch:"excluded"`
		Unlistable   bool     `ch:"unlistable"`
	}
	query := `SELECT DISTINCT ` + columnsOf[row]() + ` FROM ` + indexingFacts
	rows, err := collect[row](ctx, s.conn, query, indexingArgs(runID)...)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	hashes := column(rows, func(r row) uint64 { return r.Hash })
	obstacles := column(rows, func(r row) string {
		return sitemaprules.Indexing{
			Outcome:           enum.Outcomes.Value(r.Outcome),
			Status:            uint32(r.Status),
			IsHTML:            r.IsHTML,
			Forwards:          r.Forwards,
			HasOtherCanonical: r.HasCanonical,
			NoindexFor:        r.NoindexFor,
			Excluded:          r.Excluded,
			Unlistable:        r.Unlistable,
		}.Obstacle()
	})
	return append(indexingArgs(runID), hashes, obstacles), nil
}

// SitemapPages streams a run's URLs by section, each with any reason to leave it out of a sitemap.
// A page that is alone in its section is put in the section "/".
func (s *Store) SitemapPages(ctx context.Context, runID string, each func(*sitemapfix.Page) error) error {
	args, err := s.listableArgs(ctx, runID)
	if args == nil {
		return err
	}
	const query = `
		SELECT url, modified, left_out,
			if(count() OVER (PARTITION BY section, left_out) > 1, toString(section), '/') AS part
		FROM ` + listablePages + `
		ORDER BY part, url`
	return scan(ctx, s.conn, each, query, args...)
}

// No draft has room for this many pages.
const (
	maxDraftPagesPerSection = 500
	maxDraftPages           = 20_000
)

// draftQuery takes listableArgs, then the home page's URL, the limit for a section and the overall limit.
const draftQuery = `
	SELECT url, title, h1, lead, section, wanted, nosnippet_for, nosnippet_share, paywalled, directives
	FROM (
		SELECT url, title, h1, lead, nosnippet_for, nosnippet_share, paywalled, directives
		FROM stage_results FINAL
		WHERE run_id = $1 AND stage = 'eligibility'
	) AS content
	JOIN (
		SELECT url, wanted,
			if(count() OVER (PARTITION BY listed.section) > 1, toString(listed.section), '/') AS section,
			row_number() OVER (
				PARTITION BY listed.section
				ORDER BY url = $6 DESC, wanted DESC, modified DESC NULLS LAST, length(url), url
			) AS place
		FROM ` + listablePages + ` AS listed
		WHERE left_out = '' AND startsWith(url, $6)
		QUALIFY place <= $7
		ORDER BY place, url
		LIMIT $8
	) AS chosen USING url
	ORDER BY place, url`

// DraftPages returns the pages that an llms.txt or a catalogue may list, without archives and logins.
// In each section, the pages intended for indexing come first, newest first.
// A page that limits how much of it may be quoted has no lead paragraph.
func (s *Store) DraftPages(ctx context.Context, run report.Run) (pages []agentdraft.Page, err error) {
	args, err := s.listableArgs(ctx, run.ID)
	if args == nil {
		return nil, err
	}
	type row struct {
		stageRow
		Section string `ch:"section"`
		Wanted  bool   `ch:"wanted"`
	}
	err = scan(ctx, s.conn, func(r *row) error {
		if u, err := weburl.Parse(r.URL); err == nil && !u.LooksLikeArchive() && !u.LooksLikeLogin() {
			pages = append(pages, agentdraft.Page{
				URL:     r.URL,
				Title:   r.Title,
				H1:      r.H1,
				Lead:    r.quotableLead(),
				Section: r.Section,
				Home:    u.IsHome(),
				Wanted:  r.Wanted,
			})
		}
		return nil
	}, draftQuery, append(args, run.Site+"/", maxDraftPagesPerSection, maxDraftPages)...)
	return pages, err
}

func (row *stageRow) quotableLead() string {
	limits := aggregate.SnippetLimits{
		NosnippetFor:   row.NosnippetFor,
		NosnippetShare: row.NosnippetShare,
		Paywalled:      row.Paywalled,
		Directives:     row.Directives,
	}
	if limits.Any() {
		return ""
	}
	return row.Lead
}

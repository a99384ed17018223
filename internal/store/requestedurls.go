package store

import (
	"context"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/logjoin"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/proberules"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/traffic"
	"github.com/crawlsight/crawlsight/pkg/bots"
)

// This file joins a site's hits with a run's pages.

// A requestedRow is a group of hits with the run's page at their URL. Either may be missing.
type requestedRow struct {
	Key          string     `ch:"key"`
	URL          string     `ch:"url"`
	Audited      bool       `ch:"audited"`
	IsNew        bool       `ch:"is_new"`
	Wanted       bool       `ch:"wanted"`
	Excluded     bool       `ch:"excluded"`
	PageStatus   uint16     `ch:"answer"`
	Template     string     `ch:"template"`
	Section      string     `ch:"section"`
	Published    *time.Time `ch:"published"`
	Causes       []string   `ch:"causes"`
	Bot          string     `ch:"bot"`
	Class        string     `ch:"class"`
	Product      string     `ch:"product"`
	Verification string     `ch:"verification"`
	BadSignature bool       `ch:"bad_signature"`
	Status       uint16     `ch:"status"`
	IsHead       bool       `ch:"is_head"`
	Hits         uint64     `ch:"hits"`
	Lately       uint64     `ch:"lately"`
	First        time.Time  `ch:"first"`
	Last         time.Time  `ch:"last"`
}

// requestedQuery matches URLs after decoding them, because crawlers and servers percent-encode them differently.
// After periodArgs it takes the site's origin, the times to split at, the run, the refusal rules and the baseline run.
var requestedQuery = `
	SELECT key, if(page_url = '', hit_url, page_url) AS url, toBool(page_url != '') AS audited,
		is_new, wanted, excluded, answer, template, section, published, causes,
		bot, class, product, verification, bad_signature, status, is_head, hits, lately, first, last
	FROM (
		SELECT concat(if(host = '', $5, concat(protocol($5), '://', host)), target) AS hit_url,
			decodeURLComponent(hit_url) AS key,
			bot, class, product, verification, status,
			toBool(signature = 'invalid') AS bad_signature,
			toBool(method = 'HEAD') AS is_head,
			count() AS hits, countIf(time > toDateTime($4)) AS lately, min(time) AS first, max(time) AS last
		FROM ` + hitsInPeriod + ` AND (verification != 'spoofed' OR basis = 'bad_signature')
		GROUP BY hit_url, bot, class, product, verification, bad_signature, status, is_head,
			roundDown(toInt64(time), $6)
	) AS logged
	FULL JOIN (
		SELECT url AS page_url, decodeURLComponent(url) AS key, wanted, excluded, answer, template, section, published,
			toBool(url NOT IN (
				SELECT url FROM verdicts WHERE run_id = $9
				UNION ALL
				SELECT url
				FROM sitemap_rows
				WHERE ` + entriesOf("$9") + ` AND url IN (SELECT url FROM verdicts WHERE run_id = $7)
			)) AS is_new,
			arrayFilter((cause, id) -> id IN $8, "findings.cause", "findings.id") AS causes
		FROM (SELECT * FROM verdicts FINAL WHERE run_id = $7 AND subject = 'page') AS judged
		LEFT JOIN (
			SELECT url, published
			FROM stage_results FINAL
			WHERE run_id = $7 AND stage = 'eligibility' AND published IS NOT NULL
		) AS dated USING url
		ORDER BY wanted DESC, url
		LIMIT 1 BY key
	) AS pages USING key
	ORDER BY key, first`

// RequestedURLs streams each URL that is in a site's logs or in a run, with its hits and its page.
func (s *Store) RequestedURLs(ctx context.Context, q logjoin.Query, visit func(*traffic.Requested) error) error {
	var current *traffic.Requested
	var key string
	flush := func() error {
		if current == nil {
			return nil
		}
		return visit(current)
	}
	splitAt := append([]int64{0}, column(q.SplitAt, time.Time.Unix)...)
	args := periodArgs(q.Site, q.Period, q.Site.Origin(), splitAt, q.RunID, proberules.BlockRuleIDs(), q.BaselineRunID)
	err := scan(Streaming(ctx), s.conn, func(row *requestedRow) error {
		if row.Key != key {
			if err := flush(); err != nil {
				return err
			}
			key = row.Key
			current = row.requested()
		}
		if current != nil && row.Hits > 0 {
			current.Hits = append(current.Hits, row.hits())
		}
		return nil
	}, requestedQuery, args...)
	if err != nil {
		return err
	}
	return flush()
}

// requested returns nil if the URL cannot be parsed. That does not happen to a URL that was stored from a weburl.URL.
func (row *requestedRow) requested() *traffic.Requested {
	u, err := weburl.Parse(row.URL)
	if err != nil {
		return nil
	}
	page := traffic.Page{
		Audited:  row.Audited,
		IsNew:    row.IsNew,
		Wanted:   row.Wanted,
		Excluded: row.Excluded,
		Status:   int(row.PageStatus),
		Template: row.Template,
		Section:  row.Section,
		Causes:   row.Causes,
	}
	if row.Published != nil {
		page.Published = row.Published.UTC()
	}
	return &traffic.Requested{URL: u, Page: page}
}

func (row *requestedRow) hits() traffic.Hits {
	return traffic.Hits{
		Bot:          bots.Bot{Token: row.Bot, Class: bots.Class(row.Class)},
		Product:      row.Product,
		Verification: traffic.Verification(row.Verification),
		BadSignature: row.BadSignature,
		Status:       int(row.Status),
		IsHead:       row.IsHead,
		Count:        row.Hits,
		Lately:       row.Lately,
		Span:         traffic.Span{From: row.First.UTC(), Until: row.Last.UTC()},
	}
}

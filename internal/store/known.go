package store

import (
	"context"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// AddWhatIsKnown adds to the results of the run's pages whether a sitemap lists them, and their history.
// That takes reading all the site's sitemap entries, so it is done again only if the run has more pages or sitemaps.
func (r RunRows) AddWhatIsKnown(ctx context.Context, settings *pb.Settings) error {
	covered, err := r.addWhatIsKnown(ctx, settings)
	if err != nil || covered == 0 {
		return err
	}
	return insert(ctx, r.conn, "result_rows", []resultRow{{RunID: r.key.RunID, Stage: "known", Precedence: covered}})
}

// addWhatIsKnown returns how many pages and sitemaps it has covered, or 0 if they had been covered already.
func (r RunRows) addWhatIsKnown(ctx context.Context, settings *pb.Settings) (covered uint64, err error) {
	var found, done uint64
	err = r.conn.QueryRow(ctx, `
		SELECT countIf(stage IN ('eligibility', 'sitemap_file')), maxIf(precedence, stage = 'known')
		FROM result_rows FINAL
		WHERE run_id = $1`, r.key.RunID).Scan(&found, &done)
	if err != nil || found == done {
		return 0, describe(err)
	}
	// A URL that is listed with other percent-escapes is listed alike.
	const (
		pages = ` FROM result_rows WHERE run_id = $1 AND stage = 'eligibility'`
		plain = `cityHash64(decodeURLComponent(url))`
	)
	err = exec(ctx, r.conn, `
		INSERT INTO result_rows (run_id, url, stage, precedence, result)
		SELECT $1, url, 'history', toUInt64(checked_at), history
		FROM check_rows
		WHERE site = $2 AND checked_at < $3 AND history != '' AND sweep != $4
			AND sipHash128(url) IN (SELECT sipHash128(url)`+pages+`)`,
		r.key.RunID, inventory.SiteID(settings), r.key.RunDate.UnixMilli(), inventory.Watcher)
	if err != nil {
		return 0, err
	}
	return found, exec(ctx, r.conn, `
		INSERT INTO result_rows (run_id, url, stage, precedence, result)
		SELECT $1, url, if(has(entries, cityHash64(url)), 'listed', 'listed_alike') AS listing, 0, ''
		FROM (SELECT url, `+plain+` AS key`+pages+`) AS pages
		JOIN (
			SELECT `+plain+` AS key, groupArray(cityHash64(url)) AS entries, max(position(url, '%') > 0) AS has_escapes
			FROM sitemap_rows
			WHERE `+entriesOf("$1")+` AND key IN (SELECT `+plain+pages+`)
			GROUP BY key
		) AS listed USING key
		WHERE listing = 'listed' OR has_escapes`, r.key.RunID)
}

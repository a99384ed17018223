package store_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/crawlsight/crawlsight/internal/model/traffic"
	"github.com/crawlsight/crawlsight/internal/testenv/testdb"
)

// inViews is a condition on system.columns.
const inViews = `database = currentDatabase()
	AND table IN (SELECT name FROM system.tables WHERE database = currentDatabase() AND engine = 'View')`

func TestEveryTableIsOnDiskBeforeItsInsertIsAcknowledged(t *testing.T) {
	const query = `
		WITH ['fsync_after_insert = 1', 'fsync_part_directory = 1', 'min_rows_to_fsync_after_merge = 1'] AS needed
		SELECT count() > 0, groupArrayIf(name, has(multiSearchAllPositions(engine_full, needed), 0))
		FROM system.tables
		WHERE database = currentDatabase() AND engine != 'View' AND name != 'schema_versions'`
	if got := testdb.SQL(t, emptyStore(t, "http"), query); got != "1\t[]" {
		t.Errorf("got %s", got)
	}
}

func TestEveryColumnOfEveryViewHasAComment(t *testing.T) {
	const query = "SELECT uniq(table), countIf(comment = '') FROM system.columns WHERE " + inViews
	if got := testdb.SQL(t, emptyStore(t, "http"), query); got != "30\t0" {
		t.Errorf("the number of views, and of columns without a comment: %s", got)
	}
}

// A view whose declared type differs from its table's may fail only when a filter is pushed through a join.
func TestViewsJoinWithAFilterOnAnyColumn(t *testing.T) {
	db := emptyStore(t, "clickhouse")
	mustSucceed(t,
		db.Run("run", started).Insert(t.Context(), fetch("title", 0)),
		db.AddHits(t.Context(), site, []traffic.Hit{{Time: started, Target: "/"}}),
	)
	views := testdb.SQL(t, db, `
		SELECT table, arrayStringConcat(groupArray(name), ' ')
		FROM system.columns
		WHERE type = 'String' AND table NOT IN ('ai_impressions', 'log_loads') AND `+inViews+`
		GROUP BY table`)
	for line := range strings.Lines(views) {
		view, columns, _ := strings.Cut(line, "\t")
		forEachColumn := func(format string) string {
			var sql strings.Builder
			for column := range strings.FieldsSeq(columns) {
				fmt.Fprintf(&sql, format, column)
			}
			return sql.String()
		}
		// For these filters the server reads only the columns' sizes.
		testdb.SQL(t, db, "SELECT DISTINCT 1 FROM "+view+" WHERE rand() = 0"+forEachColumn(" OR %s != ''"))

		key := "USING (run_id)"
		if view == "site_links" {
			key = "ON a.source = b.url"
		} else if regexp.MustCompile(`^(site_|bot_hits|watched_pages|acceptances|url_inspections)`).MatchString(view) {
			key = "USING (url)"
		}
		query := `
			SELECT count()` + forEachColumn(", any(a.%s)") + `
			FROM ` + view + ` AS a
			JOIN pages AS b ` + key + `
			WHERE run_id = (SELECT 'run')` + forEachColumn(" AND a.%s = 'none'")
		if got := testdb.SQL(t, db, query); strings.TrimSpace(got) != "0" {
			t.Errorf("%s: got %q", query, got)
		}
	}
}

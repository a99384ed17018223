package test

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/internal/testenv/testdb"
	"github.com/crawlsight/crawlsight/internal/testenv/testlog"
)

var update = flag.Bool("update", false, "write the golden files, docs/views.md, or the data folder of a release")

func TestTheViewReferenceIsUpToDate(t *testing.T) {
	t.Parallel()
	db := testdb.Store(t, testdb.EmptyDatabase(t))
	reference := "# Views\n\n" +
		"<!-- Generated from the views' own comments by `make generate`. -->\n\n" +
		"`DESCRIBE` gives the same. [SQL](sql.md) says what each view is for.\n"
	last := ""
	columns := testdb.SQL(t, db,
		`SELECT table, name, replaceAll(type, '\'', ''), comment
			FROM system.columns
			WHERE database = currentDatabase()
				AND table IN (SELECT name FROM system.tables WHERE database = currentDatabase() AND engine = 'View')
			ORDER BY table, position`)
	for line := range strings.Lines(columns) {
		column := strings.Split(strings.TrimSpace(line), "\t")
		if column[0] != last {
			last = column[0]
			reference += "\n## " + column[0] + "\n\n| Column | Type | Holds |\n|---|---|---|\n"
		}
		reference += fmt.Sprintf("| `%s` | %s | %s |\n", column[1], column[2], strings.ReplaceAll(column[3], "*", `\*`))
	}
	if *update {
		if err := os.WriteFile("../docs/views.md", []byte(reference), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if committed, err := os.ReadFile("../docs/views.md"); err != nil || string(committed) != reference {
		t.Errorf("docs/views.md is out of date; run make generate (%v)", err)
	}
}

func TestTheDocumentedQueriesReturnRowsAndABIToolMayOnlyRead(t *testing.T) {
	u := newUser(t)
	db := u.database()
	const pages = newsroom + "~/app\n~/orphan\n" + articles + "-- /tag/1" + noindex + `-- /gone 404
-- /about
<meta name="author" content="Ann">{{article}}<a href="https://example.org/">Our printer</a>
-- /app
<main></main><script>document.querySelector('main').innerHTML = '{{story}}'</script>
`
	s := newSite(t, pages+"-- /orphan 301 | Location: /news/1\n")
	file := u.write("sites.yaml", "sites: [{url: '"+s.URL+"', name: example.com, segments: {all: /}}]")
	u.run("sweep", file)
	u.withBrowser().withProbes() // the queries need these results only of the latest run
	s.Become(pages + "-- /orphan 301 | Location: /news/1\n-- /news/{1..6}" + nosnippet +
		"-- /news/{1..6} 403 | Cf-Mitigated: challenge | X-For: OAI-SearchBot\n" +
		robotsTxt("User-agent: PerplexityBot", "Disallow: /news/"))
	u.run("sweep", file)

	u.withRanges().loadLog(s.URL, testlog.Lines("-1h 1 Googlebot / 200"))

	// As a BI tool does: with the printed DSN and an ordinary driver, which first lists the columns.
	options := must(store.ParseDSN(regexp.MustCompile(`read-only: (\S+)`).FindStringSubmatch(db.log())[1]))
	tool := clickhouse.OpenDB(options)
	defer tool.Close()
	queries := docExamples(t, "sql.md", "sql")
	if len(queries) < 12 {
		t.Errorf("there are only %d questions", len(queries))
	}
	statements := append(slices.Clone(queries),
		"SELECT count() FROM pages WHERE outcome != ''",
		`SELECT table_name, column_name
			FROM information_schema.columns
			WHERE table_schema = 'crawlsight' AND table_name = 'pages'`,
		"SELECT name FROM system.tables WHERE database = 'crawlsight' SETTINGS max_result_rows = 1000",
	)
	for _, query := range statements {
		rows, err := tool.QueryContext(t.Context(), query)
		if err != nil || !rows.Next() {
			t.Fatalf("%s returns no rows: %v", query, err)
		}
		rows.Close()
	}
	if _, err := tool.ExecContext(t.Context(), "SELECT * FROM file('users.xml', LineAsString)"); err == nil {
		t.Error("the read-only user could read a file")
	}
	for _, statement := range []string{"DROP VIEW pages", "INSERT INTO skip_log (url) SELECT 'x'"} {
		_, err := tool.ExecContext(t.Context(), statement)
		if err == nil || !strings.Contains(err.Error(), "Not enough privileges") {
			t.Errorf("%s: got %v", statement, err)
		}
	}
	contains(t, u.run("query", "--", queries[2]), "M14.ai_eligibility.nosnippet")
}

package store_test

import (
	"encoding/hex"
	"flag"
	"os"
	"path"
	"strings"
	"sync"
	"testing"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/google/go-cmp/cmp"

	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/internal/testenv/testdb"
)

// open opens a database with extra settings, and closes it again.
func open(t *testing.T, dsn string, settings clickhouse.Settings) error {
	options, err := store.ParseDSN(dsn)
	if err != nil {
		return err
	}
	options.Settings = settings
	db, err := store.Open(t.Context(), *options, testdb.Guards)
	if err == nil {
		db.Close()
	}
	return err
}

// execute runs statements on a connection that does not migrate.
func execute(t *testing.T, dsn string, statements ...string) {
	t.Helper()
	options, err := store.ParseDSN(dsn)
	if err != nil {
		t.Fatal(err)
	}
	conn, err := clickhouse.Open(options)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	for _, statement := range statements {
		if err := conn.Exec(t.Context(), statement); err != nil {
			t.Fatal(err)
		}
	}
}

func TestMigrations(t *testing.T) {
	t.Parallel()
	for _, scheme := range []string{"http", "clickhouse"} {
		t.Run(scheme, func(t *testing.T) {
			t.Parallel()
			testMigrations(t, testdb.DSN(t, scheme))
		})
	}
}

// The steps share one database, because creating one is slow.
func testMigrations(t *testing.T, dsn string) {
	openTwiceAtOnce := func(step string) {
		var group sync.WaitGroup
		for range 2 {
			group.Go(func() {
				if err := open(t, dsn, nil); err != nil {
					t.Errorf("%s: %v", step, err)
				}
			})
		}
		group.Wait()
	}
	openTwiceAtOnce("a new database")
	db := testdb.Store(t, dsn)
	checkFindingsView := func(step string) {
		if got := testdb.SQL(t, db, "SELECT count(part) FROM findings"); got != "0" {
			t.Errorf("%s: the view has %s rows", step, got)
		}
	}

	if err := open(t, dsn, clickhouse.Settings{"readonly": 1}); err != nil {
		t.Errorf("a read-only user cannot open a database that is up to date: %v", err)
	}

	execute(t, dsn,
		"CREATE OR REPLACE VIEW findings AS SELECT 1 AS old",
		"ALTER TABLE schema_versions MODIFY COMMENT 'the digest of other views'")
	openTwiceAtOnce("the views of another version")
	checkFindingsView("the views of another version")

	// A process that died halfway leaves some of the work done and none of it recorded.
	execute(t, dsn,
		"DROP VIEW findings",
		"TRUNCATE TABLE schema_versions",
		"ALTER TABLE schema_versions MODIFY COMMENT ''")
	if err := open(t, dsn, nil); err != nil {
		t.Fatal(err)
	}
	checkFindingsView("after a crash")

	execute(t, dsn, "INSERT INTO schema_versions (version_id, is_applied) VALUES (999, 1)")
	if err := open(t, dsn, nil); err == nil || !strings.Contains(err.Error(), "upgrade Crawlsight") {
		t.Errorf("a newer schema: got %v", err)
	}
}

var update = flag.Bool("update", false, "write schema.sql")

// tablesOf returns the statements that create a database's tables. The table of versions comes last.
func tablesOf(t *testing.T, dsn string) string {
	const query = `
		SELECT hex(arrayStringConcat(groupArray(concat(statement, ';\n')), '\n'))
		FROM (
			SELECT formatQuery(replaceRegexpOne(
				replaceOne(create_table_query, concat(currentDatabase(), '.'), ''), ' COMMENT \'[0-9a-f]{64}\'$', ''
			)) AS statement
			FROM system.tables
			WHERE database = currentDatabase() AND engine != 'View'
			ORDER BY name = 'schema_versions', name
		)`
	statements, err := hex.DecodeString(testdb.SQL(t, testdb.Store(t, dsn), query))
	if err != nil {
		t.Fatal(err)
	}
	return string(statements)
}

func TestANewDatabaseHasTheTablesOfAMigratedOne(t *testing.T) {
	t.Parallel()
	// With no record of any migration, all of them are applied.
	migrated := testdb.DSN(t, "http")
	address, database := path.Split(migrated)
	execute(t, address, "CREATE DATABASE "+database, `
		CREATE TABLE `+database+`.schema_versions (
			version_id Int64, is_applied UInt8, date Date DEFAULT now(), tstamp DateTime DEFAULT now()
		) ENGINE = MergeTree ORDER BY date`)
	want := tablesOf(t, migrated)
	if *update {
		const heading = "-- Generated from the migrations, which have more comments. DO NOT EDIT.\n\n"
		if err := os.WriteFile("schema.sql", []byte(heading+want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if difference := cmp.Diff(want, tablesOf(t, testdb.EmptyDatabase(t))); difference != "" {
		t.Errorf("run `make generate`:\n%s", difference)
	}
}

// Package testdb gives tests a real ClickHouse on loopback. With -short, a test that needs one is skipped.
package testdb

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/crawlsight/crawlsight/internal/base/retry"
	"github.com/crawlsight/crawlsight/internal/embedded/chdb"
	"github.com/crawlsight/crawlsight/internal/output/tabular"
	"github.com/crawlsight/crawlsight/internal/output/terminal"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/internal/testenv"
)

const (
	password        = "only-for-tests"
	outsideVariable = "CRAWLSIGHT_TEST_CLICKHOUSE"
)

// engine is shared by a package's tests, each of which has a database of its own.
var engine = sync.OnceValues(func() (*chdb.Engine, error) {
	library, err := chdb.Library(context.Background(), Progress)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(testenv.ScratchRoot(), "crawlsight-test-")
	if err != nil {
		return nil, err
	}
	started, err := chdb.Start(context.Background(), chdb.Options{
		Library: library, Dir: dir, WriterPassword: password, AnalystPassword: password, Native: true,
		StrictAnalyst: true,
	})
	stopEngine = func() {
		if started != nil {
			started.Stop()
		}
		_ = os.RemoveAll(dir)
	}
	return started, err
})

// DSN names a new database. The scheme is "http" or, for the native protocol, "clickhouse".
// If CRAWLSIGHT_TEST_CLICKHOUSE has a DSN for that protocol, the database is on that server until the test ends.
func DSN(t testing.TB, scheme string) string {
	t.Helper()
	SkipIfShort(t)
	for outside := range strings.FieldsSeq(os.Getenv(outsideVariable)) {
		if strings.HasPrefix(outside, "http") == (scheme == "http") {
			return outsideDSN(t, outside)
		}
	}
	return embeddedDSN(t, scheme, newName())
}

func newName() string { return "crawlsight_test_" + rand.Text() }

func embeddedDSN(t testing.TB, scheme, database string) string {
	t.Helper()
	e, err := engine()
	if err != nil {
		t.Fatal(err)
	}
	address := e.NativeAddress
	if scheme == "http" {
		address = e.Address
	}
	return fmt.Sprintf("%s://%s:%s@%s/%s", scheme, chdb.Writer, password, address, database)
}

// ReadOnly returns the DSN of the same database for a user with readonly=1. It skips the test on an outside server.
func ReadOnly(t testing.TB, dsn string) string {
	t.Helper()
	if os.Getenv(outsideVariable) != "" {
		t.Skip("it needs the embedded database's users")
	}
	return strings.Replace(dsn, chdb.Writer, chdb.Analyst, 1)
}

// SkipIfShort skips a test that needs the database, under -short.
func SkipIfShort(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("it needs the database")
	}
}

// spares holds the names of the embedded databases whose tests have ended.
var spares = make(chan string, 32)

// EmptyDatabase is EmptyDatabaseOver with HTTP.
func EmptyDatabase(t testing.TB) string {
	t.Helper()
	return EmptyDatabaseOver(t, "http")
}

// EmptyDatabaseOver is like DSN, but may reuse the database of a test that has ended, which is ten times as fast.
// The test must not change the schema.
func EmptyDatabaseOver(t testing.TB, scheme string) string {
	t.Helper()
	SkipIfShort(t)
	if os.Getenv(outsideVariable) != "" {
		return DSN(t, scheme)
	}
	var database string
	select {
	case database = <-spares:
		if err := truncateTables(t.Context(), embeddedDSN(t, scheme, database)); err != nil {
			t.Fatal(err)
		}
	default:
		database = newName()
	}
	t.Cleanup(func() {
		if t.Failed() {
			return
		}
		select {
		case spares <- database:
		default:
		}
	})
	return embeddedDSN(t, scheme, database)
}

func truncateTables(ctx context.Context, dsn string) error {
	options, err := store.ParseDSN(dsn)
	if err != nil {
		return err
	}
	database := options.Auth.Database
	options.Auth.Database = "" // the database may never have been created
	conn, err := clickhouse.Open(options)
	if err != nil {
		return err
	}
	defer conn.Close()
	var tables []string
	err = conn.QueryRow(ctx, `
		SELECT groupArray(name)
		FROM system.tables
		WHERE database = $1 AND engine != 'View' AND total_rows > 0 AND name != 'schema_versions'`,
		database).Scan(&tables)
	for _, table := range tables {
		err = errors.Join(err, conn.Exec(ctx, "TRUNCATE TABLE "+database+"."+table))
	}
	return err
}

func outsideDSN(t testing.TB, dsn string) string {
	options, err := store.ParseDSN(dsn)
	if err != nil {
		t.Fatalf("%s: %v", outsideVariable, err)
	}
	address, _ := url.Parse(dsn) // it has just been parsed
	address.Path = "/" + newName()
	t.Cleanup(func() {
		conn, err := clickhouse.Open(options)
		if err == nil {
			err = conn.Exec(context.Background(), "DROP DATABASE IF EXISTS "+address.Path[1:])
			err = errors.Join(err, conn.Close())
		}
		if err != nil {
			t.Error(err)
		}
	})
	return address.String()
}

// Guards are those of a test's store, which waits for a slow server.
var Guards = store.Guards{Timeout: retry.Forever}

// Store opens a database, and closes it when the test ends.
func Store(t testing.TB, dsn string) *store.Store {
	t.Helper()
	options, err := store.ParseDSN(dsn)
	if err != nil {
		t.Fatal(err)
	}
	opened, err := store.Open(t.Context(), *options, Guards)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(opened.Close)
	return opened
}

// SQL returns a query's result as lines of tab-separated values.
func SQL(t testing.TB, db *store.Store, query string) string {
	t.Helper()
	var out strings.Builder
	if err := db.Query(t.Context(), query, tabular.New("tsv", &out)); err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	return strings.TrimSuffix(out.String(), "\n")
}

var stopEngine = func() {}

// Main is the TestMain of a package whose tests use ClickHouse.
func Main(m *testing.M) {
	chdb.RunIfChild()
	defer func() { stopEngine() }()
	m.Run()
}

// Progress shows the download of the ClickHouse library, on a machine that does not have it yet.
var Progress = terminal.NewStatusLine(os.Stderr)

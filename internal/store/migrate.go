package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/pressly/goose/v3"
)

// Every statement of a migration must be safe to run twice: ClickHouse has no transactions for DDL,
// and two processes may migrate at once. Number 2 is not to be reused, because older databases record it as applied.
//
//go:embed migrations/*.sql
var migrations embed.FS

// latestTables has the tables as the migrations leave them. `make generate` writes it.
//
//go:embed schema.sql
var latestTables string

// latestSchema is the number of the last migration.
const latestSchema = 22

// versionTable lists the applied migrations. Its comment holds the digest of the applied views.
const versionTable = "schema_versions"

var errNewerSchema = errors.New("upgrade Crawlsight")

// schemaState is what a database has had applied. A new database has the zero value.
type schemaState struct {
	exists      bool
	version     int64
	viewsDigest string
}

// migrate brings the tables up to date, and then the views. It only reads a database that is up to date,
// so a read-only user can open one.
func (s *Store) migrate(ctx context.Context, server driver.Conn) error {
	state, err := s.schemaState(ctx, server)
	if err != nil {
		return err
	}
	if state.version > latestSchema {
		return fmt.Errorf("the database has schema version %d, and this Crawlsight supports up to %d; %w",
			state.version, latestSchema, errNewerSchema)
	}
	if !state.exists {
		if state.version, err = s.createTables(ctx); err != nil {
			return err
		}
	}
	if state.version < latestSchema {
		if err := s.applyMigrations(ctx); err != nil {
			return err
		}
	}
	views, digest, err := viewStatements()
	if err != nil || digest == state.viewsDigest {
		return err
	}
	// The digest is cleared first and written last. After a crash in between, any version starts again.
	if state.viewsDigest != "" {
		if err := s.setViewsDigest(ctx, ""); err != nil {
			return err
		}
	}
	if err := s.fillInventories(ctx); err != nil {
		return err
	}
	for _, statement := range views {
		if err := s.conn.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return s.setViewsDigest(ctx, digest)
}

// createTables fills a new database in a third of the time that the migrations take, and returns its version.
// If it meets a table that it has not created, it returns 0: another process is at work, or has died.
func (s *Store) createTables(ctx context.Context) (version int64, err error) {
	for statement := range strings.SplitSeq(strings.TrimSpace(latestTables), ";\n") {
		if err := s.conn.Exec(ctx, statement); isDuplicateTable(err) {
			return 0, nil
		} else if err != nil {
			return 0, err
		}
	}
	const record = "INSERT INTO " + versionTable + " (version_id, is_applied) SELECT arrayJoin(range($1 + 1)), 1"
	return latestSchema, s.conn.Exec(ctx, record, latestSchema)
}

func (s *Store) applyMigrations(ctx context.Context) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	// goose records each migration with an insert, which would otherwise wait for the server's insert buffer.
	options := s.copyOfOptions()
	options.Settings["async_insert"] = 0
	maps.Copy(options.Settings, consistentReads)
	db := clickhouse.OpenDB(options)
	defer db.Close()
	fillResultRows := &goose.GoFunc{RunDB: func(ctx context.Context, _ *sql.DB) error { return s.fillResultRows(ctx) }}
	provider, err := goose.NewProvider(goose.DialectClickHouse, db, files,
		goose.WithTableName(versionTable),
		goose.WithDisableGlobalRegistry(true),
		goose.WithGoMigrations(goose.NewGoMigration(12, fillResultRows, nil)),
	)
	if err != nil {
		return err
	}
	_, err = provider.Up(ctx)
	return err
}

// schemaState reads the state of the database, and creates the database if it does not exist.
func (s *Store) schemaState(ctx context.Context, conn driver.Conn) (state schemaState, err error) {
	name := s.options.Auth.Database
	database := "`" + strings.NewReplacer(`\`, `\\`, "`", "\\`").Replace(name) + "`"
	table := database + "." + versionTable

	err = conn.QueryRow(ctx, "SELECT comment FROM system.tables WHERE database = $1 AND name = $2", name, versionTable).
		Scan(&state.viewsDigest)
	if errors.Is(err, sql.ErrNoRows) {
		return state, createDatabase(ctx, conn, database)
	}
	if err != nil {
		return state, err
	}

	state.exists = true
	var rows uint64
	err = conn.QueryRow(ctx, "SELECT max(version_id), count() FROM "+table).Scan(&state.version, &rows)
	if err != nil || rows > 0 {
		return state, err
	}
	// goose creates its table and then inserts the first row. It rejects a table that a crash has left empty.
	return state, conn.Exec(ctx, "INSERT INTO "+table+" (version_id, is_applied) SELECT 0, 1")
}

// createDatabase looks first, because a user may be allowed to fill a database and not to create one.
func createDatabase(ctx context.Context, conn driver.Conn, quotedName string) error {
	var exists uint8
	if err := conn.QueryRow(ctx, "EXISTS DATABASE "+quotedName).Scan(&exists); err != nil || exists == 1 {
		return err
	}
	return conn.Exec(ctx, "CREATE DATABASE IF NOT EXISTS "+quotedName)
}

package store

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/pressly/goose/v3"
)

// Migrations are numbered from 1 without gaps, and each statement can be run twice:
// ClickHouse has no transactions for them, and two processes may migrate at once.
//
//go:embed migrations/*.sql
var migrations embed.FS

const versionTable = "schema_versions"

// ClickHouse's error codes.
const (
	unknownTable    = 60
	unknownDatabase = 81
)

func (s *Store) migrate(ctx context.Context) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	names, err := fs.Glob(files, "*.sql")
	if err != nil {
		return err
	}
	var current int64
	err = Describe(s.conn.QueryRow(ctx, "SELECT max(version_id) FROM "+versionTable).Scan(&current))
	refusal, _ := errors.AsType[*ServerError](err)
	switch latest := int64(len(names)); {
	case refusal != nil && refusal.Code == unknownDatabase:
		if err := s.createDatabase(ctx); err != nil {
			return err
		}
	case refusal != nil && refusal.Code == unknownTable:
	case err != nil || current == latest:
		return err
	case current > latest:
		return fmt.Errorf("the database has schema version %d, and this Crawlsight knows only %d; upgrade Crawlsight", current, latest)
	}

	db := clickhouse.OpenDB(s.copyOfOptions())
	defer db.Close()
	provider, err := goose.NewProvider(goose.DialectClickHouse, db, files, goose.WithTableName(versionTable), goose.WithDisableGlobalRegistry(true))
	if err == nil {
		_, err = provider.Up(ctx)
	}
	return err
}

func (s *Store) createDatabase(ctx context.Context) error {
	options := s.copyOfOptions()
	options.Auth.Database = ""
	conn, err := clickhouse.Open(options)
	if err != nil {
		return err
	}
	defer conn.Close()
	quoted := strings.NewReplacer(`\`, `\\`, "`", "\\`").Replace(s.options.Auth.Database)
	return conn.Exec(ctx, "CREATE DATABASE IF NOT EXISTS `"+quoted+"`")
}

// Package store reads and writes runs and access logs in ClickHouse, embedded or not, over HTTP or the native
// protocol. It has no rules of its own: to keep a site's inventory and status current, it streams their rows
// through the packages in analysis.
package store

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
)

// DefaultDatabase is used when a DSN names none.
const DefaultDatabase = "crawlsight"

const (
	dialTimeout = 10 * time.Second
	// maxConnections allows for many runs at once, each of which may write while it reads.
	maxConnections = 100
)

// A Store is a connection pool. It is safe for concurrent use.
type Store struct {
	conn    *watchdog
	options Options
}

// Options says where the database is and how to log in.
type Options = clickhouse.Options

// ParseDSN reads a clickhouse:// or http(s):// DSN. Its errors never repeat a password.
func ParseDSN(dsn string) (*Options, error) {
	parsed, err := url.Parse(dsn)
	schemes := []string{"clickhouse", "tcp", "http", "https"}
	if err != nil || parsed.Host == "" || !slices.Contains(schemes, parsed.Scheme) {
		return nil, errors.New("write it like http://user:password@host:8123/database " +
			"or clickhouse://user:password@host:9000/database")
	}
	if query := parsed.Query(); parsed.Scheme == "https" && !query.Has("secure") {
		query.Set("secure", "true") // the driver does not infer this from the scheme
		parsed.RawQuery = query.Encode()
	}
	return clickhouse.ParseDSN(parsed.String())
}

// Guards protect a Store against a server that misbehaves.
type Guards struct {
	// Timeout is how long the server may not respond before calls fail with a retry.Outage.
	Timeout time.Duration
	// CheckWrites refuses a server whose reads may miss the last write.
	CheckWrites bool
}

// Open connects, creating the database and migrating its schema if need be.
func Open(ctx context.Context, options Options, guards Guards) (*Store, error) {
	options.Auth.Database = cmp.Or(options.Auth.Database, DefaultDatabase)
	options.DialTimeout = cmp.Or(options.DialTimeout, dialTimeout)
	options.MaxOpenConns = cmp.Or(options.MaxOpenConns, maxConnections)
	options.DialStrategy = dialWithoutSettings
	watched := &watchdog{timeout: guards.Timeout, protocol: options.Protocol}
	s := &Store{options: options, conn: watched}
	var err error
	if watched.Conn, err = clickhouse.Open(s.copyOfOptions()); err != nil {
		return nil, err
	}
	ctx, finish := watched.watch(ctx)
	if err := finish(s.prepare(ctx, guards)); err != nil {
		s.Close()
		return nil, describe(err)
	}
	return s, nil
}

func (s *Store) prepare(ctx context.Context, guards Guards) error {
	conn, err := clickhouse.Open(s.optionsWithoutDatabase())
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := conn.QueryRow(ctx, "SELECT toUInt8(getSetting('readonly'))").Scan(&s.conn.readonly); err != nil {
		return err
	}
	checksWrites := guards.CheckWrites && s.conn.readonly == 0
	if checksWrites {
		// This comes first, or the migrations would be spread over the servers.
		if err := s.checkOneServer(ctx); err != nil {
			return err
		}
	}
	if err := s.migrate(ctx, conn); err != nil || !checksWrites {
		return err
	}
	return s.checkReadsOwnWrites(ctx)
}

// optionsWithoutDatabase is for before the migrations: the server refuses a database that does not exist.
func (s *Store) optionsWithoutDatabase() *Options {
	options := s.copyOfOptions()
	options.Auth.Database = ""
	return options
}

// copyOfOptions returns a copy, because the driver modifies the options that it is given.
func (s *Store) copyOfOptions() *Options {
	options := s.options
	options.Settings = clickhouse.Settings{}
	maps.Copy(options.Settings, s.options.Settings)
	return &options
}

// Check returns an error if the database cannot be used at this moment.
func (s *Store) Check(ctx context.Context) error { return describe(s.conn.Ping(ctx)) }

// Close closes the pool.
func (s *Store) Close() { _ = s.conn.Close() }

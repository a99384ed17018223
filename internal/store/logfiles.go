package store

import (
	"context"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// LogFiles remembers which files of a folder or a bucket have been loaded for a site. Each is known by a hash.
type LogFiles struct {
	conn   driver.Conn
	name   string
	source uint64
}

type logFileRow struct {
	Name    string `ch:"name"`
	Source  uint64 `ch:"source"`
	Version uint64 `ch:"version"`
	Usable  bool   `ch:"usable"`
}

// LogFiles returns the files of one source of the site with a name.
func (s *Store) LogFiles(name string, source uint64) LogFiles { return LogFiles{s.conn, name, source} }

// Among returns those of some versions that have been loaded, and whether each had a usable request.
func (f LogFiles) Among(ctx context.Context, versions []uint64) (map[uint64]bool, error) {
	loaded := map[uint64]bool{}
	if len(versions) == 0 {
		return loaded, nil
	}
	const query = `SELECT version, usable FROM log_files WHERE name = $1 AND source = $2 AND version IN $3`
	return loaded, scan(ctx, f.conn, func(row *logFileRow) error {
		loaded[row.Version] = row.Usable
		return nil
	}, query, f.name, f.source, versions)
}

// Add marks some versions as loaded.
func (f LogFiles) Add(ctx context.Context, versions []uint64, usable bool) error {
	return insert(ctx, f.conn, "log_files", column(versions, func(version uint64) logFileRow {
		return logFileRow{f.name, f.source, version, usable}
	}))
}

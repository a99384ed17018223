package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// A droppingServer has three rows for each of 100 URLs, and drops every query after some rows.
type droppingServer struct {
	driver.Conn
	dropAfter, open int
}

func (s *droppingServer) Query(_ context.Context, query string, args ...any) (driver.Rows, error) {
	rows := &droppedRows{server: s, limit: 300}
	if _, limit, hasLimit := strings.Cut(query, " LIMIT "); hasLimit {
		_, _ = fmt.Sscan(limit, &rows.limit)
	}
	for n := range 300 {
		if url := fmt.Sprintf("/%02d", n/3); url >= args[0].(string) {
			rows.urls = append(rows.urls, url)
		}
	}
	s.open++
	return rows, nil
}

type droppedRows struct {
	driver.Rows
	server      *droppingServer
	urls        []string
	read, limit int
}

type urlColumn struct{ driver.ColumnType }

func (urlColumn) Name() string { return "url" }

func (r *droppedRows) ColumnTypes() []driver.ColumnType { return []driver.ColumnType{urlColumn{}} }
func (r *droppedRows) Next() bool {
	return r.read < min(len(r.urls), r.limit, r.server.dropAfter)
}

func (r *droppedRows) Close() error { r.server.open--; return nil }

func (r *droppedRows) Scan(into ...any) error {
	*into[0].(*string) = r.urls[r.read]
	r.read++
	return nil
}

func (r *droppedRows) Err() error {
	if r.read < min(len(r.urls), r.limit) {
		return errors.New("the connection was dropped")
	}
	return nil
}

func TestACursorGivesEachRowOnceAlthoughItsQueryIsDropped(t *testing.T) {
	for _, c := range []struct{ pageSize, dropAfter, wantURLs int }{
		{2, 1000, 100}, {32, 1000, 100}, {300, 1000, 100}, {32, 40, 100}, {2, 2, 0},
	} {
		server := &droppingServer{dropAfter: c.dropAfter}
		cursor := newCursor[sightingRow](server, "")
		cursor.pageSize = c.pageSize
		urls := 0
		url, err := cursor.peek(t.Context())
		for ; url != ""; url, err = cursor.peek(t.Context()) {
			if rows := cursor.take(url); len(rows) != 3 || url != fmt.Sprintf("/%02d", urls) {
				t.Fatalf("%+v: URL %d is %s, with %d rows", c, urls, url, len(rows))
			}
			urls++
		}
		if cursor.close(); urls != c.wantURLs || (err == nil) != (urls == 100) || server.open != 0 {
			t.Errorf("%+v: %d URLs, %d open queries, and %v", c, urls, server.open, err)
		}
	}
}

package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// rowsPerPage bounds the memory of a cursor.
const rowsPerPage = 50_000

// A urlRow is a row that is about one URL.
type urlRow interface{ url() string }

// A cursor reads a query's rows in the order of their URLs, a page at a time. Unlike a stream, it holds no connection,
// so several can be merged however long one of them has to wait.
type cursor[Row urlRow] struct {
	conn driver.Conn
	// query ends in an ORDER BY, and has "url >= $1". args follow that first argument.
	query string
	args  []any
	// from is the URL at which the next page starts. isLast means that there is no next page.
	from         string
	pageSize     int
	isLast       bool
	buffer, rows []Row
}

func newCursor[Row urlRow](conn driver.Conn, query string, args ...any) *cursor[Row] {
	return &cursor[Row]{conn: conn, query: query, args: args, pageSize: rowsPerPage}
}

// cursorOver returns a cursor over rows that are in memory, and sorted.
func cursorOver[Row urlRow](rows []Row) *cursor[Row] { return &cursor[Row]{rows: rows, isLast: true} }

// peek returns the next row's URL, or "" if there is none.
func (c *cursor[Row]) peek(ctx context.Context) (string, error) {
	if len(c.rows) == 0 && !c.isLast {
		if err := c.readPage(ctx); err != nil {
			return "", err
		}
	}
	if len(c.rows) == 0 {
		return "", nil
	}
	return c.rows[0].url(), nil
}

// take returns the rows of a URL, if they are next. They are valid until the next call of peek.
func (c *cursor[Row]) take(url string) []Row {
	n := 0
	for n < len(c.rows) && c.rows[n].url() == url {
		n++
	}
	taken := c.rows[:n]
	c.rows = c.rows[n:]
	return taken
}

func (c *cursor[Row]) readPage(ctx context.Context) error {
	c.buffer = c.buffer[:0]
	ctx = withSettings(ctx, clickhouse.Settings{"max_threads": 1, "max_block_size": 8192})
	err := scan(ctx, c.conn, func(row *Row) error {
		c.buffer = append(c.buffer, *row)
		return nil
	}, fmt.Sprintf("%s LIMIT %d", c.query, c.pageSize), append([]any{c.from}, c.args...)...)
	c.rows, c.isLast = c.buffer, len(c.buffer) < c.pageSize
	if err != nil || c.isLast {
		return err
	}
	c.pageSize = min(2*c.pageSize, rowsPerPage)
	// The last URL may have more rows, so it is left to the next page.
	c.from = c.rows[len(c.rows)-1].url()
	if first := slices.IndexFunc(c.rows, func(row Row) bool { return row.url() == c.from }); first > 0 {
		c.rows = c.rows[:first]
	} else {
		c.from += " "
	}
	return nil
}

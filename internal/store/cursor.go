package store

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// rowsPerPage bounds the memory of a cursor.
const rowsPerPage = 50_000

// A urlRow is a row that is about one URL.
type urlRow interface{ url() string }

// A cursor reads a query's rows in the order of their URLs, a page at a time, so that several can be merged.
//
// The first page has a query of its own, so most sites hold no connection. The rest is one query, since each costs
// as much as 300,000 rows of a large table. The server may drop that while it waits, and it is then sent again.
type cursor[Row urlRow] struct {
	conn driver.Conn
	// query ends in an ORDER BY, and has "url >= $1". args follow that first argument.
	query string
	args  []any
	// from is the lowest URL to read.
	from     string
	pageSize int

	// next returns the next page. It and stop are nil until the first page is read.
	next func() ([]Row, error, bool)
	stop func()
	rows []Row
}

// newCursor returns a cursor, which the caller closes.
func newCursor[Row urlRow](conn driver.Conn, query string, args ...any) *cursor[Row] {
	return &cursor[Row]{conn: conn, query: query, args: args, pageSize: rowsPerPage}
}

// cursorOver returns a cursor over rows that are in memory, and sorted.
func cursorOver[Row urlRow](rows []Row) *cursor[Row] { return &cursor[Row]{rows: rows} }

func (c *cursor[Row]) close() {
	if c.stop != nil {
		c.stop()
	}
}

// peek returns the next row's URL, or "" if there is none.
func (c *cursor[Row]) peek(ctx context.Context) (url string, err error) {
	if c.next == nil && c.conn != nil {
		c.next, c.stop = iter.Pull2(c.pages(ctx))
	}
	if len(c.rows) == 0 && c.next != nil {
		c.rows, err, _ = c.next()
	}
	if len(c.rows) == 0 {
		return "", err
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

var errCursorClosed = errors.New("the cursor is closed")

// pages never divides the rows of one URL.
func (c *cursor[Row]) pages(ctx context.Context) iter.Seq2[[]Row, error] {
	return func(yield func([]Row, error) bool) {
		ctx, cancel := context.WithCancel(withSettings(ctx, clickhouse.Settings{"max_threads": 1, "max_block_size": 8192}))
		defer cancel()
		firstQuery := fmt.Sprint(c.query, " LIMIT ", c.pageSize)
		page, err := collect[Row](ctx, c.conn, firstQuery, slices.Concat([]any{c.from}, c.args)...)
		if err != nil {
			yield(nil, err)
			return
		} else if len(page) < c.pageSize {
			yield(page, nil)
			return
		}

		// The last URL may have more rows, so it is left to the next page.
		from := page[len(page)-1].url()
		first := slices.IndexFunc(page, func(row Row) bool { return row.url() == from })
		if first > 0 && !yield(page[:first], nil) {
			return
		}
		addOrYield := func(row *Row) error {
			if len(page) >= c.pageSize/8 && len(page) > 0 && page[len(page)-1].url() != (*row).url() {
				if !yield(page, nil) {
					cancel() // or closing the query would read the rest
					return errCursorClosed
				}
				page, from = page[:0], (*row).url()
			}
			page = append(page, *row)
			return nil
		}
		for {
			page = page[:0]
			start := from
			switch err := scan(ctx, c.conn, addOrYield, c.query, slices.Concat([]any{from}, c.args)...); {
			case errors.Is(err, errCursorClosed):
				return
			case err == nil:
				yield(page, nil)
				return
			case from == start:
				yield(nil, err)
				return
			}
		}
	}
}

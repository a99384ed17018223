package store

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// insert writes rows, which are structs with ch tags, and returns once the server has them.
func insert[Row any](ctx context.Context, conn driver.Conn, table string, rows []Row) error {
	if len(rows) == 0 {
		return nil
	}
	// The rows are already batched, so the server's insert buffer would only add a delay.
	// Every reader expects repeated rows, so looking for them in each batch would only take time.
	ctx = withSettings(ctx, clickhouse.Settings{"async_insert": 0, "optimize_on_insert": 0, "max_threads": 1})
	batch, err := conn.PrepareBatch(ctx, "INSERT INTO "+table+" ("+columnsOf[Row]()+")")
	if err != nil {
		return describe(err)
	}
	defer batch.Close()
	// The driver takes whole columns about three times as fast as structs.
	all := reflect.ValueOf(rows)
	for c, field := range fieldsOf[Row]() {
		values := reflect.MakeSlice(reflect.SliceOf(field.Type), len(rows), len(rows))
		for i := range rows {
			values.Index(i).Set(all.Index(i).FieldByIndex(field.Index))
		}
		if err := batch.Column(c).Append(values.Interface()); err != nil {
			return fmt.Errorf("%s.%s: %w", table, field.Tag.Get("ch"), err)
		}
	}
	return describe(batch.Send())
}

const (
	rowsPerInsert = 10_000
	// wideRowsPerInsert is for rows of a kilobyte or more, which the driver copies several times.
	wideRowsPerInsert = 4000
)

// A rowBuffer inserts rows in batches. Its user calls flush after the last row.
type rowBuffer[Row any] struct {
	conn  driver.Conn
	table string
	// size is the number of rows in a batch, or 0 for rowsPerInsert.
	size    int
	pending []Row
}

func (b *rowBuffer[Row]) add(ctx context.Context, row Row) error {
	b.pending = append(b.pending, row)
	if len(b.pending) < cmp.Or(b.size, rowsPerInsert) {
		return nil
	}
	return b.flush(ctx)
}

func (b *rowBuffer[Row]) flush(ctx context.Context) error {
	rows := b.pending
	b.pending = b.pending[:0]
	return insert(ctx, b.conn, b.table, rows)
}

// columnsOf lists the columns that a struct has fields for. An insert gives the other columns their defaults.
func columnsOf[Row any]() string {
	quoted := func(field reflect.StructField) string { return "`" + field.Tag.Get("ch") + "`" }
	return strings.Join(column(fieldsOf[Row](), quoted), ", ")
}

// fieldsOf returns the fields of a struct that are columns.
func fieldsOf[Row any]() []reflect.StructField {
	isNoColumn := func(field reflect.StructField) bool { return field.Tag.Get("ch") == "" }
	return slices.DeleteFunc(reflect.VisibleFields(reflect.TypeFor[Row]()), isNoColumn)
}

// scan streams a query's rows, which are structs with ch tags. The struct is reused for the next row.
func scan[Row any](ctx context.Context, conn driver.Conn, each func(*Row) error, query string, args ...any) error {
	rows, err := conn.Query(allowing(ctx, args), query, args...)
	if err != nil {
		return describe(err)
	}
	defer rows.Close()
	var row, zero Row
	targets, err := scanTargets(&row, rows.ColumnTypes())
	if err != nil {
		return err
	}
	for rows.Next() {
		row = zero
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		if err := each(&row); err != nil {
			return err
		}
	}
	return describe(rows.Err())
}

// exec runs a statement whose arguments may be long lists.
func exec(ctx context.Context, conn driver.Conn, statement string, args ...any) error {
	return describe(conn.Exec(allowing(ctx, args), statement, args...))
}

// scalar returns the only value of a query's only row.
func scalar[T any](ctx context.Context, conn driver.Conn, query string, args ...any) (value T, err error) {
	err = conn.QueryRow(allowing(ctx, args), query, args...).Scan(&value)
	return value, describe(err)
}

// forIn returns a list for the right side of IN, which needs at least one value. No row may have the zero value.
func forIn[T any](values []T) []T {
	if len(values) == 0 {
		return make([]T, 1)
	}
	return values
}

// collect returns all of a query's rows, or nil if there are none.
func collect[Row any](ctx context.Context, conn driver.Conn, query string, args ...any) (rows []Row, err error) {
	err = scan(ctx, conn, func(row *Row) error {
		rows = append(rows, *row)
		return nil
	}, query, args...)
	return rows, err
}

// Streaming returns a context for work that nobody waits for. Its queries use little memory, even on a whole run.
func Streaming(ctx context.Context) context.Context {
	const spillBytes = 128 << 20
	return withSettings(ctx, clickhouse.Settings{
		// One goroutine reads the rows, so more threads would not be faster. They double the cost of a small query.
		"max_threads": 1,
		// The driver holds several blocks at once.
		"max_block_size":              2048,
		"read_in_order_use_buffering": 0,
		// Searching the primary key for a set of URLs takes 2 KB for each URL.
		"use_index_for_in_with_subqueries_max_values": 10_000,
		// An INSERT … SELECT would otherwise hold 256 MiB of rows at once.
		"min_insert_block_size_bytes": 4 << 20,
		// Large groupings and sorts spill to disk.
		"max_bytes_before_external_group_by":   spillBytes,
		"max_bytes_before_external_sort":       spillBytes,
		"max_bytes_ratio_before_external_sort": 0,
	})
}

// scanTargets returns a pointer to the struct's field for each column. The driver would look them up for every row.
func scanTargets(row any, columns []driver.ColumnType) ([]any, error) {
	value := reflect.ValueOf(row).Elem()
	fields := reflect.VisibleFields(value.Type())
	targets := make([]any, len(columns))
	for i, c := range columns {
		at := slices.IndexFunc(fields, func(f reflect.StructField) bool { return f.Tag.Get("ch") == c.Name() })
		if at < 0 {
			return nil, fmt.Errorf("%T has no field for the column %s", row, c.Name())
		}
		targets[i] = value.FieldByIndex(fields[at].Index).Addr().Interface()
	}
	return targets, nil
}

// allowing raises the server's usual limit of 256 KiB for a query whose lists could take it past that.
// The limit is not raised for every query, because a read-only user may not raise it.
func allowing(ctx context.Context, args []any) context.Context {
	if len(fmt.Sprint(args...)) <= 32<<10 {
		return ctx
	}
	return withSettings(ctx, clickhouse.Settings{
		"max_query_size":            1 << 30,
		"max_ast_elements":          1 << 30,
		"max_expanded_ast_elements": 1 << 30,
	})
}

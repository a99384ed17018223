package store

import (
	"cmp"
	"context"
	"errors"
	"io"
	"reflect"
	"regexp"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
)

var formatClause = regexp.MustCompile(
	`(?i)\sFORMAT\s+(?:TSV|TabSeparated|CSV|JSON|Pretty|Vertical|Values|Markdown|Parquet)\w*[\s;]*$`,
)

// A RowWriter receives the result of a user's query.
type RowWriter interface {
	Columns(names []string) error
	Row(values []any) error
}

// readOnly returns the context and the statement that run a user's SQL read-only, whatever rights it has.
func (s *Store) readOnly(ctx context.Context, sql string) (context.Context, string, error) {
	if formatClause.MatchString(sql) {
		return nil, "", &ServerError{Message: "leave out the FORMAT clause, and pass --format instead"}
	}
	// With this on, ClickHouse 26.7 fails on `outcome != ''` in a view of a LowCardinality column.
	settings := clickhouse.Settings{"optimize_functions_to_subcolumns": 0}
	// A user who is already read-only may not set readonly.
	if s.conn.readonly == 0 {
		settings["readonly"] = 1
	}
	return withSettings(ctx, settings), strings.TrimRight(sql, "; \t\r\n"), nil
}

// Bounded returns a context in which the server gives a query limited time and memory.
func Bounded(ctx context.Context, limit time.Duration) context.Context {
	return withSettings(ctx, clickhouse.Settings{"max_execution_time": int(limit.Seconds()), "max_memory_usage": 2 << 30})
}

// QueryParquet runs a user's SQL read-only, and copies the Parquet file that the server makes of the result.
func (s *Store) QueryParquet(ctx context.Context, sql string, out io.Writer) error {
	ctx, sql, err := s.readOnly(ctx, sql)
	if err != nil {
		return err
	}
	file, err := s.conn.QueryFormat(forDriver(ctx, s.conn.readonly), "Parquet", sql)
	if errors.Is(err, clickhouse.ErrFormatNativeUnsupported) {
		return &ServerError{Message: "Parquet needs the server's HTTP port; give --clickhouse an http:// or https:// address"}
	} else if err != nil {
		return describe(err)
	}
	defer file.Close()
	_, err = io.Copy(out, file)
	return describe(err)
}

// Query runs a user's SQL read-only, and streams the result.
func (s *Store) Query(ctx context.Context, sql string, out RowWriter) error {
	ctx, sql, err := s.readOnly(ctx, sql)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	rows, err := s.conn.Query(ctx, sql)
	if err != nil {
		return describe(err)
	}
	defer func() {
		cancel() // or closing would read all the rows that are left
		_ = rows.Close()
	}()
	if err := out.Columns(rows.Columns()); err != nil {
		return err
	}
	types := rows.ColumnTypes()
	targets := make([]any, len(types))
	values := make([]any, len(types))
	for rows.Next() {
		for i, t := range types {
			targets[i] = reflect.New(cmp.Or(t.ScanType(), reflect.TypeFor[any]())).Interface()
		}
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		for i, target := range targets {
			values[i] = reflect.ValueOf(target).Elem().Interface()
			if day, ok := values[i].(time.Time); ok && !strings.Contains(types[i].DatabaseTypeName(), "DateTime") {
				values[i] = day.Format(time.DateOnly)
			}
		}
		if err := out.Row(values); err != nil {
			return err
		}
	}
	return describe(rows.Err())
}

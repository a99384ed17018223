package store

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	chcolumn "github.com/ClickHouse/clickhouse-go/v2/lib/column"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"golang.org/x/sync/singleflight"

	"github.com/crawlsight/crawlsight/internal/base/retry"
)

const (
	pingInterval = time.Second
	// maxSilence ends a call even if the timeout is longer. The caller then tries again.
	maxSilence = time.Minute
)

// A watchdog is a connection pool that cancels its calls when the server stops responding to pings.
// A timeout on the calls themselves could not tell a frozen server from a long query.
type watchdog struct {
	driver.Conn
	timeout  time.Duration
	pings    singleflight.Group
	protocol clickhouse.Protocol
	// readonly is the user's setting of that name.
	readonly uint8
	// insertColumns holds the columns of each INSERT statement. Over HTTP the driver would ask for them each time.
	insertColumns sync.Map
}

// watch returns the context for one call. The call passes its error through finish.
func (w *watchdog) watch(parent context.Context) (ctx context.Context, finish func(error) error) {
	ctx, cancel := context.WithCancelCause(parent)
	go func() {
		for retry.Sleep(ctx, pingInterval) == nil {
			select {
			case <-ctx.Done():
			case ping := <-w.pings.DoChan("", func() (any, error) { return nil, w.awaitPong() }):
				if ping.Err != nil {
					cancel(ping.Err)
				}
			}
		}
	}()
	return ctx, func(err error) error {
		defer cancel(nil)
		if err != nil && ctx.Err() != nil && parent.Err() == nil {
			return context.Cause(ctx)
		}
		return err
	}
}

// awaitPong fails only if the server stays silent. The call itself reports any other error.
func (w *watchdog) awaitPong() error {
	limit := min(max(w.timeout, pingInterval), maxSilence)
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	for ctx.Err() == nil {
		err := w.Conn.Ping(forPing(ctx, w.protocol))
		timedOut := ctx.Err() != nil || isTimeout(err)
		if err == nil || !timedOut {
			return nil
		}
	}
	silence := fmt.Errorf("the database has not responded for %s", limit)
	if limit >= w.timeout {
		return &retry.Outage{Err: silence}
	}
	return silence
}

func (w *watchdog) Ping(ctx context.Context) error {
	ctx, finish := w.watch(ctx)
	return finish(w.Conn.Ping(forPing(ctx, w.protocol)))
}

func (w *watchdog) Exec(ctx context.Context, query string, args ...any) error {
	ctx, finish := w.watch(ctx)
	return finish(w.Conn.Exec(forDriver(ctx, w.readonly), query, args...))
}

func (w *watchdog) Query(ctx context.Context, query string, args ...any) (driver.Rows, error) {
	ctx, finish := w.watch(ctx)
	rows, err := w.Conn.Query(forDriver(ctx, w.readonly), query, args...)
	if err != nil {
		return nil, finish(err)
	}
	return watchedRows{rows, finish}, nil
}

func (w *watchdog) QueryRow(ctx context.Context, query string, args ...any) driver.Row {
	ctx, finish := w.watch(ctx)
	return watchedRow{w.Conn.QueryRow(forDriver(ctx, w.readonly), query, args...), finish}
}

func (w *watchdog) PrepareBatch(
	ctx context.Context, query string, options ...driver.PrepareBatchOption,
) (driver.Batch, error) {
	ctx, finish := w.watch(ctx)
	ctx = forDriver(ctx, w.readonly)
	columns, areKnown := w.insertColumns.Load(query)
	if areKnown {
		ctx = clickhouse.Context(ctx, clickhouse.WithColumnNamesAndTypes(columns.([]clickhouse.ColumnNameAndType)))
	}
	batch, err := w.Conn.PrepareBatch(ctx, query, options...)
	if err != nil {
		return nil, finish(err)
	}
	if !areKnown {
		w.insertColumns.Store(query, column(batch.Columns(), func(c chcolumn.Interface) clickhouse.ColumnNameAndType {
			return clickhouse.ColumnNameAndType{Name: c.Name(), Type: string(c.Type())}
		}))
	}
	return watchedBatch{batch, finish}, nil
}

type watchedRows struct {
	driver.Rows
	finish func(error) error
}

func (r watchedRows) Close() error { return r.finish(r.Rows.Close()) }

func (r watchedRows) Err() error {
	if err := r.Rows.Err(); err != nil {
		return r.finish(err)
	}
	return nil
}

type watchedRow struct {
	driver.Row
	finish func(error) error
}

func (r watchedRow) Scan(into ...any) error    { return r.finish(r.Row.Scan(into...)) }
func (r watchedRow) ScanStruct(into any) error { return r.finish(r.Row.ScanStruct(into)) }

type watchedBatch struct {
	driver.Batch
	finish func(error) error
}

func (b watchedBatch) Send() error  { return b.finish(b.Batch.Send()) }
func (b watchedBatch) Close() error { return b.finish(b.Batch.Close()) }

package store

import (
	"context"
	"maps"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
)

// This file passes ClickHouse settings to queries, if the user may change any.

type settingsKey struct{}

// withSettings adds to the settings for the queries under a context.
func withSettings(ctx context.Context, more clickhouse.Settings) context.Context {
	return context.WithValue(ctx, settingsKey{}, mergeSettings(settingsOf(ctx), more))
}

func settingsOf(ctx context.Context) clickhouse.Settings {
	settings, _ := ctx.Value(settingsKey{}).(clickhouse.Settings)
	return settings
}

func mergeSettings(settings, overrides clickhouse.Settings) clickhouse.Settings {
	all := clickhouse.Settings{}
	maps.Copy(all, settings)
	maps.Copy(all, overrides)
	return all
}

// forDriver gives a context's settings to the driver. A user with readonly=1 may change no setting, so it gets none.
func forDriver(ctx context.Context, readonly uint8) context.Context {
	if readonly == 1 {
		return withoutDeadline{ctx}
	}
	return clickhouse.Context(ctx, clickhouse.WithSettings(mergeSettings(consistentReads, settingsOf(ctx))))
}

// withoutDeadline still ends at its parent's deadline, but hides it. The driver would send it as max_execution_time.
type withoutDeadline struct {
	context.Context //nolint:containedctx // it is a context
}

func (withoutDeadline) Deadline() (time.Time, bool) { return time.Time{}, false }

// forPing is for pings and handshakes, which over HTTP are queries. The native protocol needs their deadline.
func forPing(ctx context.Context, protocol clickhouse.Protocol) context.Context {
	if protocol == clickhouse.HTTP {
		return withoutDeadline{ctx}
	}
	return ctx
}

func dialWithoutSettings(
	ctx context.Context, id int, options *Options, dial clickhouse.Dial,
) (clickhouse.DialResult, error) {
	return clickhouse.DefaultDialStrategy(forPing(ctx, options.Protocol), id, options, dial)
}

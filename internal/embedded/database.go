package embedded

import (
	"context"
	"fmt"
	"net"

	"github.com/ClickHouse/clickhouse-go/v2"
	"go.uber.org/zap"

	"github.com/crawlsight/crawlsight/internal/embedded/chdb"
)

// A Database is the folder's ClickHouse.
type Database struct {
	*sharedServer
	secrets    secrets
	isConfined bool
}

// Database starts the folder's engine or joins it, installing its library first if need be. The caller closes it.
func (f *Folder) Database(ctx context.Context, log *zap.Logger, progress chdb.Progress) (*Database, error) {
	library, err := chdb.Library(ctx, progress)
	if err != nil {
		return nil, err
	}
	s, err := f.share(ctx, databaseDir, log, func(ctx context.Context, dir string) (*server, error) {
		engine, err := chdb.Start(ctx, chdb.Options{
			Library:         library,
			Dir:             dir,
			WriterPassword:  f.secrets.WriterPassword,
			AnalystPassword: f.secrets.AnalystPassword,
		})
		if err != nil {
			return nil, err
		}
		return &server{address: engine.Address, exited: engine.Exited, stop: engine.Stop}, nil
	})
	if err != nil {
		return nil, fmt.Errorf("cannot start the embedded ClickHouse: %w", err)
	}
	return &Database{sharedServer: s, secrets: f.secrets, isConfined: chdb.CanConfine()}, nil
}

// IsConfined reports whether the engine can read no file outside its own folder.
func (d *Database) IsConfined() bool { return d.isConfined }

// Writer returns the options that reach the engine, wherever it is at the time, as the user who may write.
func (d *Database) Writer() clickhouse.Options { return d.as(chdb.Writer, d.secrets.WriterPassword) }

// Analyst is Writer for the user who may only read.
func (d *Database) Analyst() clickhouse.Options { return d.as(chdb.Analyst, d.secrets.AnalystPassword) }

func (d *Database) as(user, password string) clickhouse.Options {
	return clickhouse.Options{
		Protocol:    clickhouse.HTTP,
		Addr:        []string{"localhost"},
		Auth:        clickhouse.Auth{Username: user, Password: password},
		DialContext: func(ctx context.Context, _ string) (net.Conn, error) { return d.dial(ctx) },
	}
}

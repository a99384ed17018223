package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/crawlsight/crawlsight/internal/base/retry"
	"github.com/crawlsight/crawlsight/internal/bus"
	"github.com/crawlsight/crawlsight/internal/embedded"
	"github.com/crawlsight/crawlsight/internal/store"
)

// How long a command waits for an unavailable broker or database, unless --patience says otherwise.
const (
	interactiveRetryTimeout = 20 * time.Second
	unattendedRetryTimeout  = 15 * time.Minute
)

// backend opens the broker and the database. Each is embedded in the data folder unless a flag names a server.
type backend struct {
	app              *app
	data, clickhouse string
	broker           brokerFlags
	retryTimeout     time.Duration

	// These are nil until the embedded broker or database is opened.
	folder   *embedded.Folder
	database *embedded.Database
	closers  []func()
}

func (a *app) newEmbeddedBackend(cmd *cobra.Command) *backend {
	b := &backend{app: a, retryTimeout: interactiveRetryTimeout}
	cmd.Flags().StringVar(&b.data, "data", "",
		"`folder` that stores the runs, for the embedded database and broker (default: your user data folder)")
	_ = cmd.MarkFlagDirname("data") // the flag exists
	return b
}

func (a *app) newBackend(cmd *cobra.Command) *backend {
	b := a.newEmbeddedBackend(cmd)
	cmd.Flags().StringVar(&b.clickhouse, "clickhouse", "",
		"use the ClickHouse server at this `DSN` instead of the embedded database")
	return b
}

func (b *backend) withBrokerFlags(cmd *cobra.Command) *backend {
	b.broker.register(cmd)
	return b
}

func (b *backend) withPatienceFlag(cmd *cobra.Command, defaultTimeout time.Duration) *backend {
	cmd.Flags().DurationVar(&b.retryTimeout, "patience", defaultTimeout,
		"how long to wait for an unavailable broker or database")
	return b
}

func (b *backend) close() {
	for _, closer := range slices.Backward(b.closers) {
		closer()
	}
}

// validate catches a mistyped address before anything is started.
func (b *backend) validate() error {
	if b.clickhouse != "" {
		if _, err := store.ParseDSN(b.clickhouse); err != nil {
			return badInputf("--clickhouse is not a valid DSN: %w", err)
		}
	}
	_, err := b.broker.options()
	return err
}

// hostOf returns the host and port of the first server in an address, without credentials.
func hostOf(address string) string {
	address, _, _ = strings.Cut(address, ",")
	if !strings.Contains(address, "://") {
		address = "//" + address
	}
	if parsed, err := url.Parse(address); err == nil {
		return parsed.Host
	}
	return ""
}

func (b *backend) dataPath() (string, error) {
	if b.data != "" {
		return b.data, nil
	}
	return embedded.DefaultPath()
}

// isEmpty reports whether it is certain that nothing is stored, so that the database need not be started.
func (b *backend) isEmpty() bool {
	path, err := b.dataPath()
	return b.clickhouse == "" && err == nil && !embedded.Exists(path)
}

func (b *backend) openFolder() error {
	if b.folder != nil {
		return nil
	}
	path, err := b.dataPath()
	if err == nil {
		b.folder, err = embedded.Open(path)
	}
	return err
}

// checkSpace fails if the data folder is in use and its disk is full.
func (b *backend) checkSpace() error {
	if b.folder == nil {
		return nil
	}
	return b.folder.CheckSpace()
}

func (b *backend) openBus(ctx context.Context) (*bus.Bus, error) {
	connect, err := b.broker.options()
	if err != nil {
		return nil, err
	}
	options := bus.Options{
		URL:          b.broker.url,
		Connect:      connect,
		Replicas:     int(b.broker.replicas),
		RetryTimeout: b.retryTimeout,
		Log:          b.app.log,
	}
	where := "the broker at " + hostOf(b.broker.url)
	if b.broker.url == "" {
		if err := b.openFolder(); err != nil {
			return nil, err
		}
		if err := b.checkSpace(); err != nil {
			return nil, err
		}
		broker, err := b.folder.Broker(ctx, b.app.log)
		if err != nil {
			return nil, err
		}
		b.closers = append(b.closers, broker.Close)
		where = "the embedded broker"
		options.URL, options.Connect = broker.Connection()
	}
	connected, err := bus.Connect(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("cannot use %s: %w", where, err)
	}
	b.closers = append(b.closers, connected.Close)
	b.app.usesBroker.Store(true)
	return connected, nil
}

// A role is the database user that a command connects as.
type role int

const (
	writer role = iota
	// reader is the same user, for a command on stored runs. The server is not checked for stale reads.
	reader
	// analyst is the embedded database's read-only user, for SQL that the user wrote.
	analyst
)

func (b *backend) openStore(ctx context.Context, as role) (*store.Store, error) {
	if b.clickhouse != "" {
		if err := b.validate(); err != nil {
			return nil, err
		}
		options, _ := store.ParseDSN(b.clickhouse) // validated above
		return b.connect(ctx, *options, "ClickHouse at "+hostOf(b.clickhouse), as == writer)
	}
	if err := b.openFolder(); err != nil {
		return nil, err
	}
	database, err := b.folder.Database(ctx, b.app.log, b.app.status)
	if err != nil {
		return nil, err
	}
	b.database = database
	b.closers = append(b.closers, database.Close)
	migrated, err := b.connect(ctx, database.Writer(), "the embedded ClickHouse", false)
	if err != nil || as != analyst {
		return migrated, err
	}
	return b.connect(ctx, database.Analyst(), "the embedded ClickHouse", false)
}

// openConfinedAnalyst returns a connection for other people's SQL, once the store is open. It returns nil unless
// the database is embedded and confined, since no other is known to keep a query from reading files.
func (b *backend) openConfinedAnalyst(ctx context.Context) (*store.Store, error) {
	if b.database == nil || !b.database.IsConfined() {
		return nil, nil
	}
	return b.connect(ctx, b.database.Analyst(), "the embedded ClickHouse", false)
}

// openExistingStore opens the store for a command that reads a run. It fails early if nothing is stored.
func (b *backend) openExistingStore(ctx context.Context) (*store.Store, error) {
	if b.isEmpty() {
		return nil, badInputf(noRunsMessage)
	}
	return b.openStore(ctx, reader)
}

func (b *backend) connect(
	ctx context.Context, options store.Options, where string, checkWrites bool,
) (*store.Store, error) {
	opened, err := store.Open(ctx, options, store.Guards{Timeout: b.retryTimeout, CheckWrites: checkWrites})
	if err != nil {
		return nil, fmt.Errorf("cannot use %s: %w", where, err)
	}
	b.closers = append(b.closers, opened.Close)
	return opened, nil
}

// openServiceDeps connects to the broker and the database, without waiting for a server that is down.
func (b *backend) openServiceDeps(ctx context.Context) (deps serviceDeps, err error) {
	if deps.bus, err = b.openBus(ctx); err == nil {
		deps.store, err = b.openStore(ctx, writer)
	}
	return b.completeDeps(deps), err
}

// awaitServiceDeps is like openServiceDeps, but waits for an external server that is down.
func (b *backend) awaitServiceDeps(ctx context.Context, withStore bool) (deps serviceDeps, err error) {
	err = retry.Logged(ctx, b.retryTimeout, b.app.log, "waiting for the broker", func() (err error) {
		deps.bus, err = b.openBus(ctx)
		if b.broker.url == "" || bus.IsAuthError(err) || bus.IsLimitError(err) {
			return retry.Final(err)
		}
		return err
	})
	if err == nil && withStore {
		deps.store, err = b.awaitStore(ctx)
	}
	return b.completeDeps(deps), err
}

func (b *backend) awaitStore(ctx context.Context) (db *store.Store, err error) {
	err = retry.Logged(ctx, b.retryTimeout, b.app.log, "waiting for the database", func() (err error) {
		db, err = b.openStore(ctx, writer)
		if b.clickhouse == "" || store.IsPermanentOpenError(err) {
			return retry.Final(err)
		}
		return err
	})
	return db, err
}

func (b *backend) completeDeps(deps serviceDeps) serviceDeps {
	deps.retryTimeout = b.retryTimeout
	if deps.bus != nil {
		deps.limiter = deps.bus.Limiter()
	}
	return deps
}

// databaseName names the database for the log.
func (b *backend) databaseName(inUse bool) string {
	if !inUse {
		return "none"
	}
	return cmp.Or(hostOf(b.clickhouse), "embedded")
}

package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/ClickHouse/clickhouse-go/v2"
	"golang.org/x/sync/errgroup"

	"github.com/crawlsight/crawlsight/internal/base/sorted"
	"github.com/crawlsight/crawlsight/internal/base/text"
)

// This file makes sure that a server of the user's own shows each write to the next read. Scoring depends on that.

// errStaleReads ends the message of a failed check.
var errStaleReads = errors.New("every read must see the last write, so give the address of one server")

// consistentReads are the settings with which a replicated server behaves as a single one does.
var consistentReads = clickhouse.Settings{
	"select_sequential_consistency": 1,
	"use_query_cache":               0,
	"alter_sync":                    1,
	// A replicated table would drop rows that are inserted again after a deletion.
	"insert_deduplicate": 0,
}

// A replica is the server that has answered a query.
type replica struct {
	Host string `ch:"host"`
	ID   string `ch:"id"`
	// IsCloud means ClickHouse Cloud, whose replicas share every table.
	IsCloud bool `ch:"is_cloud"`
}

// checkOneServer fails if the address leads to several servers that do not share their tables.
func (s *Store) checkOneServer(ctx context.Context) error {
	// A load balancer picks a server for each connection or for each request. The driver's handshake is a request too.
	const connections, queriesEach = 6, 2
	const query = `
		SELECT hostName() AS host, toString(serverUUID()) AS id, toBool(getSetting('cloud_mode')) AS is_cloud`
	var mu sync.Mutex
	var replicas []replica
	group, ctx := errgroup.WithContext(ctx)
	for i := range max(connections, len(s.options.Addr)) {
		group.Go(func() error {
			options := s.optionsWithoutDatabase()
			first := i % len(options.Addr)
			options.Addr = slices.Concat(options.Addr[first:], options.Addr[:first])
			conn, err := clickhouse.Open(options)
			if err != nil {
				return err
			}
			defer conn.Close()
			for range queriesEach {
				var r replica
				if err := conn.QueryRow(ctx, query).ScanStruct(&r); err != nil {
					return err
				}
				mu.Lock()
				replicas = append(replicas, r)
				mu.Unlock()
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return checkSharedTables(replicas)
}

func checkSharedTables(replicas []replica) error {
	isOther := func(r replica) bool { return r != replicas[0] && (!r.IsCloud || !replicas[0].IsCloud) }
	if !slices.ContainsFunc(replicas, isOther) {
		return nil
	}
	hosts := sorted.Distinct(column(replicas, func(r replica) string { return r.Host }))
	return fmt.Errorf("the address leads to several servers, on %s; %w", text.ListUpTo(hosts, 3), errStaleReads)
}

// checkReadsOwnWrites catches a replica that lags, and a proxy that buffers inserts.
func (s *Store) checkReadsOwnWrites(ctx context.Context) error {
	const reads = 3
	type row struct {
		Token string `ch:"token"`
	}
	token := rand.Text()
	if err := insert(ctx, s.conn, "write_checks", []row{{token}}); isDenied(err) {
		return nil // the first real write reports that
	} else if err != nil {
		return err
	}
	for range reads {
		found, err := collect[row](ctx, s.conn, `SELECT token FROM write_checks WHERE token = $1`, token)
		if err != nil {
			return err
		} else if len(found) == 0 {
			return fmt.Errorf("a row that was just inserted is not there, as behind a lagging replica or a proxy "+
				"that buffers inserts; %w", errStaleReads)
		}
	}
	return nil
}

package store

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/watch"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/traffic"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// This file stores what a watcher knows of a whole site, and joins it with the inventory and the logs.

type watchStateRow struct {
	Name     string `ch:"name"`
	Revision uint64 `ch:"revision"`
	Document []byte `ch:"document"`
}

// WatchStates returns the state of the named sites that have been watched or, without a name, of all.
func (s *Store) WatchStates(ctx context.Context, names ...string) (map[string]*watch.State, error) {
	states := map[string]*watch.State{}
	condition, args := "true", []any{}
	if len(names) > 0 {
		condition, args = "name IN $1", []any{names}
	}
	return states, scan(ctx, s.conn, func(row *watchStateRow) error {
		states[row.Name] = &watch.State{Revision: row.Revision}
		if err := json.Unmarshal(row.Document, states[row.Name]); err != nil {
			return fmt.Errorf("the stored watch of %s cannot be read: %w", row.Name, err)
		}
		return nil
	}, `SELECT name, revision, document FROM watch_states FINAL WHERE `+condition, args...)
}

// SaveWatchState stores the next revision of a site's state.
func (s *Store) SaveWatchState(ctx context.Context, name string, state *watch.State) error {
	document, err := json.Marshal(state)
	if err != nil {
		return err
	}
	state.Revision++
	return insert(ctx, s.conn, "watch_states", []watchStateRow{{name, state.Revision, document}})
}

// WatchChecks returns a writer for a watcher's checks. The caller must call Flush, and then RefreshWatched.
func (s *Store) WatchChecks(settings *pb.Settings) *CheckWriter {
	w := s.Run(inventory.Watcher, time.Time{}).Checks(settings)
	w.sweep = inventory.Watcher
	return w
}

// RefreshWatched works out a site's status again, with what its watcher has checked. If the site has no scored run,
// the watcher's name, settings and robots.txt stand in for one. Rekey is needed if a run was scored meanwhile.
func (s *Store) RefreshWatched(
	ctx context.Context, name string, settings *pb.Settings, robots *pb.RobotsSnapshot, rekey bool,
) error {
	ctx, site := Streaming(ctx), inventory.SiteID(settings)
	if status, err := s.refresh(ctx, site, nil, rekey); status != nil || err != nil {
		return err
	}
	run := &siteRun{Run: report.NewRun("", time.Now(), settings, report.Done), settings: settings}
	run.Name, run.report = name, &report.Report{}
	_, err := s.saveStatuses(ctx, site, []*siteRun{run}, []*pb.RobotsSnapshot{robots}, nil, rekey)
	return err
}

// EachKnownURL visits each URL of an origin that a site's inventory or its watcher knows, once.
func (s *Store) EachKnownURL(ctx context.Context, name string, settings *pb.Settings, visit func(weburl.URL)) error {
	start := weburl.FromString(settings.StartUrl)
	args := []any{inventory.SiteID(settings), start.Origin() + "/", name}
	var last string
	add := func(row *sourceRow) error {
		if u, err := weburl.Parse(row.URL); err == nil && row.URL != last {
			visit(u)
		}
		last = row.URL
		return nil
	}
	const (
		known   = `SELECT url FROM url_rows WHERE site = $1 AND startsWith(url, $2)`
		watched = `SELECT url FROM watch_rows WHERE name = $3 AND startsWith(url, $2)`
	)
	ctx = Streaming(ctx)
	if err := scan(ctx, s.conn, add, known+` ORDER BY site, url`, args[:2]...); err != nil {
		return err
	}
	return scan(ctx, s.conn, add, watched+` AND url NOT IN (`+known+` AND url IN (`+watched+`)) ORDER BY url`, args...)
}

// A FirstHit is a verified crawler's first request for a URL.
type FirstHit struct {
	Target string    `ch:"target"`
	Bot    string    `ch:"bot"`
	At     time.Time `ch:"first_at"`
	Status uint16    `ch:"first_status"`
}

// FirstHits returns each verified crawler's first request since a time for some of a site's paths, the earliest first.
// It also returns when the site's logs end, which is zero if none has been loaded.
func (s *Store) FirstHits(
	ctx context.Context, site weburl.URL, targets []string, since time.Time,
) (hits []FirstHit, logsEnd time.Time, err error) {
	const lastLoad = `SELECT toUInt32(max(last)) FROM load_rows WHERE realm = $1`
	end, err := scalar[uint32](ctx, s.conn, lastLoad, traffic.SiteKey(site))
	if err != nil || end == 0 {
		return nil, logsEnd, err
	}
	hits, err = collect[FirstHit](ctx, s.conn, `
		SELECT target, bot, min(time) AS first_at, argMin(status, time) AS first_status
		FROM hit_rows
		WHERE realm = $1 AND time >= toDateTime($2) AND verification = 'verified' AND host IN ('', $3) AND target IN $4
		GROUP BY target, bot
		ORDER BY first_at, bot`, traffic.SiteKey(site), since.Unix(), site.Host, forIn(targets))
	return hits, time.Unix(int64(end), 0).UTC(), err
}

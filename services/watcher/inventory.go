package watcher

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.uber.org/zap"
	"google.golang.org/protobuf/proto"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/watch"
	"github.com/crawlsight/crawlsight/internal/bus"
	"github.com/crawlsight/crawlsight/internal/store"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// pauseAfterRefresh keeps the status of a large site from taking much more than a hundredth of the time.
// The first seconds count for less, since a busy database takes that long even for a small site.
func pauseAfterRefresh(took time.Duration) time.Duration {
	return max(10*took, 100*(took-3*time.Second))
}

// An inventoryFeed adds a watcher's checks to the site's inventory, and has the status worked out again.
type inventoryFeed struct {
	checks *store.CheckWriter
	// refreshing lets one site of a process at a time read its whole inventory.
	refreshing           chan struct{}
	refreshAt, notBefore time.Time
	isBusy, needsRekey   bool
}

// keepResult adds a confirmed result to the inventory, and keeps what the page's next check is compared with.
func (s *site) keepResult(
	ctx context.Context, p *watch.Page, chain []aggregate.PageResult, mayChangeStatus bool,
) (err error) {
	if p.Status == watch.Confirming || p.Status == watch.Ignored {
		return nil
	}
	if err := s.addToInventory(ctx, chain, mayChangeStatus); err != nil {
		return err
	}
	p.History, err = proto.Marshal(chain[len(chain)-1].History)
	return err
}

// addToInventory queues checks for savePages.
func (s *site) addToInventory(ctx context.Context, chain []aggregate.PageResult, mayChangeStatus bool) error {
	for _, page := range chain {
		if err := s.inventory.checks.Add(ctx, page); err != nil {
			return err
		}
	}
	if mayChangeStatus {
		bringForward(&s.inventory.refreshAt, time.Now().Add(2*savePause))
	}
	return nil
}

func (s *site) refreshInventory(ctx context.Context, now time.Time) error {
	feed := &s.inventory
	if feed.isBusy || now.Before(feed.notBefore) {
		feed.refreshAt = slices.MaxFunc([]time.Time{feed.notBefore, now.Add(s.entry.Watch)}, time.Time.Compare)
		return nil
	}
	if err := s.savePages(ctx, now); err != nil {
		return err
	}
	feed.isBusy = true
	rekey, robots := feed.needsRekey, s.checker.policy.Load().Snapshot
	s.start(ctx, func() (result, error) {
		select {
		case feed.refreshing <- struct{}{}:
			defer func() { <-feed.refreshing }()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		startedAt := time.Now()
		// A run that is being scored works out the status itself, and may change the URLs' pattern keys.
		wasScoring, err := s.isScoring(ctx)
		isScoring := wasScoring
		if err == nil && !wasScoring {
			if err = s.Store.RefreshWatched(ctx, s.entry.Name, s.checker.Settings(), robots, rekey); err == nil {
				isScoring, err = s.isScoring(ctx)
			}
		}
		took := time.Since(startedAt)
		return func(context.Context) error {
			feed.isBusy = false
			feed.notBefore = time.Now().Add(max(s.every.Slow(), pauseAfterRefresh(took)))
			if !wasScoring {
				feed.needsRekey = isScoring || rekey && err != nil
			}
			if isScoring || err != nil {
				bringForward(&feed.refreshAt, feed.notBefore)
			}
			if err != nil { // the alerts do not depend on it
				s.log.Warn("the site's status will be worked out later", zap.Error(err))
			}
			return nil
		}, nil
	})
	return nil
}

func (s *site) isScoring(ctx context.Context) (bool, error) {
	runs, err := s.Bus.Runs(ctx)
	for _, run := range runs {
		if inventory.SiteID(run.Settings) != inventory.SiteID(s.checker.Settings()) {
			continue
		}
		state, err := run.State(ctx)
		if errors.Is(err, bus.ErrNoRun) || state >= pb.RunState_RUN_STATE_SCORING {
			return true, nil
		} else if err != nil {
			return false, err
		}
	}
	return false, err
}

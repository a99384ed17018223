package scorer

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"go.uber.org/zap"

	"github.com/crawlsight/crawlsight/internal/bus"
	"github.com/crawlsight/crawlsight/internal/frontier"
	"github.com/crawlsight/crawlsight/internal/retry"
	"github.com/crawlsight/crawlsight/internal/weburl"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// sitemapPercent is the share of the page budget that sitemaps get before links have had their turn.
const sitemapPercent = 80

// noBudget stands for a budget of 0, which means no limit.
const noBudget = 1 << 48

// errMovedOn means that another replica has finished the step that this one was taking.
var errMovedOn = errors.New("the run has moved on")

// conduct takes the run through its states. Every step is idempotent and ends in a
// compare-and-set, so any replica can finish one that another began.
func (s *scorer) conduct(ctx context.Context) error {
	steps := []struct {
		in   pb.RunState
		take func(context.Context) error
	}{
		{pb.RunState_RUN_STATE_SEEDING, s.seed},
		{pb.RunState_RUN_STATE_CRAWLING, s.crawl},
		{pb.RunState_RUN_STATE_FINISHING_REDIRECTS, s.finishRedirects},
		{pb.RunState_RUN_STATE_SCORING, s.score},
	}
	for _, step := range steps {
		s.state = step.in
		err := s.stillDue(ctx)
		if err == nil {
			s.run.Log.Debug("entered a state", zap.Stringer("state", step.in))
			err = step.take(ctx)
		}
		if err != nil && !errors.Is(err, errMovedOn) {
			return err
		}
		if err := s.run.Advance(ctx, step.in+1); err != nil {
			return err
		}
	}
	return s.run.Remove(ctx)
}

// stillDue returns errMovedOn if the run has left the state whose step this replica is taking.
func (s *scorer) stillDue(ctx context.Context) error {
	state, err := s.run.State(ctx)
	if errors.Is(err, bus.ErrNoRun) || err == nil && state != s.state {
		return errMovedOn
	}
	return err
}

// seed waits until the sitemaps have been read, and admits their newest entries.
func (s *scorer) seed(ctx context.Context) error {
	if err := s.awaitDrained(ctx); err != nil {
		return err
	}
	share := s.budget() * sitemapPercent / 100
	return s.admit(ctx, func(each func([]*pb.UrlDiscovered) error) error { return s.rows.NewestSitemapEntries(ctx, share, each) })
}

func (s *scorer) budget() uint64 { return cmp.Or(s.run.Settings.Limits.Pages, noBudget) }

// crawl gives the rest of the budget to the sitemaps whenever links run out.
func (s *scorer) crawl(ctx context.Context) error {
	return s.untilNothingNew(ctx, func(admitted uint64) error {
		room := s.budget() - min(s.budget(), admitted)
		return s.admit(ctx, func(each func([]*pb.UrlDiscovered) error) error {
			return s.rows.UnfetchedSitemapEntries(ctx, room, each)
		})
	})
}

// finishRedirects fetches the redirect targets that the budget had no room for: a budget
// spent on redirects must not leave nothing judged. The crawl has drained, so from here on
// nothing is in flight but these, and their links are not followed.
func (s *scorer) finishRedirects(ctx context.Context) error {
	return s.untilNothingNew(ctx, func(uint64) error {
		return s.admit(ctx, func(each func([]*pb.UrlDiscovered) error) error {
			return s.rows.RedirectsOverBudget(ctx, func(targets []*pb.UrlDiscovered) error {
				if err := s.run.LiftBudget(ctx); err != nil {
					return err
				}
				return each(targets)
			})
		})
	})
}

// untilNothingNew calls feed each time that the run has drained, until that admits nothing.
func (s *scorer) untilNothingNew(ctx context.Context, feed func(admitted uint64) error) error {
	for fedAt := uint64(math.MaxUint64); ; {
		if err := s.awaitDrained(ctx); err != nil {
			return err
		}
		urls, err := s.run.URLs(ctx)
		if err != nil || urls.Admitted == fedAt {
			return err
		}
		if err := feed(urls.Admitted); err != nil {
			return err
		}
		fedAt = urls.Admitted
	}
}

// admit passes stored URLs to the frontier.
func (s *scorer) admit(ctx context.Context, read func(each func([]*pb.UrlDiscovered) error) error) error {
	entrance := frontier.New(s.run)
	return s.persist(ctx, func() error {
		return read(func(batch []*pb.UrlDiscovered) error {
			// A replica that lags must not admit what an earlier state called for.
			if err := s.stillDue(ctx); err != nil {
				return err
			}
			leads := make([]frontier.Lead, 0, len(batch))
			for _, found := range batch {
				if u, err := weburl.Parse(found.Url); err == nil {
					leads = append(leads, frontier.Lead{URL: u, Source: found.Source, Referrer: found.Referrer, Hops: found.Hops, PastBudget: found.PastBudget})
				}
			}
			_, err := entrance.Admit(ctx, leads)
			return err
		})
	})
}

// awaitDrained asks often at first, for the sake of small sites, and then less often.
func (s *scorer) awaitDrained(ctx context.Context) error {
	for start := time.Now(); ; {
		if err := s.stillDue(ctx); err != nil {
			return err
		}
		// While the run is seeding, its URLs wait for a fetcher that has not started yet.
		if drained, err := s.run.Drained(ctx, s.state != pb.RunState_RUN_STATE_SEEDING); drained || err != nil {
			return err
		}
		if err := retry.Sleep(ctx, min(20*time.Millisecond+time.Since(start)/20, time.Second)); err != nil {
			return err
		}
	}
}

package audit

import (
	"context"
	"errors"
	"time"

	"github.com/crawlsight/crawlsight/internal/bus"
	"github.com/crawlsight/crawlsight/internal/retry"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

const (
	statePoll    = 25 * time.Millisecond
	progressPoll = 250 * time.Millisecond
	// rateWindow is how many observations the rate is taken over.
	rateWindow = 40
)

// Progress is a run's state at one moment.
type Progress struct {
	State pb.RunState
	// Done and Waiting count sitemap files while the run is seeding, and then URLs.
	Done, Waiting uint64
	// Rate is in items a second, and Left the time that those now waiting will take. Both are 0 until known.
	Rate float64
	Left time.Duration
}

type observation struct {
	at   time.Time
	done uint64
}

// Follow calls show a few times a second until the run has been scored and removed, or show fails.
func Follow(ctx context.Context, run *bus.Run, show func(Progress) error) error {
	var history []observation
	var shownAt time.Time
	var previous pb.RunState
	for {
		state, err := run.State(ctx)
		if errors.Is(err, bus.ErrNoRun) {
			return nil
		} else if err != nil {
			return err
		}
		if state != previous {
			history, previous = nil, state
		}
		if time.Since(shownAt) >= progressPoll {
			progress := Progress{State: state}
			// The streams may vanish between two looks, and a display is not worth waiting for.
			if tally, err := tally(ctx, run, state); err == nil {
				history = append(history[max(0, len(history)-rateWindow):], observation{time.Now(), tally.Admitted - tally.Waiting})
				progress.measure(history, tally.Waiting)
			}
			if err := show(progress); err != nil {
				return err
			}
			shownAt = time.Now()
		}
		if err := retry.Sleep(ctx, statePoll); err != nil {
			return err
		}
	}
}

func tally(ctx context.Context, run *bus.Run, state pb.RunState) (bus.Tally, error) {
	ctx, cancel := context.WithTimeout(ctx, progressPoll)
	defer cancel()
	switch {
	case state == pb.RunState_RUN_STATE_SEEDING:
		return run.Sitemaps(ctx)
	case state < pb.RunState_RUN_STATE_SCORING:
		return run.URLs(ctx)
	}
	return bus.Tally{}, nil
}

func (p *Progress) measure(history []observation, waiting uint64) {
	first, last := history[0], history[len(history)-1]
	p.Done, p.Waiting = last.done, waiting
	if last.done > first.done {
		p.Rate = float64(last.done-first.done) / last.at.Sub(first.at).Seconds()
		p.Left = time.Duration(float64(waiting) / p.Rate * float64(time.Second))
	}
}

package coordinator

import (
	"cmp"
	"context"
	"errors"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/bus/frontier"
	"github.com/crawlsight/crawlsight/internal/model/runconfig"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// A workSource gives a drained run more work, from what is stored. It is idempotent.
type workSource func(context.Context) error

// admitRedirectTargets admits the targets that the budget had no room for. Otherwise a budget that was spent on
// redirects would leave no page to judge. The targets' own links are not followed.
func (c *coordinator) admitRedirectTargets(ctx context.Context) error {
	if c.isOutOfTime() {
		return nil
	}
	admit := c.admitter(ctx)
	return c.run.Rows.RedirectsOverBudget(ctx, func(targets []*pb.UrlDiscovered) error {
		if err := c.run.LiftBudget(ctx); err != nil {
			return err
		}
		return admit(targets)
	})
}

// admitter returns a function that passes stored URLs to the frontier.
func (c *coordinator) admitter(ctx context.Context) func([]*pb.UrlDiscovered) error {
	urls := frontier.New(c.run.Settings, c.run.Run)
	return func(batch []*pb.UrlDiscovered) error {
		// A replica that lags must not admit what an earlier state called for.
		if err := c.requireCurrent(ctx); err != nil {
			return err
		}
		links := make([]frontier.Link, 0, len(batch))
		for _, found := range batch {
			u, err := weburl.Parse(found.Url)
			if err != nil {
				continue
			}
			links = append(links, frontier.Link{
				URL:        u,
				Source:     found.Source,
				Referrer:   found.Referrer,
				Hops:       found.Hops,
				PastBudget: found.PastBudget,
				PlannedFor: found.PlannedFor,
			})
		}
		return urls.Admit(ctx, links)
	}
}

// sample returns the source that requests renders or probes of sampled pages, or nil if that stage is off.
func (c *coordinator) sample(purpose aggregate.Purpose) workSource {
	settings := c.run.Settings
	sampling, offer := settings.Render, c.run.OfferRender
	if purpose == aggregate.ForProbing {
		sampling, offer = settings.UaDiff, c.run.OfferProbe
	}
	if !runconfig.IsOn(sampling) {
		return nil
	}
	followLinks := c.state == pb.RunState_RUN_STATE_CRAWLING && !settings.ListOnly
	return func(ctx context.Context) error {
		if purpose != aggregate.ForProbing && hasPassed(c.run.RenderDeadline()) {
			return nil
		}
		evidence, err := c.samplingInput(ctx, purpose, sampling)
		if err == nil {
			err = aggregate.Pick(c.run.Rules, evidence, purpose, func(url string) error {
				if err := c.requireCurrent(ctx); err != nil {
					return err
				}
				return offer(ctx, &pb.PagePicked{Url: url, FollowLinks: followLinks})
			})
		}
		return unlessBadEvidence(err)
	}
}

func (c *coordinator) samplingInput(
	ctx context.Context, purpose aggregate.Purpose, sampling pb.Sampling,
) (aggregate.Evidence, error) {
	urls, err := c.run.URLs(ctx)
	// Only the templates' samples depend on what earlier runs know.
	if err == nil && purpose != aggregate.ForLinks {
		err = c.run.Rows.AddWhatIsKnown(ctx, c.run.Settings)
	}
	if err != nil {
		return aggregate.Evidence{}, err
	}
	return c.run.Rows.SamplingInput(ctx, c.run.Settings, urls.Admitted, sampling)
}

// requestChecks requests the site's other files and its private URLs. Their results lead to no further work.
func (c *coordinator) requestChecks(ctx context.Context) error {
	evidence, err := c.run.Rows.DiscoveryInput(ctx, c.run.Settings)
	if err == nil {
		err = aggregate.Checks(evidence, func(check *pb.CheckRequested) error {
			if err := c.requireCurrent(ctx); err != nil {
				return err
			}
			return c.run.OfferCheck(ctx, check)
		})
	}
	return unlessBadEvidence(err)
}

func (c *coordinator) requestDiscovery(ctx context.Context) error {
	paid, err := c.run.Rows.PaymentRequiredURLs(ctx)
	if err = cmp.Or(err, c.requireCurrent(ctx)); err != nil {
		return err
	}
	return c.run.OfferCheck(ctx, aggregate.DiscoveryRequest(c.run.Settings, paid))
}

// unlessBadEvidence drops an error that scoring will meet too, and for which it will fail the run.
func unlessBadEvidence(err error) error {
	if errors.Is(err, aggregate.ErrEvidence) {
		return nil
	}
	return err
}

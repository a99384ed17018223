package bus

import (
	"context"
	"errors"
	"slices"

	"github.com/nats-io/nats.go/jetstream"
	"google.golang.org/protobuf/proto"

	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// offersInFlight is how many publishes share one round trip.
const offersInFlight = 256

// An Offer is a URL for url.discovered, with the host whose queue it joins.
type Offer struct {
	Host  string
	Found *pb.UrlDiscovered
}

func (r *Run) subjectOf(o Offer) string {
	return urls.subjectIn(r.ID, hostToken(o.Host), idOf(o.Found.Url))
}

// OfferURLs publishes to url.discovered in order, and returns each offer's admission.
// Only the frontier calls it.
func (r *Run) OfferURLs(ctx context.Context, offers []Offer) ([]Admission, error) {
	admissions := make([]Admission, len(offers))
	for done := 0; done < len(offers); {
		n, err := r.offerSome(ctx, offers[done:min(len(offers), done+offersInFlight)], admissions[done:])
		if err != nil {
			return nil, err
		}
		done += n
		// A spent budget stays spent, so new hosts need no queue.
		for admissions[done-1] == Full && done < len(offers) && !r.knowsHost(offers[done].Host) {
			admissions[done] = Full
			done++
		}
	}
	return admissions, nil
}

// offerSome offers URLs up to the next new host, and returns how many it offered. The first is always offered.
func (r *Run) offerSome(ctx context.Context, offers []Offer, admissions []Admission) (int, error) {
	isNewHost := func(o Offer) bool { return o.Host != offers[0].Host && !r.knowsHost(o.Host) }
	if next := slices.IndexFunc(offers[1:], isNewHost); next >= 0 {
		offers = offers[:next+1]
	}
	pending := make([]jetstream.PubAckFuture, len(offers))
	for i, o := range offers {
		if queued, err := r.ensureHostQueue(ctx, o.Host); err != nil {
			return 0, err
		} else if !queued {
			admissions[i] = NoQueue
		} else if payload, err := proto.Marshal(o.Found); err == nil {
			pending[i], _ = r.bus.js.PublishAsync(r.subjectOf(o), payload) // nil on error, and offered again below
		}
	}
	for i, o := range offers {
		if admissions[i] == NoQueue {
			continue
		}
		var err error
		if admissions[i], err = awaitAck(ctx, pending[i]); err != nil {
			if admissions[i], err = r.offer(ctx, r.subjectOf(o), o.Found); err != nil {
				return 0, err
			}
		}
		if admissions[i] == Stored && r.GoesFirst(o.Found) {
			if err := r.OfferFirst(ctx, o.Found); err != nil {
				return 0, err
			}
		}
	}
	return len(offers), nil
}

func awaitAck(ctx context.Context, pending jetstream.PubAckFuture) (Admission, error) {
	if pending == nil {
		return 0, errors.New("not sent")
	}
	select {
	case <-pending.Ok():
		return Stored, nil
	case err := <-pending.Err():
		return admissionOf(err)
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

// ensureHostQueue creates a host's consumer ahead of its first URL. Otherwise the run could
// look drained while that URL has no consumer.
func (r *Run) ensureHostQueue(ctx context.Context, host string) (queued bool, err error) {
	if known, ok := r.hosts.Load(host); ok {
		return known.(bool), nil
	}
	bucket, err := r.openBucket(ctx)
	if err != nil {
		return false, err
	}
	err = r.bus.withTimeout(ctx, "adding a host", func(ctx context.Context) error {
		token := hostToken(host)
		err := r.createQueue(ctx, hostQueue(token))
		queued = err == nil
		if queued {
			_, err = bucket.PutString(ctx, hostKey+token, host)
			err = r.bus.growIfFull(ctx, runBucket(r.ID).subject(hostKey+token), err)
		} else if errors.Is(err, jetstream.ErrMaximumConsumersLimit) {
			return nil
		}
		return err
	})
	if err == nil {
		r.hosts.Store(host, queued)
	}
	return queued, err
}

func (r *Run) knowsHost(host string) bool {
	_, known := r.hosts.Load(host)
	return known
}

// HasURL reports whether a URL has been admitted.
func (r *Run) HasURL(ctx context.Context, o Offer) (has bool, err error) {
	err = r.bus.withTimeout(ctx, "looking up a URL", func(ctx context.Context) error {
		s, err := r.bus.js.Stream(ctx, urls.nameIn(r.ID))
		if err == nil {
			_, err = s.GetLastMsgForSubject(ctx, r.subjectOf(o))
		}
		has = err == nil
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil
		}
		return err
	})
	return has, err
}

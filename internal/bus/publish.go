package bus

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"google.golang.org/protobuf/proto"

	"github.com/crawlsight/crawlsight/internal/base/retry"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// Publishing to a full stream is retried with a growing pause.
const (
	firstBackoff = 20 * time.Millisecond
	maxBackoff   = time.Second
)

// An Admission is a stream's reply to a publish.
type Admission int

// The possible admissions.
const (
	Stored  Admission = iota
	Seen              // the set has it already
	Full              // over the budget or the backlog limit; a full cluster reports this for seen items too
	NoQueue           // the run has reached its limit of hosts
)

// admissionOf reads a PubAck's error. The two rejections share a code and differ only in their text.
func admissionOf(err error) (Admission, error) {
	if api, ok := errors.AsType[*jetstream.APIError](err); ok && api.ErrorCode == codeStoreFailed {
		switch {
		case strings.Contains(api.Description, "maximum messages per subject exceeded"):
			return Seen, nil
		case strings.Contains(api.Description, "maximum messages exceeded"):
			return Full, nil
		}
	}
	return Stored, err
}

// offer publishes a message and returns once the stream has replied.
func (r *Run) offer(ctx context.Context, subject string, message proto.Message) (admission Admission, err error) {
	payload, err := proto.Marshal(message)
	if err != nil {
		return 0, err
	}
	err = r.bus.withTimeout(ctx, "publishing", func(ctx context.Context) error {
		_, err := r.bus.js.Publish(ctx, subject, payload)
		if admission, err = admissionOf(err); errors.Is(err, nats.ErrMaxPayload) {
			return retry.Final(err)
		}
		if isOutOfBytes(err) && isBacklog(subject) {
			admission = Full
			return nil
		}
		return r.bus.growIfFull(ctx, subject, err)
	})
	return admission, err
}

// send publishes to a stream between two stages, waiting for room if it is full.
func (r *Run) send(ctx context.Context, to stream, message proto.Message) error {
	for pause := firstBackoff; ; pause = min(pause+pause/2, maxBackoff) {
		if admission, err := r.offer(ctx, to.subjectIn(r.ID), message); err != nil || admission == Stored {
			return err
		}
		if err := retry.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// PublishPage publishes to page.fetched.
func (r *Run) PublishPage(ctx context.Context, page *pb.PageFetched) error {
	return r.send(ctx, pages, page)
}

// PublishRender publishes to page.rendered.
func (r *Run) PublishRender(ctx context.Context, page *pb.PageRendered) error {
	return r.send(ctx, renders, page)
}

// PublishResults publishes any number of a stage's results to findings.emitted.
func (r *Run) PublishResults(ctx context.Context, results ...*pb.StageResult) error {
	return inChunks(results, func(chunk []*pb.StageResult) error {
		return r.send(ctx, findings, &pb.FindingsEmitted{Results: chunk})
	})
}

// PublishSitemapEntries publishes any number of entries to findings.emitted.
func (r *Run) PublishSitemapEntries(ctx context.Context, entries []*pb.SitemapEntry) error {
	return inChunks(entries, func(chunk []*pb.SitemapEntry) error {
		return r.send(ctx, findings, &pb.FindingsEmitted{SitemapEntries: chunk})
	})
}

// PublishSkipped publishes any number of skipped URLs to findings.emitted.
func (r *Run) PublishSkipped(ctx context.Context, skipped []*pb.SkippedUrl) error {
	return inChunks(skipped, func(chunk []*pb.SkippedUrl) error {
		return r.send(ctx, findings, &pb.FindingsEmitted{Skipped: chunk})
	})
}

// inChunks splits a list so that each chunk stays far below the broker's 1 MiB limit.
// An item that is larger than a chunk is sent alone.
func inChunks[M proto.Message](list []M, send func([]M) error) error {
	const chunkBytes = 64 << 10
	for len(list) > 0 {
		n := 1
		for size := proto.Size(list[0]); n < len(list); n++ {
			size += proto.Size(list[n])
			if size > chunkBytes {
				break
			}
		}
		if err := send(list[:n]); err != nil {
			return err
		}
		list = list[n:]
	}
	return nil
}

// OfferOrigin queues an origin for its robots.txt to be fetched. Duplicates are ignored.
func (r *Run) OfferOrigin(ctx context.Context, origin string) error {
	_, err := r.offer(ctx, origins.subjectIn(r.ID, idOf(origin)), &pb.OriginDiscovered{Origin: origin})
	return err
}

// OfferSitemap queues a sitemap to be read. Duplicates are ignored.
func (r *Run) OfferSitemap(ctx context.Context, found *pb.SitemapDiscovered) (Admission, error) {
	return r.offer(ctx, sitemaps.subjectIn(r.ID, idOf(found.Url)), found)
}

// DeferFetch queues a URL to be fetched again after a delay. Duplicates with the same delay are ignored.
func (r *Run) DeferFetch(ctx context.Context, later *pb.FetchDeferred) error {
	id := idOf(fmt.Sprint(later.Delay.AsDuration(), " ", later.Failure.Discovered.Url))
	_, err := r.offer(ctx, deferred.subjectIn(r.ID, id), later)
	return err
}

// OfferRender queues a page to be rendered. Duplicates are ignored.
func (r *Run) OfferRender(ctx context.Context, picked *pb.PagePicked) error {
	_, err := r.offer(ctx, toRender.subjectIn(r.ID, idOf(picked.Url)), picked)
	return err
}

// OfferProbe queues a page to be probed. Duplicates are ignored.
func (r *Run) OfferProbe(ctx context.Context, picked *pb.PagePicked) error {
	_, err := r.offer(ctx, toProbe.subjectIn(r.ID, idOf(picked.Url)), picked)
	return err
}

// OfferCheck queues a URL to be checked as a file, a private route or a whole site. Duplicates are ignored.
func (r *Run) OfferCheck(ctx context.Context, check *pb.CheckRequested) error {
	asRoute := check.Check == pb.Check_CHECK_ONE_AGENT || check.Check == pb.Check_CHECK_ALL_AGENTS
	asSite := check.Check == pb.Check_CHECK_SURVEY
	id := idOf(fmt.Sprint(asRoute, asSite, check.Url))
	_, err := r.offer(ctx, toCheck.subjectIn(r.ID, id), check)
	return err
}

package bus

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"github.com/crawlsight/crawlsight/internal/model/crawlresult"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// singleRenderTimeout allows for a wait for a tab and for the site's rate limit.
const singleRenderTimeout = 2 * time.Minute

// RequestRender has any renderer render one page. If none does, the outcome says so. It fails only if ctx is done.
func (b *Bus) RequestRender(ctx context.Context, request *pb.RenderRequest) (*pb.PageRendered, error) {
	payload, err := proto.Marshal(request)
	if err != nil {
		return nil, err
	}
	waiting, cancel := context.WithTimeout(ctx, singleRenderTimeout)
	defer cancel()
	reply, err := b.conn.RequestWithContext(waiting, singleRenderSubject, payload)
	page := &pb.PageRendered{}
	switch {
	case errors.Is(err, nats.ErrNoResponders):
		page = crawlresult.Unrendered(request.Url, pb.RenderOutcome_RENDER_OUTCOME_NO_BROWSER, "no renderer is running")
	case err != nil || proto.Unmarshal(reply.Data, page) != nil:
		page = crawlresult.Unrendered(request.Url, pb.RenderOutcome_RENDER_OUTCOME_FAILED, "the renderer did not reply")
	}
	return page, ctx.Err()
}

// ServeRenderRequests replies to RequestRender until ctx is done. It takes no new request once the process drains.
func (b *Bus) ServeRenderRequests(
	ctx context.Context, workers int, render func(context.Context, *pb.RenderRequest) (*pb.PageRendered, error),
) error {
	var group errgroup.Group
	group.SetLimit(workers)
	subscription, err := b.conn.QueueSubscribeSync(singleRenderSubject, "renderer")
	if err != nil {
		return err
	}
	pulling, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(b.pulling, stop)()
	for pulling.Err() == nil && subscription.IsValid() {
		msg, err := subscription.NextMsgWithContext(pulling)
		request := &pb.RenderRequest{}
		if err != nil || proto.Unmarshal(msg.Data, request) != nil || request.Settings == nil {
			continue
		}
		group.Go(func() error {
			if !b.working.TryRLock() {
				return nil
			}
			defer b.working.RUnlock()
			ctx, cancel := context.WithTimeout(ctx, singleRenderTimeout)
			defer cancel()
			page, err := render(ctx, request)
			if err != nil {
				page = crawlresult.Unrendered(request.Url, pb.RenderOutcome_RENDER_OUTCOME_FAILED, err.Error())
			}
			if reply, err := proto.Marshal(page); err == nil {
				_ = msg.Respond(reply) // the requester's timeout reports a lost reply
			}
			return nil
		})
	}
	_ = subscription.Unsubscribe() // that fails only once the connection is closed
	return group.Wait()
}

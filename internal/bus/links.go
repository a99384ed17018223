package bus

import (
	"context"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"
	"google.golang.org/protobuf/proto"

	"github.com/crawlsight/crawlsight/internal/model/linkblock"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// PublishLinks publishes any number of blocks to links.found.
func (r *Run) PublishLinks(ctx context.Context, blocks []*pb.LinkBlock) error {
	if !r.KeepsLinks {
		return nil
	}
	return inChunks(blocks, func(chunk []*pb.LinkBlock) error {
		return r.send(ctx, links, &pb.LinksFound{Blocks: chunk})
	})
}

// A LinkSender sends the link blocks of pages, and leaves out those that it has sent lately.
// It is safe for concurrent use.
type LinkSender struct {
	run  *Run
	sent *lru.Cache[uint64, struct{}]
}

// LinkSender returns a sender that has sent nothing.
func (r *Run) LinkSender() *LinkSender {
	const maxRemembered = 1 << 14
	sent, _ := lru.New[uint64, struct{}](maxRemembered) // fails only for a size below 1
	return &LinkSender{r, sent}
}

// SendWith gives a page its blocks, and then has it published. Small blocks travel with the page, and are passed on
// to links.found in batches: a message for each page would cost more than all the other work on its links.
func (s *LinkSender) SendWith(
	ctx context.Context, page *pb.PageFetched, blocks []*pb.LinkBlock, publish func() error,
) error {
	const maxBytesWithPage = 32 << 10
	page.LinkBlocks, page.HasLinkBlocks = linkblock.IDs(blocks), s.run.KeepsLinks
	blocks = slices.DeleteFunc(blocks, func(block *pb.LinkBlock) bool {
		_, wasSent := s.sent.Get(block.Id)
		return wasSent
	})
	if proto.Size(&pb.LinksFound{Blocks: blocks}) <= maxBytesWithPage {
		page.NewLinkBlocks = blocks
	} else if err := s.run.PublishLinks(ctx, blocks); err != nil {
		return err
	}
	if err := publish(); err != nil {
		return err
	}
	for _, block := range blocks {
		s.sent.Add(block.Id, struct{}{})
	}
	return nil
}

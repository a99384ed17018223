package robots

import (
	"cmp"
	"context"

	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/linkblock"
	"github.com/crawlsight/crawlsight/internal/model/urlscope"
	"github.com/crawlsight/crawlsight/pkg/sitemap"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

const maxCodeBytes = 64

// An alternateWriter publishes the hreflang links of one sitemap. Its user calls flush after the last entry.
//
// Their targets are recorded as links that await their turn, so the plan takes them from the database.
type alternateWriter struct {
	queue   SitemapQueue
	scope   urlscope.Scope
	sitemap string

	// sent holds the ids of the file's blocks. All versions of a page have the same block.
	sent    map[uint64]bool
	blocks  []*pb.LinkBlock
	targets []*pb.SkippedUrl
}

// add gives an entry the ids of its blocks.
func (w *alternateWriter) add(
	ctx context.Context, u weburl.URL, alternates []sitemap.Alternate, entry *pb.SitemapEntry,
) error {
	if len(alternates) == 0 || !w.scope.HasHost(u) {
		return nil
	}
	var builder linkblock.Builder
	var targets []weburl.URL
	for _, alternate := range alternates {
		if target, ok := u.Base("").Resolve(alternate.Href); ok && !target.TooLong() {
			code := text.Clip(alternate.Hreflang, maxCodeBytes)
			builder.Add(linkblock.Hreflang, linkblock.Link{Target: target, Anchor: code, Rel: "alternate"})
			targets = append(targets, target)
		}
	}
	if w.sent == nil {
		w.sent = map[uint64]bool{}
	}
	unsent := len(w.blocks)
	for _, block := range builder.Blocks() {
		if entry.LinkBlocks = append(entry.LinkBlocks, block.Id); !w.sent[block.Id] {
			w.sent[block.Id], w.blocks = true, append(w.blocks, block)
		}
	}
	if len(w.blocks) > unsent {
		w.addTargets(u, targets)
	}
	if len(w.targets)+len(w.blocks) < entriesPerPublish {
		return nil
	}
	return w.flush(ctx)
}

func (w *alternateWriter) addTargets(listed weburl.URL, targets []weburl.URL) {
	const source = pb.Source_SOURCE_ALTERNATE
	for _, target := range targets {
		if target != listed {
			w.targets = append(w.targets, &pb.SkippedUrl{
				Discovered: &pb.UrlDiscovered{Url: target.String(), Source: source, Referrer: w.sitemap},
				Reason:     cmp.Or(w.scope.SkipReason(target, source), pb.SkipReason_SKIP_REASON_OVER_BUDGET),
			})
		}
	}
}

func (w *alternateWriter) flush(ctx context.Context) error {
	blocks, targets := w.blocks, w.targets
	w.blocks, w.targets = nil, nil
	return cmp.Or(w.queue.PublishLinks(ctx, blocks), w.queue.PublishSkipped(ctx, targets))
}

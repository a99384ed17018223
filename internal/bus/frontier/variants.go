package frontier

import (
	"context"

	"github.com/crawlsight/crawlsight/internal/base/weburl"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// sessionVariants is how many session ids one URL is crawled with, where the id cannot be removed from it.
const sessionVariants = 2

// A variantLimit caps the links that look like variants of one URL. The zero value caps nothing.
type variantLimit struct {
	// key is what the variants have in common.
	key      string
	maxCount int
	reason   pb.SkipReason
}

// variantLimitOf returns the limit on a link's variants. Tags are the parameters that its page adds to every link.
func (f *Frontier) variantLimitOf(link weburl.URL, tags weburl.LinkTags) variantLimit {
	if masked := tags.Mask(link); masked != link {
		return variantLimit{
			key:      "session " + masked.String(),
			maxCount: sessionVariants,
			reason:   pb.SkipReason_SKIP_REASON_SESSION_VARIANTS,
		}
	}
	if link.Query != "" {
		return variantLimit{
			key:      link.WithPath(link.Path).String(),
			maxCount: int(f.limits.QueryVariants),
			reason:   pb.SkipReason_SKIP_REASON_QUERY_VARIANTS,
		}
	}
	return variantLimit{}
}

func tagsIn(found []Link) weburl.LinkTags {
	urls := make([]weburl.URL, len(found))
	for i, link := range found {
		urls[i] = link.URL
	}
	return weburl.FindLinkTags(weburl.FromString(found[0].Referrer), urls)
}

// offerVariant offers a link unless its limit has been reached. The count is not part
// of the publish, so each further replica or crash may let one more variant in.
func (f *Frontier) offerVariant(ctx context.Context, d *decision, limit variantLimit) (err error) {
	f.variantsMu.Lock()
	defer f.variantsMu.Unlock()
	count, known := f.variants.Get(limit.key)
	if !known {
		if count, err = f.queue.CountVariants(ctx, limit.key, 0); err != nil {
			return err
		}
	}
	if count >= limit.maxCount {
		var admitted bool
		if admitted, err = f.queue.HasURL(ctx, d.offer()); !admitted {
			d.reason = limit.reason
		}
	} else if err = f.offer(ctx, d); d.stored {
		count, err = f.queue.CountVariants(ctx, limit.key, 1)
	}
	if err == nil {
		f.variants.Add(limit.key, count)
	}
	return err
}

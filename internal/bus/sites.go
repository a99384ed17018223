package bus

import (
	"context"

	"google.golang.org/protobuf/proto"

	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// SiteWrites signals the writes to a site's record until stop is called. A signal comes before its write is stored,
// and some may be missed.
func (b *Bus) SiteWrites(name string) (writes <-chan struct{}, stop func(), err error) {
	return b.writesTo(sitesBucket, idOf(name))
}

// UpdateSite changes a site's record by compare-and-set, and returns the record. Change may be called more than once,
// and receives an empty record for a new site. An unchanged record is not written.
func (b *Bus) UpdateSite(
	ctx context.Context,
	name string,
	change func(*pb.SiteTurn) error,
) (turn *pb.SiteTurn, err error) {
	err = b.updateKey(ctx, b.sites, idOf(name), func(stored []byte) ([]byte, error) {
		before := &pb.SiteTurn{}
		if err := proto.Unmarshal(stored, before); err != nil {
			return nil, err
		}
		turn = proto.CloneOf(before)
		if err := change(turn); err != nil || proto.Equal(before, turn) {
			return nil, err
		}
		return proto.Marshal(turn)
	})
	return turn, err
}

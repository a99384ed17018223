package ingest

import (
	"encoding/binary"
	"net/netip"

	"github.com/zeebo/xxh3"

	"github.com/crawlsight/crawlsight/internal/logs/accesslog"
)

// duplicateWindow is how many hits apart two identical lines may be in a file, and still count as two.
const duplicateWindow = 100_000

// A hitIdentifier gives a line the same id in any copy of its file: grown, rotated, compressed or renamed.
// A crawler may repeat a request within a second, so the id also counts the identical lines before it in its file.
type hitIdentifier struct {
	recent, older map[uint64]uint64
	buffer        []byte
}

func (i *hitIdentifier) reset() {
	i.recent = map[uint64]uint64{}
	i.older = nil
}

// next returns the id of the file's next hit. It ignores the fields after the user agent, which may be half written.
// It returns false for a further line about a request that the file has had.
//
// The other hashed fields are stored, so a full address could be recovered from the id by brute force.
// The hash therefore takes only the network, and four bits of the address to tell neighbours apart.
func (i *hitIdentifier) next(e *accesslog.Entry, peer netip.Addr) (id uint64, isNew bool) {
	network := networkOf(peer).Addr().As16()
	b := append(append(i.buffer[:0], network[:]...), peer.As16()[15]&0x0f)
	for _, number := range [...]uint64{uint64(e.Time.UnixNano()), uint64(e.Status), e.Bytes} {
		b = binary.LittleEndian.AppendUint64(b, number)
	}
	for _, field := range [...][]byte{e.Method, e.Target, e.UserAgent} {
		b = append(append(b, field...), 0)
	}
	b = append(b, e.RequestID...)
	i.buffer = b
	hash := xxh3.Hash(b)
	before := max(i.recent[hash], i.older[hash])
	if len(i.recent) == duplicateWindow {
		i.older = i.recent
		i.recent = make(map[uint64]uint64, duplicateWindow)
	}
	i.recent[hash] = before + 1
	return hash + before, before == 0 || len(e.RequestID) == 0
}

// Package linkblock groups a page's links into blocks that are named by their content.
// A menu that every page repeats is then sent and stored once, and a page's links are stored again only if they change.
package linkblock

import (
	"slices"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/pkg/pagefacts"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// maxBytes keeps a block well within one message.
const maxBytes = 128 << 10

// A Kind is what the links of a block do.
type Kind uint8

// The kinds. Their values are stored.
const (
	InContent Kind = iota
	InNavigation
	Canonical
	Hreflang
	AMP
	Redirect
)

// IsAnchor reports whether a reader can click on the links.
func (k Kind) IsAnchor() bool { return k <= InNavigation }

// IsAlternate reports whether the links name other versions of the page.
func (k Kind) IsAlternate() bool { return k == Hreflang || k == AMP }

var kindNames = []string{"anchor", "anchor", "canonical", "alternate", "alternate", "redirect"}

// An ID is a hash of a block. Its lowest bits say what the graph must know of the block, which then reads only ids.
type ID uint64

const (
	// KindBits is the bits of an ID that hold its Kind.
	KindBits    = 7
	nofollowBit = 8
)

// Kind returns the kind of the block's links.
func (id ID) Kind() Kind { return Kind(id & KindBits) }

// IsNofollow reports whether the block's links ask crawlers not to follow them.
func (id ID) IsNofollow() bool { return id&nofollowBit != 0 }

// A Link is one link of a page. Anchor is the code of a hreflang link.
type Link struct {
	Target      weburl.URL
	Anchor, Rel string
}

// A Builder makes the blocks of one page. The zero value is ready for use.
type Builder struct {
	groups []*group
	done   []*pb.LinkBlock
}

type groupKey struct {
	kind       Kind
	zone       pagefacts.Zone
	isNofollow bool
}

// A group is a block that is being filled.
type group struct {
	groupKey
	targets, anchors, rels []byte
}

// spareGroups holds empty groups, whose buffers need not grow again for each page.
var spareGroups = sync.Pool{New: func() any { return new(group) }}

var positions = [pagefacts.Zones]string{
	pagefacts.Main:        "content",
	pagefacts.Unmarked:    "content",
	pagefacts.Menu:        "navigation",
	pagefacts.Breadcrumbs: "navigation",
	pagefacts.Sidebar:     "sidebar",
	pagefacts.Footer:      "footer",
}

// AddAnchor adds a link that a reader can click on.
func (b *Builder) AddAnchor(zone pagefacts.Zone, link Link) {
	key := groupKey{kind: InNavigation, zone: zone, isNofollow: pagefacts.IsNofollow(link.Rel)}
	if positions[zone] == "content" {
		key.kind = InContent
	}
	b.add(key, link)
}

// Add adds a link of any other kind.
func (b *Builder) Add(kind Kind, link Link) {
	link.Anchor = strings.Join(strings.Fields(link.Anchor), " ")
	b.add(groupKey{kind: kind}, link)
}

func (b *Builder) add(key groupKey, link Link) {
	if link.Target.TooLong() {
		return
	}
	at := slices.IndexFunc(b.groups, func(g *group) bool { return g.groupKey == key })
	if at < 0 {
		at, b.groups = len(b.groups), append(b.groups, spareGroups.Get().(*group))
		b.groups[at].groupKey = key
	}
	g := b.groups[at]
	g.targets = append(link.Target.AppendTo(g.targets), '\n')
	g.anchors = append(append(g.anchors, link.Anchor...), '\n')
	g.rels = append(append(g.rels, link.Rel...), '\n')
	if len(g.targets)+len(g.anchors)+len(g.rels) >= maxBytes {
		b.finish(g)
	}
}

func (b *Builder) finish(g *group) {
	if len(g.targets) == 0 {
		return
	}
	lines := func(column []byte) string { return string(column[:len(column)-1]) }
	block := &pb.LinkBlock{
		Kind: kindNames[g.kind], Targets: lines(g.targets), Anchors: lines(g.anchors), Rels: lines(g.rels),
	}
	if g.kind.IsAnchor() {
		block.Position = positions[g.zone]
	}
	var hash uint64
	for _, part := range []string{block.Position, block.Targets, block.Anchors, block.Rels} {
		hash = xxh3.HashStringSeed(part, hash)
	}
	block.Id = hash&^(KindBits|nofollowBit) | uint64(g.kind)
	if g.isNofollow {
		block.Id |= nofollowBit
	}
	if !slices.ContainsFunc(b.done, func(other *pb.LinkBlock) bool { return other.Id == block.Id }) {
		b.done = append(b.done, block)
	}
	g.targets, g.anchors, g.rels = g.targets[:0], g.anchors[:0], g.rels[:0]
}

// Blocks returns the blocks of all the links that were added.
func (b *Builder) Blocks() []*pb.LinkBlock {
	for _, g := range b.groups {
		b.finish(g)
		spareGroups.Put(g)
	}
	b.groups = nil
	return b.done
}

// IDs returns the ids of some blocks.
func IDs(blocks []*pb.LinkBlock) (ids []uint64) {
	for _, block := range blocks {
		ids = append(ids, block.Id)
	}
	return ids
}

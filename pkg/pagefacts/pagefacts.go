// Package pagefacts reads what the rules need to know from a page's HTML, in one pass
// over its tokens and without building a DOM.
//
// internal/markup produces the tokens. tree.go tracks the elements that a browser would have open at each token.
// region.go derives the context of the text inside each element. Collectors such as prose.go, metadata.go
// and controls.go turn that into facts. At the end, layout.go, maintext.go and lead.go find the article in the text.
// A nearly empty page may get a second pass: see reread.go.
package pagefacts

import (
	"cmp"
	"mime"
	"strings"
	"sync"

	"github.com/crawlsight/crawlsight/pkg/pagefacts/internal/markup"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// Defaults for Options.
const (
	DefaultMaxDepth = 512
	DefaultMaxLinks = 100_000
)

// Caps that keep PageFacts small whatever the page holds.
const (
	maxTextBytes = 500
	maxURLBytes  = 4096
	maxListed    = 100
	maxNavLinks  = 300
	maxFeeds     = 5

	maxKeywordBytes = 64

	maxLicenses     = 5
	maxLicenseBytes = 16 << 10
)

// Options describes the response and bounds the work. The zero value is usable.
type Options struct {
	// ContentType is the response header, which may name a charset.
	ContentType string
	// Refresh is the response header, which counts as a meta refresh at the start of the page.
	Refresh string
	// URL is the page's address, against which relative @ids are resolved. It may be empty.
	URL string
	// MaxDepth is the nesting past which elements become siblings, as in browsers.
	MaxDepth int
	// MaxLinks is how many distinct links are kept.
	MaxLinks int
	// Rendered means that a browser has run the page's scripts, so that nothing in a noscript element is shown.
	Rendered bool
}

// A Page is the result of Extract.
type Page struct {
	Facts *pb.PageFacts
	// Text is the main text with white space collapsed. On an article's page that is the headline, the standfirst and
	// the article's body. On any other page it is BodyText, and shares its memory.
	Text []byte
	// BodyText is all the text outside the site's navigation, banner, footer, sidebars and dialogs.
	BodyText []byte
	// Blocks divides Text, up to a limit.
	Blocks []Block
	// Articles counts the article elements outside navigation, footers, sidebars and dialogs.
	Articles int
	// Base is the href of the base element, if there is one.
	Base string
	// Links holds the distinct link targets as written, without fragments, in document order.
	Links []string
	// Anchors holds those that are in a, area and frame elements, once for each zone that has them.
	Anchors []Anchor
	// Alternates holds the first 300 distinct hreflang and amphtml links, as written.
	Alternates []Alternate
	// NavLinks holds the first 300 Links that are in the navigation or the banner, but not in the footer.
	NavLinks []string
	// Feeds holds the first five RSS and Atom feeds that link elements name, as written.
	Feeds []string
	// RefreshTo is the target of the first Refresh header or meta refresh without a delay, as written.
	RefreshTo string
}

// Extract reads a page. It accepts any bytes, and the result shares no memory with them.
func Extract(body []byte, options Options) Page {
	source, charset := toUTF8(body, options.ContentType)
	page, missing := extract(source, options, missed{})
	if missing != (missed{}) && BodyWords(page.Facts) < sparseWords {
		if again, _ := extract(source, options, missing); hasMoreContent(page, again) {
			page = again
		}
	}
	page.Facts.Charset = charset
	return page
}

// extract makes one pass, and reads the text that an earlier pass missed.
func extract(source []byte, options Options, reads missed) (Page, missed) {
	e := extractors.Get().(*extractor)
	e.begin(source, options)
	e.reads, e.isRendered = reads, options.Rendered
	e.run()
	page := e.report(source)
	missing := missed{noscript: e.hasFallback, unclosed: e.tree.awaited > 0}
	if len(source) <= maxPooledBytes && len(page.Links) <= maxPooledLinks {
		e.reset()
		extractors.Put(e)
	}
	return page, missing
}

// The buffers of a larger page are not pooled: they would hold memory, and be slow to clear after each later page.
const (
	maxPooledBytes = 4 << 20
	maxPooledLinks = 5000
)

var extractors = sync.Pool{New: func() any {
	return &extractor{pageState: pageState{
		tree:     tree{stack: stack{byName: map[qualifiedName]depth{}}},
		metadata: metadata{links: links{indexOf: map[string]int32{}}},
	}}
}}

// An extractor reads one page after another.
type extractor struct {
	tokens  markup.Tokenizer
	textRun textRun
	names   nameMemo
	roles   memo[string]
	labels  memo[bool]
	classes memo[classHints]
	pageState
}

// pageState is the state of the page being read.
type pageState struct {
	xml      bool // "/>" closes any element
	tree     tree
	prose    prose
	metadata metadata
	data     [][]byte // the scripts that are data
	articles int32
	chosen   selection

	// afterBoundary means that no text has come since a block element started or ended.
	afterBoundary bool

	reads       missed
	isRendered  bool
	hasFallback bool // a noscript element may hold the content

	microdata    microdata
	embeds       embeds
	volume       volume
	outline      outline
	controls     controls
	instructions instructions
}

func (e *extractor) begin(source []byte, options Options) {
	mediaType, _, _ := mime.ParseMediaType(options.ContentType)
	e.xml = mediaType == "application/xhtml+xml"
	e.tokens.Reset(source, attributeKey)
	e.tree.maxDepth = cmp.Or(options.MaxDepth, DefaultMaxDepth)
	e.tree.closed = e.leave
	e.tree.removed = e.remove
	e.metadata.facts = &pb.PageFacts{JsonLd: &pb.JsonLd{}}
	e.metadata.graph.address = options.URL
	e.metadata.links.max = cmp.Or(options.MaxLinks, DefaultMaxLinks)
	if options.Refresh != "" {
		value := strings.ToValidUTF8(options.Refresh, "\uFFFD")
		e.metadata.refresh([]byte("Refresh: "+value), []byte(value))
	}
}

// reset clears the page's state but keeps its buffers for reuse.
func (e *extractor) reset() {
	e.tokens.Reset(nil, nil)
	e.pageState = pageState{
		tree:     tree{stack: e.tree.emptied()},
		prose:    e.prose.emptied(),
		metadata: metadata{links: e.metadata.links.emptied()},
	}
}

// detach copies a slice out of an extractor's reusable buffer.
func detach[T any](buffer []T) []T { return append([]T(nil), buffer...) }

func (e *extractor) report(source []byte) Page {
	facts := e.metadata.facts
	page := Page{
		Facts:     facts,
		Articles:  int(e.articles),
		Base:      e.metadata.graph.baseHref,
		Feeds:     e.metadata.feeds,
		RefreshTo: e.metadata.refreshTo,
	}
	e.metadata.links.report(&page)
	h1 := e.prose.headlines.result()
	facts.H1 = quote(h1.text)
	e.metadata.readItems(e.microdata.ownNodes(h1, facts.Article.GetHeadline()))
	e.metadata.finishWorks()
	e.chosen = e.prose.choose(facts)
	e.prose.report(&page, e.chosen)
	facts.Section = e.metadata.sections.report(facts)
	facts.Author = e.metadata.authors.report(&e.metadata.graph)
	facts.Body.Players, facts.Body.Images, facts.Body.Controls = e.embeds.players, e.embeds.images, e.embeds.controls
	e.metadata.graph.report(facts.JsonLd)
	facts.Volume = e.volume.report(source, &page, e.prose.body.characters)
	facts.Outline = e.outline.report()
	facts.Outline.SkipIsBesideArticle = facts.Outline.SkipTo > 0 && e.chosen.main != nil && !skipsLevel(page.Blocks)
	facts.Controls = e.controls.report()
	facts.Controls.Instructions = e.instructions.report()
	facts.ClientRedirect = e.metadata.redirects.report(facts)
	facts.HasCart = e.metadata.cart.report(facts.Lang)
	if MayNeedScripts(facts) {
		for _, data := range e.data {
			facts.DataWords += uint32(proseWords(data))
		}
	}
	return page
}

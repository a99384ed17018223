package templates

import (
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/base/weburl"
)

// maxFolderDepth is the deepest folder that is counted.
const maxFolderDepth = 4

// counts is all that is learned. Every update is a sum or a minimum, so the order of the pages does not matter.
type counts struct {
	hosts table[hostCounts]
	// folders has a table for each depth, so that endless deep folders cannot crowd out the sections.
	folders [maxFolderDepth + 1]table[folderCounts]
	// near groups the URLs of one form in one folder, and far those on one host.
	near, far table[group]
	// fronts holds the shortest path that ends in each name.
	fronts table[string]
}

type hostCounts struct {
	pages, items uint32
	// shownArticles counts the pages whose hints say that they are articles.
	shownArticles uint32
	// Pages that cannot be articles, such as the home page, by whether their hints say that they are.
	falseClaims, noClaims uint32
	hasLanguages          bool
}

// overclaims reports whether the host marks up any page as an article.
func (h hostCounts) overclaims() bool { return h.falseClaims > 0 && h.falseClaims >= h.noClaims }

// publishes reports whether the host has enough articles or products to have section fronts.
func (h hostCounts) publishes() bool { return h.items > 0 && h.items >= h.pages/50 }

type folderCounts struct {
	// items and articles count the pages at any depth below the folder.
	items, articles uint32
	// children counts the pages directly in the folder, and slugs those with a headline or an id.
	children, slugs uint32
	// phrases counts the children with three or more words, or an id.
	phrases uint32
	// nested counts the articles in its named subfolders.
	nested uint32
	// Those slugs that were fetched, by whether they said what they are.
	marked, unmarked uint32
}

func (f *folderCounts) addChild(g guess, shown Kind) {
	f.children++
	f.phrases += count(g.form == threeWords || g.form == fourWords || g.form >= withID)
	if g.form >= withID {
		f.slugs++
		f.marked += count(shown.isItem())
		f.unmarked += count(shown.isVague())
	}
}

// votedKinds are the kinds that a page can take from the pages that it resembles.
var votedKinds = [...]Kind{Article, Video, Gallery, Audio, Product, Front, Author, Other}

// A group is the URLs that look alike, with the kinds that the fetched ones showed.
type group struct {
	pages uint32
	votes [len(votedKinds)]uint32
}

// voteOf returns what a page's hint says about the URLs that look like it.
func voteOf(g guess, shown Kind) Kind {
	switch {
	case shown == Live: // live blogs are scattered among the articles
		return Article
	case shown == List && g.kind == "":
		return Front
	case shown == List:
		return Other
	default:
		return shown
	}
}

func (g group) with(vote Kind) group {
	g.pages++
	if i := slices.Index(votedKinds[:], vote); i >= 0 {
		g.votes[i]++
	}
	return g
}

// leader returns the kind with the most votes, its votes, and the votes of all kinds.
func (g group) leader() (kind Kind, votes, total uint32) {
	for i, n := range g.votes {
		total += n
		if n > votes {
			kind, votes = votedKinds[i], n
		}
	}
	return kind, votes, total
}

// keys holds the table keys of one URL.
type keys struct {
	// path[n] stands for the host, the language and the first n segments, with ids, dates and headlines masked.
	path            [maxSegments + 1]key
	host, near, far key
}

func keysOf(a *address, g guess) keys {
	k := keys{host: key(0).with(a.host)}
	k.path[0] = k.host.with(a.language)
	for i := range a.segments() {
		name := ""
		if s := &a.stored[i]; s.isName() {
			name = s.text
		}
		k.path[i+1] = k.path[i].with(name)
	}
	look := key(g.form).with(string(g.kind))
	k.near = k.path[len(a.folders())].withNumber(uint64(look))
	k.far = k.host.withNumber(uint64(look)).withNumber(uint64(a.depth))
	return k
}

// A Learner collects a site's pages, in any order and in bounded memory. It is not safe for concurrent use.
type Learner struct {
	siteHost string
	counts
}

// NewLearner returns a Learner for the site whose start URL is on a host.
func NewLearner(siteHost string) *Learner { return &Learner{siteHost: siteHost} }

// Add counts a page. Call it once for each URL.
func (l *Learner) Add(u weburl.URL, hints Hints) { l.AddMany(u, hints, 1) }

// AddMany counts a page that stands for some pages like it.
func (l *Learner) AddMany(u weburl.URL, hints Hints, pages int) {
	var a address
	a.read(u)
	g := a.guess()
	k := keysOf(&a, g)
	for range pages {
		l.add(u, &a, g, &k, hints)
	}
}

func (l *Learner) add(u weburl.URL, a *address, g guess, k *keys, hints Hints) {
	item := itemKind(g, hints.Kind)

	l.countHost(a, g, k.host, item, hints.Kind)
	for depth := range min(a.depth, maxFolderDepth+1) {
		folder := l.folders[depth].get(k.path[depth])
		folder.items += count(item != "")
		folder.articles += count(item == Article)
		folder.nested += count(item == Article && depth < len(a.folders()) && a.stored[depth].isName())
		if depth == a.depth-1 {
			folder.addChild(g, hints.Kind)
		}
		l.folders[depth].set(k.path[depth], folder)
	}
	vote := voteOf(g, hints.Kind)
	l.near.set(k.near, l.near.get(k.near).with(vote))
	l.far.set(k.far, l.far.get(k.far).with(vote))
	isPost := item != "" && hints.Section != ""
	if a.mayBeFront(g) && !isPost {
		l.noteFront(k.path[0].withNumber(nameKey(a.leaf().text)), u.Path)
	}
}

// itemKind returns the kind of content that a page seems to be before the site is known, or "".
func itemKind(g guess, shown Kind) Kind {
	switch {
	case g.kind.isItem() && g.kind != Article, g.sure && g.kind == Article && !shown.isItem():
		return g.kind
	case shown.isItem() && (g.kind == "" || g.kind == Article):
		return shown
	case g.kind == Article && shown != Front:
		return Article
	default:
		return ""
	}
}

func (l *Learner) countHost(a *address, g guess, k key, item, shown Kind) {
	host := l.hosts.get(k)
	host.pages++
	host.items += count(item != "")
	host.shownArticles += count(shown == Article)
	if g.sure && (g.kind == Home || g.kind == Utility) && shown != "" {
		host.falseClaims += count(shown == Article)
		host.noClaims += count(shown != Article)
	}
	host.hasLanguages = host.hasLanguages || a.languageIsClear
	l.hosts.set(k, host)
}

func (a *address) mayBeFront(g guess) bool {
	leaf := a.leaf()
	if a.depth >= maxFolderDepth || !leaf.isName() {
		return false
	}
	return g.kind == Front || g.kind == "" && leaf.words <= maxNameWords || leaf.role == utilityTopic
}

func (l *Learner) noteFront(k key, path string) {
	known := l.fronts.get(k)
	isShorter := known == "" || len(path) < len(known) || len(path) == len(known) && path < known
	if isShorter && len(path) <= maxNameBytes {
		l.fronts.set(k, strings.Clone(path))
	}
}

func count(condition bool) uint32 {
	if condition {
		return 1
	}
	return 0
}

// Model returns what the pages have shown so far.
func (l *Learner) Model() *Model {
	m := &Model{siteHost: l.siteHost}
	m.hosts, m.fronts = l.hosts.clone(), l.fronts.clone()
	m.near, m.far = l.near.clone(), l.far.clone()
	for depth := range l.folders {
		m.folders[depth] = l.folders[depth].clone()
	}
	return m
}

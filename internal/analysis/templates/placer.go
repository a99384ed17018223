package templates

import (
	"strings"

	"github.com/crawlsight/crawlsight/internal/base/weburl"
)

// A Placer places URLs that were not fetched. It is about three times as fast as Place if they come in order,
// because the stories in one folder differ in few ways that matter. It is not safe for concurrent use.
type Placer struct {
	Model *Model
	last  storyKey
	place Place
}

// A storyKey is all that Place looks at in a URL that ends in a long headline.
type storyKey struct {
	host, folder                   string
	role                           role
	hasID, hasDate, isFile, isLive bool
}

// Place returns the same as the Model's Place without hints.
func (p *Placer) Place(u weburl.URL) Place {
	path := strings.TrimSuffix(u.Path, "/")
	at := strings.LastIndexByte(path, '/') + 1
	leaf := readSegment(path[at:])
	if u.Query != "" || leaf.words < minHeadlineWords || leaf.words < minStoryWords && !leaf.hasID {
		return p.Model.Place(u, Hints{})
	}
	key := storyKey{
		u.Host, path[:at], nameRole(leaf.text), leaf.hasID, leaf.hasDate, leaf.isFile(), namesLiveBlog(leaf.text),
	}
	if key != p.last {
		p.last, p.place = key, p.Model.Place(u, Hints{})
	}
	return p.place
}

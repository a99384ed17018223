package inventory

import (
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/templates"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
)

// A Placer returns where a URL belongs on its site.
type Placer func(weburl.URL) templates.Place

// Roughly returns a faster Placer for URLs that come in order. It gives a headline the place of the article before it,
// if both are in one folder. That is good enough for a plan, and not to be stored.
func (place Placer) Roughly() Placer {
	const minHyphens = 4
	var last templates.Place
	var lastFolder weburl.URL
	return func(u weburl.URL) templates.Place {
		at := strings.LastIndexByte(strings.TrimSuffix(u.Path, "/"), '/') + 1
		if u.Query != "" || strings.Count(u.Path[at:], "-") < minHyphens {
			return place(u)
		}
		if folder := u.WithPath(u.Path[:at]); folder != lastFolder || last.Kind != templates.Article {
			last, lastFolder = place(u), folder
		}
		return last
	}
}

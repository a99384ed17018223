package templates

import (
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
)

// sectionsNamed is how many sections a description names.
const sectionsNamed = 3

// WithoutHost returns a template's pattern, which is the same on a site and on its preview.
func WithoutHost(template string) string { return template[max(0, strings.IndexByte(template, '/')):] }

// Describe names a template, some sections, or those sections of the template, as in "articles in /politics/".
// It leaves out the template's host.
func Describe(template string, sections []string) string {
	label := Label(WithoutHost(template), "")
	// A template that is named for its folder says as much as its section would.
	addsNothing := slices.Equal(sections, []string{"/"}) || len(sections) == 1 && strings.HasPrefix(label, sections[0])
	if len(sections) == 0 || addsNothing {
		return weburl.Readable(label)
	}
	return weburl.Readable(strings.TrimSpace(label + " in " + text.ListUpTo(sections, sectionsNamed)))
}

package diff

import (
	"fmt"

	"github.com/crawlsight/crawlsight/internal/base/text"
)

// A Row merges changes that read as one: the rules that one cause fires on the same pages,
// or the crawlers that lost or gained the same pages for the same reason.
type Row struct {
	Change
	// IDs holds the ID of each merged change.
	IDs []string
}

// A Chapter is the rows under one heading.
type Chapter struct {
	Title string
	Rows  []Row
}

var chapterTitles = map[Kind]string{
	New:        "New problems",
	Returned:   "New problems",
	Unread:     "No longer read",
	Emptied:    "Sitemaps",
	Excluded:   "Now kept out of search",
	Content:    "Changes in the pages",
	Lost:       "Crawlers that lost access",
	Robots:     "robots.txt",
	Changed:    "Same problem, another cause",
	Fixed:      "Fixed",
	Gained:     "Crawlers that gained access",
	Included:   "No longer kept out of search",
	OnlyAfter:  "First seen, on pages that were not checked for it before",
	OnlyBefore: "Not measured again",
}

// Chapters arranges changes for readers. It leaves out the scores, which head every diff.
func Chapters(changes []Change) (chapters []Chapter) {
	rowOf := map[string]int{}
	for _, c := range changes {
		title := chapterTitles[c.Kind]
		if title == "" {
			continue
		}
		if len(chapters) == 0 || chapters[len(chapters)-1].Title != title {
			chapters = append(chapters, Chapter{Title: title})
		}
		chapter := &chapters[len(chapters)-1]
		key := c.rowKey()
		if at, known := rowOf[key]; known {
			chapter.Rows[at].IDs = append(chapter.Rows[at].IDs, c.ID)
		} else {
			rowOf[key] = len(chapter.Rows)
			chapter.Rows = append(chapter.Rows, Row{c, []string{c.ID}})
		}
	}
	return chapters
}

// rowKey is equal for the changes that make one Row.
func (c Change) rowKey() string {
	switch {
	case c.Finding != nil:
		return fmt.Sprintln(c.Kind, c.Pages, c.URLs, c.Finding.Cause, c.Finding.Intended)
	case c.Access != nil:
		return fmt.Sprintln(c.Kind, c.Pages, c.URLs, c.Access.By, c.Access.Line)
	}
	return c.Key
}

// crawlersInHeading is how many crawlers a heading names.
const crawlersInHeading = 4

// Heading is the title or, for crawlers, the first few of their names.
func (r Row) Heading() string {
	if r.Others() != nil {
		return text.ListUpTo(r.IDs, crawlersInHeading)
	}
	if r.Access != nil {
		return text.List(r.IDs)
	}
	return r.Title
}

// Others returns the crawlers that the heading leaves out.
func (r Row) Others() []string {
	if r.Access == nil || len(r.IDs) <= crawlersInHeading+1 {
		return nil
	}
	return r.IDs[crawlersInHeading:]
}

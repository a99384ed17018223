package diff

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/score"
	"github.com/crawlsight/crawlsight/internal/analysis/templates"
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

// Count writes the number of a change's pages or files. Pages that only a sample can show are "checked pages".
func (c Change) Count() string {
	switch f := c.Finding; {
	case c.Access != nil && c.Access.By == ByChallenge, f != nil && f.Sampled:
		return text.Count(c.Pages, "checked page")
	case f != nil && f.Subject != rules.PageSubject:
		return text.Count(c.Pages, "file")
	}
	return text.Count(c.Pages, "page")
}

// where names the change's template and its section, each if there is just one.
func (c Change) where() string {
	var sections []string
	if len(c.Sections) == 1 {
		sections = c.Sections
	}
	isOneTemplate := !slices.ContainsFunc(c.Templates, func(t string) bool {
		return t != c.Templates[0] && templates.Parent(t) != c.Templates[0]
	})
	if len(c.Templates) == 0 || !isOneTemplate {
		return templates.Describe("", sections)
	}
	return templates.Describe(c.Templates[0], sections)
}

// Reach says how many pages a change has, and how many have its issue in all.
func (c Change) Reach() string {
	if c.Robots != nil {
		return c.Robots.summary()
	}
	reach := c.Count()
	if where := c.where(); where != "" && c.Pages > 1 {
		reach += " (" + where + ")"
	}
	f := c.Finding
	if f == nil {
		return reach
	}
	switch {
	case c.Kind.IsRegression() && f.PagesBefore > 0 && f.PagesAfter > c.Pages:
		reach += "; " + text.Number(f.PagesAfter) + " have it now"
	case c.Kind == Fixed && f.PagesAfter > 0:
		reach += "; still on " + text.Number(f.PagesAfter)
	case c.Kind == OnlyBefore && f.PagesAfter > 0:
		reach += "; the later run has it on " + text.Count(f.PagesAfter, "other")
	case c.Kind == Fixed && f.PagesBefore > c.Pages:
		reach += " of the " + text.Number(f.PagesBefore) + " that had it"
	}
	if f.NewURLs > 0 {
		reach += "; " + text.Number(f.NewURLs) + " new to the site"
	}
	if f.Sample != nil {
		reach += fmt.Sprintf("; the sample had %s of %s", text.Number(f.Sample.Checked), text.Count(f.Sample.Of, "page"))
	}
	return reach
}

func (r *RobotsChange) summary() string {
	var parts []string
	if r.Added > 0 {
		parts = append(parts, text.Count(r.Added, "line")+" added")
	}
	if r.Removed > 0 {
		parts = append(parts, text.Count(r.Removed, "line")+" removed")
	}
	return strings.Join(parts, ", ")
}

// Why names what blocks, or blocked, the crawler.
func (a *AccessChange) Why() string {
	if a.By == ByChallenge {
		return "a bot challenge or WAF block (simulated user agent)"
	}
	return fmt.Sprintf("%s (line %d)", a.Rule, a.Line)
}

// Sentence says how many pages were compared.
func (o Overlap) Sentence() string {
	sentences := "Both runs measured " + text.Count(o.Both, "page") + "."
	if o.OnlyBefore > 0 {
		sentences += " Only the earlier run measured another " + text.Number(o.OnlyBefore) + "."
	}
	if o.OnlyAfter > 0 {
		sentences += " Only the later run measured another " + text.Number(o.OnlyAfter) + "."
	}
	if o.CheckedEarlier > 0 {
		sentences += " Of those, " + text.Number(o.CheckedEarlier) + " are compared with their own last check."
	}
	return sentences
}

// Delta is the change of a score. It is 0 if either run is unscored, or read much less of the site than the other.
func (v Values) Delta() float64 {
	if v.Before == nil || v.After == nil || math.Abs(v.UnreadAfter-v.UnreadBefore) > score.MaxUnread {
		return 0
	}
	return *v.After - *v.Before
}

func (v Values) format() (before, after string) {
	return score.FormatSite(v.Before, v.UnreadBefore), score.FormatSite(v.After, v.UnreadAfter)
}

// String writes "80.4 → 56.7 (-23.7)".
func (v Values) String() string {
	before, after := v.format()
	switch {
	case before == after:
		return after + ", as before"
	case v.Delta() == 0:
		return before + " → " + after
	}
	return fmt.Sprintf("%s → %s (%+.1f)", before, after, v.Delta())
}

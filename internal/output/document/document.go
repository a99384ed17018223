// Package document builds the report of a run or a diff as sections of paragraphs, tables and findings.
// The terminal and Markdown renderers only lay a document out, and decide how much of it to show.
package document

import (
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/pkg/bots"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// A Document is the report of a run or a diff.
type Document struct {
	Title, Subtitle Text
	Sections        []Section
}

// A Section is a heading and its content. A section without a title continues the previous one, after a break.
type Section struct {
	Title string
	// Note is a lower-case phrase that qualifies the title. It never holds a site's text.
	Note   string
	Blocks []Block
}

func (s *Section) add(blocks ...Block) { s.Blocks = append(s.Blocks, blocks...) }

func untitled(blocks ...Block) Section { return Section{Blocks: blocks} }

// A Block is a piece of a section's content. Each renderer must handle every type that implements it.
type Block interface{ isBlock() }

func (Paragraph) isBlock()     {}
func (Table) isBlock()         {}
func (Findings) isBlock()      {}
func (Changes) isBlock()       {}
func (CrawlerAccess) isBlock() {}
func (Checklist) isBlock()     {}
func (Articles) isBlock()      {}
func (SiteIssues) isBlock()    {}
func (Fixes) isBlock()         {}

// A Paragraph is running text.
type Paragraph struct {
	// Label is an optional word that goes before the text.
	Label Text
	Text  Text
	// Standalone means that the paragraph is about the whole document, and belongs to no heading.
	Standalone bool
}

func paragraph(tone Tone, sentence string) Paragraph {
	return Paragraph{Text: Plain(sentence).In(tone)}
}

// A TableKind says what a table's cells hold.
type TableKind int

// The kinds of table.
const (
	// Facts has rows that can be read without the column names.
	Facts TableKind = iota
	// Matrix has a subject for each row and a property for each column.
	Matrix
	// Figures has a name in its first column and numbers in the others.
	Figures
)

// A Table is rows of cells under named columns.
type Table struct {
	Kind    TableKind
	Caption Text
	Columns []string
	Rows    [][]Text
	// SummaryRows is how many of Rows a summary needs. 0 means all of them.
	SummaryRows int
	// Omitted counts further rows that the run did not keep.
	Omitted int
	// Footer holds rows that follow Rows, and that even a summary shows.
	Footer [][]Text
}

func (t *Table) add(cells ...Text) { t.Rows = append(t.Rows, cells) }

// A Finding is one issue: the findings of every rule that a single change would fix.
// Its Evidence, FixPreview, Reach and Where may hold a site's text.
type Finding struct {
	// Finding is the example that is shown.
	finding.Finding
	RuleIDs []string
	Subject rules.SubjectKind
	// Reach says how many pages have the issue. It is empty in a check of one page.
	Reach string
	// Where names the first page or file. It is empty if that is obvious.
	Where string
	// History says when the issue was first seen. Only a diff sets it.
	History string
	// Gain is as in a Check, for a finding about agent readiness.
	Gain float64
}

// Findings lists issues, worst first.
type Findings struct {
	Kind  FindingsKind
	Items []Finding
}

// A FindingsKind tells a renderer how much attention a list of findings deserves.
type FindingsKind int

// The kinds of list.
const (
	Problems FindingsKind = iota
	Unmeasured
	Notes
	Traffic
)

// SiteIssues lists the problems of a whole site, worst first.
type SiteIssues struct {
	Items []SiteIssue
	// SummaryRows is how many of Items a summary needs. Omitted counts further issues that were not kept.
	SummaryRows, Omitted int
}

// A SiteIssue is one problem with its measured and estimated counts. Where and Example may hold a site's text.
type SiteIssue struct {
	rules.Grade
	Title, Count, Where, Example, Cause string
	RuleIDs                             []string
}

// Fixes lists what to do first.
type Fixes []Fix

// A Fix is one change to the site. Where may hold a site's text.
type Fix struct{ Title, Effect, Where, Advice, Cause string }

// Changes lists the rows of a diff that belong under one heading.
type Changes []Change

// A Change is either a finding that came or went, or another event, which has a Title.
type Change struct {
	Finding *Finding
	// Actionable means that the finding is shown with its evidence and fix.
	Actionable bool
	Fixed      bool

	Title   Text
	Details []Text
	// Lines holds the changed lines of a robots.txt.
	Lines []diff.Line
}

// CrawlerAccess lists what robots.txt lets each crawler fetch.
type CrawlerAccess []Crawler

// A Crawler is one crawler's access to a site or a URL.
type Crawler struct {
	Name   string
	Class  bots.Class
	Legacy bool
	// Verdict sums up the access in a word or a number.
	Verdict Text
	// Allowed, Blocked and Unknown count pages.
	Allowed, Blocked, Unknown int
	// Line is the number of the deciding line in robots.txt, and Rule is its text. Via names its user-agent group.
	Line      int
	Rule, Via string
}

// A Checklist is the results of the GEO codes.
type Checklist struct {
	// Checks holds each fault once, the most rewarding first, and then the other codes. Intended results come last.
	Checks []Check
	// Findings holds the issues to fix or review.
	Findings []Finding
	// Inconclusive means that too little of the site was seen for the codes to belong in a summary.
	Inconclusive bool
}

// A Check is the result of one GEO code. Observed, Example and ExampleURL may hold a site's text.
type Check struct {
	ID, Title string
	Status    finding.Status
	Observed  string
	// Gain is what a fix would add to the estimate. Also names the other codes and rules with the same fault.
	Gain float64
	Also []string
	// Example is the evidence of one finding. ExampleURL is that finding's page, if the code is about pages.
	Example, ExampleURL string
	// Intended is the user's reason for accepting the result. Fix is set only if there is something to do.
	Intended, Fix string
}

// NeedsAction reports whether the user has something to fix or review.
func (c Check) NeedsAction() bool { return c.Intended == "" && needsAction(c.Status) }

// Articles lists the least citable articles.
type Articles []Article

// An Article is one page's citability. URL, WeakestPassage and TopAdvice may hold a site's text.
type Article struct {
	URL                       string
	Score                     float64
	WeakestPassage, TopAdvice string
	Details                   Table
}

// Package sitemapfix writes a sitemap from a run's pages: a gzipped index, and a child for each section.
package sitemapfix

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/pkg/sitemap"
)

// IndexName is the file that robots.txt should name.
const IndexName = "sitemap.xml.gz"

const (
	declaration = `<?xml version="1.0" encoding="UTF-8"?>` + "\n"
	namespace   = ` xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">` + "\n"
	urlsetStart = declaration + "<urlset" + namespace
	urlsetEnd   = "</urlset>\n"
	// maxURLLength is the protocol's limit.
	maxURLLength = 2047
)

// A Page is one URL of a run.
type Page struct {
	URL     string `ch:"url"`
	Section string `ch:"part"`
	// Modified is nil unless the page or its headers state it.
	Modified *time.Time `ch:"modified"`
	// LeftOut is a key of Reasons, or empty for a page that is indexable and canonical.
	LeftOut string `ch:"left_out"`
	// Unchecked means that the page was never fetched, and is taken from the site's own sitemaps.
	Unchecked bool `ch:"unchecked"`
}

// Reasons explains each reason for leaving a URL out.
var Reasons = map[string]string{
	"kept_out":      "disallowed, noindex, private or without content",
	"redirect":      "redirected",
	"unread":        "not read",
	"delisted":      "removed from the sitemaps, and not checked since",
	"error":         "with a status other than 200",
	"not_html":      "not HTML",
	"not_canonical": "canonicalised to another URL",
	"duplicate":     "duplicating a listed page",
	"unlistable":    "on another origin, too long or with a session token",
}

// earliestDate rules out placeholder dates. Reproducible builds date their files in 1970 or 1980.
var earliestDate = time.Date(1990, time.January, 1, 0, 0, 0, 0, time.UTC)

// A Draft describes the generated files, whether or not they are saved.
type Draft struct {
	Run    string `json:"run"`
	Origin string `json:"origin"`
	URLs   int    `json:"urls"`
	Dated  int    `json:"with_lastmod"`
	// Unchecked counts those of URLs that were never fetched.
	Unchecked int    `json:"unchecked"`
	Files     []File `json:"files"`
	// LeftOut counts the run's other URLs, by the keys of Reasons.
	LeftOut map[string]int `json:"left_out"`
	// Index is the index file before compression.
	Index string   `json:"index"`
	Notes []string `json:"notes"`
}

// A File is one child of the index.
type File struct {
	Name  string `json:"name"`
	URLs  int    `json:"urls"`
	First string `json:"first"`

	latest time.Time
}

// ErrNoPages means that there is nothing to list.
var ErrNoPages = errors.New("the run has no page that is indexable and its own canonical")

// A Writer takes pages ordered by section, and keeps only one file in memory at a time.
type Writer struct {
	draft *Draft
	now   time.Time
	keep  func(name string, gzipped []byte) error
	// parts counts the files of each name.
	parts   map[string]int
	section string
	file    File
	body    bytes.Buffer
}

// NewWriter returns a Writer that passes each finished file to keep, the index last.
func NewWriter(run, origin string, now time.Time, keep func(name string, gzipped []byte) error) *Writer {
	draft := &Draft{Run: run, Origin: origin, LeftOut: map[string]int{}}
	return &Writer{draft: draft, now: now, keep: keep, parts: map[string]int{}}
}

// Add lists a page, or counts it as left out if it does not belong in a sitemap.
func (w *Writer) Add(page Page) error {
	u, err := weburl.Parse(page.URL)
	if err != nil || u.Origin() != w.draft.Origin || u.Len() > maxURLLength || u.SessionParameter() != "" {
		page.LeftOut = cmp.Or(page.LeftOut, "unlistable")
	}
	if page.LeftOut != "" {
		w.draft.LeftOut[page.LeftOut]++
		return nil
	}
	var modified time.Time
	if page.Modified != nil && !page.Modified.After(w.now) && page.Modified.After(earliestDate) {
		modified = *page.Modified
	}
	entry := entryOf("url", page.URL, modified)
	isFull := w.file.URLs == sitemap.MaxEntries || w.body.Len()+len(entry)+len(urlsetEnd) > sitemap.MaxBytes
	if page.Section != w.section || isFull {
		if err := w.endFile(); err != nil {
			return err
		}
	}
	if w.file.URLs == 0 {
		w.section = page.Section
		w.file.Name = w.nameFor(page.Section)
		w.file.First = page.URL
		w.body.WriteString(urlsetStart)
	}
	w.body.WriteString(entry)
	w.file.URLs++
	w.draft.URLs++
	if page.Unchecked {
		w.draft.Unchecked++
	}
	if !modified.IsZero() {
		w.draft.Dated++
	}
	if modified.After(w.file.latest) {
		w.file.latest = modified
	}
	return nil
}

func entryOf(element, address string, modified time.Time) string {
	var entry strings.Builder
	entry.WriteString("<" + element + "><loc>")
	_ = xml.EscapeText(&entry, []byte(address)) // writing to a Builder cannot fail
	entry.WriteString("</loc>")
	if day := modified.UTC(); !modified.IsZero() && day.Equal(day.Truncate(24*time.Hour)) {
		entry.WriteString("<lastmod>" + day.Format(time.DateOnly) + "</lastmod>")
	} else if !modified.IsZero() {
		entry.WriteString("<lastmod>" + day.Format(time.RFC3339) + "</lastmod>")
	}
	return entry.String() + "</" + element + ">\n"
}

var notPlain = regexp.MustCompile(`(?:%[0-9a-f]{2}|[^a-z0-9])+`)

// nameFor returns the next file name for a section, using only characters that are safe in a path and a URL.
// Sections that reduce to the same name get different numbers.
func (w *Writer) nameFor(section string) string {
	name := strings.Trim(notPlain.ReplaceAllString(strings.ToLower(section), "-"), "-")
	name = cmp.Or(name[:min(len(name), 40)], "pages")
	w.parts[name]++
	return fmt.Sprintf("sitemap-%s-%d.xml.gz", name, w.parts[name])
}

func (w *Writer) endFile() error {
	if w.file.URLs == 0 {
		return nil
	}
	w.body.WriteString(urlsetEnd)
	err := w.pack(w.file.Name, w.body.Bytes(), w.file.URLs)
	w.draft.Files = append(w.draft.Files, w.file)
	w.file = File{}
	w.body.Reset()
	return err
}

// pack compresses a file, verifies it by parsing it again, and passes it to keep.
func (w *Writer) pack(name string, document []byte, entries int) error {
	var gzipped bytes.Buffer
	compressor := gzip.NewWriter(&gzipped)
	if _, err := compressor.Write(document); errors.Join(err, compressor.Close()) != nil {
		return fmt.Errorf("cannot compress %s", name)
	}
	read, err := sitemap.Read(bytes.NewReader(gzipped.Bytes()), sitemap.MaxBytes, func(sitemap.Entry) error { return nil })
	if err != nil || read.Problems > 0 || read.Stopped || read.Entries != entries || entries > sitemap.MaxEntries {
		return fmt.Errorf("%s failed Crawlsight's own check: of %d entries, %d were read back (%s)",
			name, entries, read.Entries, read.First.Message)
	}
	return w.keep(name, gzipped.Bytes())
}

// Finish writes the index.
func (w *Writer) Finish() (*Draft, error) {
	if err := w.endFile(); err != nil {
		return nil, err
	} else if w.draft.URLs == 0 {
		return nil, ErrNoPages
	}
	var index strings.Builder
	index.WriteString(declaration + "<sitemapindex" + namespace)
	for _, f := range w.draft.Files {
		index.WriteString(entryOf("sitemap", w.draft.Origin+"/"+f.Name, f.latest))
	}
	w.draft.Index = index.String() + "</sitemapindex>\n"
	return w.draft, w.pack(IndexName, []byte(w.draft.Index), len(w.draft.Files))
}

// Package sitemap streams the entries of a sitemap: XML urlset or index, RSS, Atom
// or plain text, gzipped or not. The format is decided by the bytes, never by a
// name or a header, and reading continues after errors.
package sitemap

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The protocol's limits for one file.
const (
	MaxEntries = 50_000
	MaxBytes   = 50 << 20
)

// Google's limits: news entries in one file, their age, and images of one entry.
const (
	MaxNews    = 1000
	MaxNewsAge = 48 * time.Hour
	MaxImages  = 1000
)

// Anything longer than these limits is reported as a problem, and is not held in memory.
const (
	maxLocBytes   = 8 << 10
	maxTokenBytes = 4 << 20 // a feed's item may hold a whole article
)

const maxQuoteBytes = 300

// Format is the kind of a file.
type Format string

// The formats. Unknown means that the file is not a sitemap.
const (
	Unknown Format = ""
	URLSet  Format = "urlset"
	Index   Format = "index"
	RSS     Format = "rss"
	Atom    Format = "atom"
	Text    Format = "text"
)

// An Alternate is a version of an entry's page for some language or region, as written.
type Alternate struct{ Href, Hreflang string }

// An Entry is one URL in a file.
type Entry struct {
	// Loc starts with http:// or https:// and is otherwise as written.
	Loc string
	// Modified is zero when the date is absent or unreadable.
	Modified time.Time
	// IsSitemap is true in an index, whose entries are further sitemaps.
	IsSitemap bool
	// Lastmod is the lastmod element as written. Modified may come from another element.
	Lastmod string
	// News is nil unless the entry has a news element.
	News   *News
	Images int
	// Alternates holds the first 300 hreflang links.
	Alternates []Alternate
	// Line is where the entry ends, from 1.
	Line int
}

// News is what an entry tells Google News. Its fields are as written.
type News struct {
	Name, Language, Published, Title string
	// Repeated means that the entry has more than one news element.
	Repeated bool
}

// A Summary describes a file that has been read.
type Summary struct {
	Format  Format
	Entries int
	// Bytes is the size after inflating.
	Bytes int64
	// Stopped means that the file is longer than the caller's limit.
	Stopped bool
	// Problems counts the file's mistakes, and First is the first of them.
	Problems int
	First    Problem
}

// A Problem is a mistake in a file.
type Problem struct {
	Line    int // from 1
	Message string
	Text    string // the offending text, when there is any to quote
}

// Read calls each for every entry, and stops after limit decompressed bytes.
// It returns only errors from r or from each. Problems in the file itself are reported in the Summary.
func Read(r io.Reader, limit int64, each func(Entry) error) (Summary, error) {
	source := &sourceReader{r: r}
	file := &file{each: each}
	content, err := inflate(bufio.NewReader(source))
	if err == nil {
		limited := &io.LimitedReader{R: content, N: limit + 1}
		decoded := transform.NewReader(stopAtLimit{limited}, unicode.BOMOverride(transform.Nop))
		err = file.read(bufio.NewReaderSize(decoded, 32<<10))
		file.Bytes = min(limit, limit+1-limited.N)
	}
	switch {
	case file.eachErr != nil:
		return file.Summary, file.eachErr
	case source.err != nil:
		return file.Summary, source.err
	case errors.Is(err, errLimit):
		file.Stopped = true
	case errors.Is(err, errHugeToken):
		file.problem(0, "", "a line or an element goes on for more than %d MiB", maxTokenBytes>>20)
	case err != nil:
		file.problem(0, "", "the gzip data is damaged or cut short: %v", err)
	}
	return file.Summary, nil
}

// inflate undoes up to two layers of gzip: servers often compress a .gz file again.
func inflate(r *bufio.Reader) (io.Reader, error) {
	for range 2 {
		if magic, _ := r.Peek(2); !bytes.Equal(magic, []byte{0x1f, 0x8b}) {
			break
		}
		inflated, err := gzip.NewReader(r)
		if err != nil {
			return nil, err
		}
		r = bufio.NewReader(inflated)
	}
	return r, nil
}

// sourceReader remembers a failure of the transport, which is not the file's fault.
type sourceReader struct {
	r   io.Reader
	err error
}

func (s *sourceReader) Read(p []byte) (int, error) {
	n, err := s.r.Read(p)
	if err != nil && err != io.EOF {
		s.err = err
	}
	return n, err
}

var (
	errLimit     = errors.New("size limit reached")
	errHugeToken = errors.New("token too long")
)

// stopAtLimit ends with an error, so that the cut is not mistaken for the file's own end.
type stopAtLimit struct{ *io.LimitedReader }

func (s stopAtLimit) Read(p []byte) (int, error) {
	if s.N <= 0 {
		return 0, errLimit
	}
	return s.LimitedReader.Read(p)
}

// file collects what the readers of each format find.
type file struct {
	Summary
	each    func(Entry) error
	eachErr error
}

func (f *file) read(r *bufio.Reader) error {
	head, err := r.Peek(4096)
	content := bytes.TrimSpace(head)
	switch {
	case len(content) == 0 && errors.Is(err, io.EOF):
		f.problem(1, "", "the file is empty")
		return nil
	case len(content) == 0 && err != nil:
		return err
	case len(content) == 0 || content[0] == '<':
		return f.readXML(r, head)
	}
	return f.readText(r)
}

func (f *file) add(line int, entry Entry) error {
	if len(entry.Loc) > maxLocBytes {
		f.problem(line, entry.Loc, "an entry is %d bytes long", len(entry.Loc))
		return nil
	}
	if !isAbsolute(entry.Loc) {
		f.problem(line, entry.Loc, "an entry is not an absolute http(s) URL")
		return nil
	}
	f.Entries++
	entry.Line = line
	f.eachErr = f.each(entry)
	return f.eachErr
}

func (f *file) problem(line int, text, format string, args ...any) {
	if f.Problems++; f.Problems == 1 {
		f.First = Problem{Line: line, Message: fmt.Sprintf(format, args...), Text: text[:min(len(text), maxQuoteBytes)]}
	}
}

func isAbsolute(loc string) bool {
	scheme, rest, _ := strings.Cut(loc, "://")
	return rest != "" && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https"))
}

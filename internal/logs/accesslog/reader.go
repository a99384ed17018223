// Package accesslog streams a web server's access log into entries, detecting its
// compression and format. It allocates nothing for a well-formed line.
//
// The text of every error from Open and Next completes a sentence that starts with the
// file's name.
package accesslog

import (
	"errors"
	"io"
	"time"

	"github.com/crawlsight/crawlsight/internal/model/traffic"
)

// Options say how to read a log.
type Options struct {
	Fields Fields // override or complete what is detected in a JSON log; other formats ignore them
}

// A parser reads the lines of one format. Its errors say why a line is bad, and
// never quote the line.
type parser interface {
	parse(l line, e *Entry) error
}

// errNoRequest marks a valid line that records no visitor's request.
var errNoRequest = errors.New("not a request")

var (
	errTooLong  = errors.New("the line is longer than 64 KiB")
	errCutShort = errors.New("the line is cut short")
	errTooOld   = errors.New("the time is before 1995")
	errFuture   = errors.New("the time is more than two days in the future")
)

// A time outside these bounds comes from a broken clock or from the wrong field.
var earliest = time.Date(1995, time.January, 1, 0, 0, 0, 0, time.UTC)

const maxClockSkew = 48 * time.Hour

// A Reader reads one log. It is not safe for concurrent use.
type Reader struct {
	stream *stream
	lines  *lineReader
	detection
	entry   Entry
	latest  time.Time
	count   uint64
	bad     uint64
	samples []traffic.BadLine
}

// Open reads up to the first line in a known format. It fails if the file has no such line.
func Open(r io.Reader, options Options) (*Reader, error) {
	stream, err := openStream(r)
	if err != nil {
		return nil, err
	}
	lines := newLineReader(stream)
	found, err := detect(lines, options.Fields)
	if err != nil {
		stream.close()
		return nil, err
	}
	return &Reader{stream: stream, lines: lines, detection: found}, nil
}

// Format is "combined", "json", a vendor's name such as "cloudflare", or "empty".
func (r *Reader) Format() string { return r.format }

// IsVerbatim reports whether the format has each target just as the client sent it. Others may decode or rewrite it.
func IsVerbatim(format string) bool {
	return format == "combined" || format == cloudflare.format || format == caddy.format
}

// Next returns the next entry, which is valid until the next call, or io.EOF. It counts and
// skips bad lines. A damaged stream yields the whole lines before the damage, then an error.
func (r *Reader) Next() (*Entry, error) {
	for {
		l, err := r.nextLine()
		if err != nil {
			return nil, err
		}
		if l.isComment() {
			if p, ok := r.parser.(*w3cParser); ok {
				p.readDirective(l.text)
			}
			continue
		}
		r.count++
		if err = r.parse(l); err == nil {
			return &r.entry, nil
		}
		if !errors.Is(err, errNoRequest) {
			r.reject(l, err)
		}
	}
}

func (r *Reader) nextLine() (line, error) {
	if len(r.buffered) == 0 {
		r.buffered = nil
		return r.lines.next()
	}
	l := r.buffered[0]
	r.buffered = r.buffered[1:]
	return l, nil
}

func (r *Reader) parse(l line) error {
	if l.tooLong {
		return errTooLong
	}
	r.entry.reset()
	if err := r.parser.parse(l, &r.entry); err != nil {
		return err
	}
	if r.entry.Time.Before(earliest) {
		return errTooOld
	}
	// The bound moves, since a pipe may stay open for days.
	if r.entry.Time.After(r.latest) {
		r.latest = time.Now().Add(maxClockSkew)
		if r.entry.Time.After(r.latest) {
			return errFuture
		}
	}
	return nil
}

func (r *Reader) reject(l line, reason error) {
	r.bad++
	if len(r.samples) < maxSamples {
		r.samples = append(r.samples, traffic.BadLine{Line: l.number, Reason: reason.Error(), Text: excerpt(l.text)})
	}
}

// Lines counts the lines so far that are neither blank nor comments, bad ones included.
func (r *Reader) Lines() uint64 { return r.count }

// Bad counts the lines so far that could not be read, and returns the first few.
func (r *Reader) Bad() (count uint64, samples []traffic.BadLine) { return r.bad, r.samples }

// Close releases the decompressor. It leaves the underlying reader open.
func (r *Reader) Close() { r.stream.close() }

package accesslog

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// maxLineBytes is eight times the longest request line that nginx and Apache accept by default.
const maxLineBytes = 64 << 10

// A line is trimmed and never empty.
type line struct {
	number     uint64
	text       []byte
	tooLong    bool // text holds only the start of the line
	unfinished bool // the file ends without a line end, so the line may have been cut
}

func (l line) isComment() bool { return l.text[0] == '#' }

type lineReader struct {
	source   *bufio.Reader
	number   uint64
	skipping bool // discarding the rest of a line that is too long
	docker   dockerUnwrapper
	err      error
}

func newLineReader(r io.Reader) *lineReader {
	return &lineReader{source: bufio.NewReaderSize(&plainText{source: r}, maxLineBytes+len("\n"))}
}

// next returns a line whose text is valid until the next call.
func (r *lineReader) next() (line, error) {
	for r.err == nil {
		text, err := r.source.ReadSlice('\n')
		tooLong := errors.Is(err, bufio.ErrBufferFull)
		if err != nil && !tooLong {
			r.err = err
			if !errors.Is(err, io.EOF) {
				break // text is the part of a line before the damage
			}
		}
		isRest := r.skipping
		r.skipping = tooLong
		if isRest {
			continue
		}
		r.number++
		// Files joined with cat keep their byte order marks, and DOS ends a file with Ctrl-Z.
		text = bytes.TrimSuffix(text, []byte("\x1a"))
		text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\uFEFF")))
		if text = r.docker.unwrap(text); len(text) > 0 {
			return line{number: r.number, text: text, tooLong: tooLong, unfinished: r.err != nil}, nil
		}
	}
	return line{}, r.err
}

// plainText turns CRLF and CR into LF, and drops the NULs that logrotate's copytruncate leaves.
type plainText struct {
	source  io.Reader
	afterCR bool
}

func (t *plainText) Read(p []byte) (int, error) {
	for {
		n, err := t.source.Read(p)
		isClean := !t.afterCR && bytes.IndexByte(p[:n], '\r') < 0 && bytes.IndexByte(p[:n], 0) < 0
		if n == 0 || isClean {
			return n, err
		}
		if n = t.clean(p[:n]); n > 0 || err != nil {
			return n, err
		}
	}
}

func (t *plainText) clean(p []byte) (kept int) {
	for _, c := range p {
		if c == 0 {
			continue
		}
		endsCRLF := c == '\n' && t.afterCR
		if t.afterCR = c == '\r'; t.afterCR {
			c = '\n'
		}
		if !endsCRLF {
			p[kept] = c
			kept++
		}
	}
	return kept
}

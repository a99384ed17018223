package terminal

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/crawlsight/crawlsight/internal/base/text"
)

// plainStatusGap is the minimum interval between two status lines in a pipe or a log.
const plainStatusGap = 5 * time.Second

// A StatusLine writes notes and logs to standard error, with a status below them. On a terminal the status is
// redrawn in place. Elsewhere it is printed at intervals. A StatusLine is safe for concurrent use.
type StatusLine struct {
	mu      sync.Mutex
	out     io.Writer
	showing bool
	lastAt  time.Time
}

// NewStatusLine returns a StatusLine on out.
func NewStatusLine(out io.Writer) *StatusLine { return &StatusLine{out: out, lastAt: time.Now()} }

// Status replaces the status.
func (s *StatusLine) Status(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	status := text.EscapeControl(fmt.Sprintf(format, args...))
	if width, ok := terminalWidth(s.out); ok {
		fmt.Fprintf(s.out, "\r%s\x1b[K", truncate(status, max(1, width-1)))
		s.showing = true
	} else if time.Since(s.lastAt) >= plainStatusGap {
		fmt.Fprintln(s.out, status)
		s.lastAt = time.Now()
	}
}

// Note prints a line that the next status does not overwrite.
func (s *StatusLine) Note(format string, args ...any) {
	fmt.Fprintln(s, text.EscapeControl(fmt.Sprintf(format, args...)))
}

// Clear removes the status.
func (s *StatusLine) Clear() { _, _ = s.Write(nil) }

// Write erases the status and prints whole lines in its place.
func (s *StatusLine) Write(lines []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.showing {
		fmt.Fprint(s.out, "\r\x1b[K")
		s.showing = false
	}
	return s.out.Write(lines)
}

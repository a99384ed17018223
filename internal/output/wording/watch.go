package wording

import (
	"fmt"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/watch"
)

// WatchStatus names the status of a watched page.
func WatchStatus(s watch.Status) string {
	if s == watch.OK {
		return "OK"
	}
	return Capitalise(string(s))
}

// Delay says how long after one time another was, in a single unit.
func Delay(from, to time.Time) string {
	switch d := max(0, to.Sub(from)); {
	case d < 100*time.Second:
		return fmt.Sprintf("%.0f s", d.Seconds())
	case d < 100*time.Minute:
		return fmt.Sprintf("%.0f min", d.Minutes())
	default:
		return fmt.Sprintf("%.0f h", d.Hours())
	}
}

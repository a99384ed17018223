// Package wording holds the phrases that more than one output needs: the terminal, the exports and the dashboard.
// It returns plain text, which the caller must escape.
package wording

import (
	"fmt"
	"strings"
	"time"

	"github.com/crawlsight/crawlsight/internal/base/text"
)

// Join puts a separator between the parts that are not blank.
func Join(separator string, parts ...string) string {
	var kept []string
	for _, part := range parts {
		if strings.TrimSpace(part) != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, separator)
}

// CountIfAny returns n followed by a phrase, or "" if n is 0.
func CountIfAny(n int, phrase string) string {
	if n == 0 {
		return ""
	}
	return text.Number(n) + " " + phrase
}

// Capitalise starts a phrase with a capital, unless its first word is robots.txt.
func Capitalise(phrase string) string {
	if phrase == "" || strings.HasPrefix(phrase, "robots.txt") || phrase[0] < 'a' || phrase[0] > 'z' {
		return phrase
	}
	return strings.ToUpper(phrase[:1]) + phrase[1:]
}

// Duration formats d with less precision the longer it is.
func Duration(d time.Duration) string {
	if d < 10*time.Second {
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	if d >= 10*time.Minute {
		return strings.TrimSuffix(d.Round(time.Minute).String(), "0s")
	}
	return d.Round(time.Second).String()
}

// Time formats a time to the minute, in UTC.
func Time(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04 UTC") }

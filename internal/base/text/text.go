// Package text formats strings and counts for people to read.
package text

import (
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
)

// Clip returns s as valid UTF-8 of at most limit bytes, ending in "…" if it was cut.
// Text from an audited site is clipped before it goes into a message.
func Clip(s string, limit int) string {
	const ellipsis = "…"
	s = strings.ToValidUTF8(s, "\uFFFD")
	if len(s) <= limit {
		return s
	}
	end := limit - len(ellipsis)
	for !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + ellipsis
}

// EscapeControl returns s as one line that is safe to print on a terminal. Line breaks and tabs
// become spaces. Other control characters, including bidirectional ones, become escape sequences.
func EscapeControl(s string) string {
	var out strings.Builder
	for _, r := range s {
		switch {
		case r == '\n' || r == '\r' || r == '\t':
			out.WriteByte(' ')
		case IsControl(r):
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// IsControl reports whether a terminal would act on r instead of showing it.
func IsControl(r rune) bool {
	return unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

type integer interface {
	~int | ~int64 | ~uint32 | ~uint64
}

// Number writes n, which is not negative, with thousands separators.
func Number[N integer](n N) string {
	return humanize.BigComma(new(big.Int).SetUint64(uint64(n))) // Comma takes only an int64
}

// Estimate formats a number with three significant digits, since an estimate has no more.
// It rounds down, or it could name more pages than the site has.
func Estimate(n int) string {
	unit := int(math.Pow10(max(0, len(strconv.Itoa(n))-3)))
	return Number(n / unit * unit)
}

// Count writes "1 page" or "1,200 pages".
func Count[N integer](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Number(n) + " " + noun + "s"
}

// Percent writes part/whole as a percentage. It never rounds to 0% or 100%.
func Percent[N integer](part, whole N) string {
	switch percent := (200*uint64(part)/max(uint64(whole), 1) + 1) / 2; {
	case percent == 0 && part > 0:
		return "under 1%"
	case percent == 100 && part < whole:
		return "over 99%"
	default:
		return Number(percent) + "%"
	}
}

// Span writes a duration in a single unit, rounded up, such as "3 hours".
func Span(d time.Duration) string {
	unit, name := time.Second, "second"
	switch {
	case d > 48*time.Hour:
		unit, name = 24*time.Hour, "day"
	case d > 2*time.Hour:
		unit, name = time.Hour, "hour"
	case d > 2*time.Minute:
		unit, name = time.Minute, "minute"
	}
	return Count(int64((d+unit-1)/unit), name)
}

// List writes "a", "a and b" or "a, b and c".
func List(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	last := len(items) - 1
	return strings.Join(items[:last], ", ") + " and " + items[last]
}

// ListUpTo is like List, but names at most limit items and counts the rest: "a, b and 3 more".
func ListUpTo(items []string, limit int) string {
	if len(items) > limit {
		items = append(items[:limit:limit], Number(len(items)-limit)+" more")
	}
	return List(items)
}

// ShellWord quotes s so that a POSIX shell passes it on as one unchanged argument.
func ShellWord(s string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:%@+=,"
	if s != "" && strings.Trim(s, plain) == "" {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// LowerASCII converts only ASCII letters to lower case. strings.ToLower would turn the Kelvin sign into a k.
func LowerASCII(s string) string {
	if !strings.ContainsFunc(s, unicode.IsUpper) {
		return s
	}
	lower := []byte(s)
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] = c + 'a' - 'A'
		}
	}
	return string(lower)
}

// Package urllist reads a list of URLs: one per line, or a column of a spreadsheet export.
package urllist

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
)

// MaxBytes is the largest list that is read.
const MaxBytes = 256 << 20

// maxHeaderRows is how many title and header rows may come before the first URL.
const maxHeaderRows = 10

var (
	// address matches the start of an absolute URL, a path, or a host name without a scheme.
	address = regexp.MustCompile(`(?i)^(?:https?://|/` +
		`|(?:[\pL\d-]+\.)+\pL{2,}(?:[:/?]|$)` +
		`|(?:localhost|\d+(?:\.\d+){3})[:/])`)
	// urlHeaders are what crawlers and analytics tools call the column of page addresses.
	urlHeaders = []string{"url", "urls", "address", "page", "page url", "top pages", "landing page", "loc"}
)

// Parse returns the list's distinct URLs in order. An entry that is only a path, or has
// no scheme, takes what it lacks from site, which may be the zero URL. Parse skips only
// blank lines, comments, and titles and headers at the top. Any other line without a URL is an error.
func Parse(content string, site weburl.URL) ([]weburl.URL, error) {
	if strings.HasPrefix(strings.TrimSpace(content), "<") {
		return nil, errors.New("it is XML or HTML, not a list of URLs")
	}
	rows, err := Rows(content)
	if err != nil {
		return nil, err
	}
	first := slices.IndexFunc(rows, func(r Row) bool { return slices.ContainsFunc(r.Cells, address.MatchString) })
	if first < 0 {
		return nil, errors.New("it contains no URL")
	}
	if first > maxHeaderRows {
		return nil, fmt.Errorf("line %d: %q is not a URL", rows[0].Line, text.Clip(rows[0].Cells[0], 80))
	}
	column, err := urlColumn(rows[:first], rows[first:])
	if err != nil {
		return nil, err
	}

	var urls []weburl.URL
	seen := map[weburl.URL]bool{}
	for _, r := range rows[first:] {
		if first > 0 && slices.Equal(r.Cells, rows[first-1].Cells) {
			continue // the header again, where exports were joined
		}
		if column >= len(r.Cells) || r.Cells[column] == "" {
			return nil, fmt.Errorf("line %d has no URL in column %d", r.Line, column+1)
		}
		u, err := resolve(r.Cells[column], site)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", r.Line, err)
		}
		if !seen[u] {
			urls = append(urls, u)
			seen[u] = true
		}
	}
	return urls, nil
}

// urlColumn picks the column of URLs: the only such column, or the column with a known header.
func urlColumn(above, rows []Row) (int, error) {
	var header []string
	if len(above) > 0 {
		header = above[len(above)-1].Cells
	}
	var columns []int
	for i, cell := range rows[0].Cells {
		if !address.MatchString(cell) {
			continue
		}
		if i < len(header) && slices.Contains(urlHeaders, strings.ToLower(header[i])) {
			return i, nil
		}
		columns = append(columns, i)
	}
	if len(columns) > 1 {
		return 0, fmt.Errorf(`line %d has URLs in %d columns; give the column to audit the header "url"`,
			rows[0].Line, len(columns))
	}
	return columns[0], nil
}

func resolve(entry string, site weburl.URL) (weburl.URL, error) {
	switch {
	case !address.MatchString(entry):
		return weburl.URL{}, fmt.Errorf("%q is not a URL", text.Clip(entry, 80))
	case strings.Contains(entry, " http://") || strings.Contains(entry, " https://"):
		return weburl.URL{}, errors.New("there are several URLs; put each on a line of its own")
	case entry[0] == '/' && site.Host == "":
		return weburl.URL{}, fmt.Errorf("%q is only a path; name the site too, as in: audit example.com --urls FILE",
			text.Clip(entry, 80))
	case strings.HasPrefix(entry, "//"):
		return weburl.Parse(site.Scheme + ":" + entry)
	case entry[0] == '/':
		return weburl.Parse(site.Origin() + entry)
	}
	typed, err := weburl.ParseTyped(entry)
	if err == nil && typed.SchemeGuessed && site.Scheme != "" {
		return weburl.Parse(site.Scheme + "://" + entry)
	}
	return typed.URL, err
}

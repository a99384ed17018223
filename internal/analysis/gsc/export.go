// Package gsc reads what Google Search Console knows of a site, and compares it with ours:
// the pages that its generative AI features have shown, and its verdicts on single URLs.
package gsc

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/base/textfile"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/urllist"
)

// The limits of an export.
const (
	MaxBytes = 64 << 20
	MaxPages = 500_000
	// RowLimit is where Search Console cuts off a table that is downloaded.
	RowLimit = 1000
)

// An Export maps each URL to its impressions.
type Export struct {
	ImportedAt time.Time
	Pages      map[string]uint64
	// Truncated means that it stops at a row limit, so other pages may have had impressions too.
	Truncated bool
	// Notes says how a file was read, where that was not obvious. They are not stored.
	Notes []string
}

// Read reads a CSV export, or the ZIP archive that has it. It adds up the rows of one page, such as the rows of several
// countries or anchors. A row that cannot be read is an error.
//
// site may be the zero URL. It turns paths into URLs, and says which site an export without rows is about.
func Read(name string, content []byte, named Columns, site weburl.URL) (export Export, err error) {
	if IsArchive(content) {
		export, err = parseArchive(content, named, site)
	} else {
		var plain string
		if plain, err = textfile.Decode(name, content); err != nil {
			return export, err
		}
		export, err = parse(plain, named, site)
	}
	if err == nil && len(export.Pages) == 0 {
		if site.Host == "" {
			err = errors.New("it has a header and no page; if no page was shown, name the site with --site")
		}
		export.Pages = NoImpressions(site)
	}
	if err != nil {
		return Export{}, fmt.Errorf("%s: %w", name, err)
	}
	return export, nil
}

// NoImpressions returns the pages of an export without rows. They name the site that it is about.
func NoImpressions(site weburl.URL) map[string]uint64 {
	return map[string]uint64{site.WithPath("/").String(): 0}
}

func parse(content string, named Columns, site weburl.URL) (Export, error) {
	rows, err := urllist.Rows(content)
	if err != nil {
		return Export{}, err
	}
	h, err := findHeader(rows, named, false)
	if err != nil {
		return Export{}, err
	}
	return h.parseRows(rows, site)
}

func (h header) parseRows(rows []urllist.Row, site weburl.URL) (Export, error) {
	export := Export{Pages: map[string]uint64{}, Notes: h.notes}
	var inTable int
	var largest uint64
	var totals []urllist.Row
	for _, row := range rows[h.row+1:] {
		if slices.Equal(row.Cells, h.cells) { // the file is several exports concatenated
			export.Truncated = export.Truncated || inTable == RowLimit
			inTable = 0
			continue
		}
		u, count, err := h.parseRow(row, site)
		if err != nil && h.mayBeTotal(row) {
			totals = append(totals, row)
			continue
		} else if err != nil {
			return Export{}, err
		}
		export.Pages[u.String()] += count
		inTable++
		largest = max(largest, count)
		if len(export.Pages) > MaxPages {
			return Export{}, fmt.Errorf("it has more than %s", text.Count(MaxPages, "page"))
		}
	}
	// A total has a label in any language. It is at least as large as every page, which a mistyped URL seldom is.
	for _, row := range totals {
		if total, _ := parseCount(row.Cells[h.countColumn]); total < largest || inTable == 0 || len(totals) > 2 {
			_, _, err := h.parseRow(row, site)
			return Export{}, err
		}
		export.Notes = append(export.Notes, fmt.Sprintf("Line %d was left out as a total.", row.Line))
	}
	export.Truncated = export.Truncated || inTable == RowLimit
	return export, nil
}

func (h header) mayBeTotal(row urllist.Row) bool {
	if len(row.Cells) <= max(h.urlColumn, h.countColumn) {
		return false
	}
	return isCount(row.Cells[h.countColumn]) && !strings.ContainsAny(row.Cells[h.urlColumn], "/.")
}

func (h header) parseRow(row urllist.Row, site weburl.URL) (u weburl.URL, count uint64, err error) {
	tooShort := len(row.Cells) <= max(h.urlColumn, h.countColumn)
	tooLong := len(row.Cells) > len(h.cells) && strings.Join(row.Cells[len(h.cells):], "") != ""
	if tooShort || tooLong {
		return u, 0, fmt.Errorf("line %d has %s, and the header has %d",
			row.Line, text.Count(len(row.Cells), "column"), len(h.cells))
	}
	urlCell, countCell := row.Cells[h.urlColumn], row.Cells[h.countColumn]
	url := urlCell
	if strings.HasPrefix(url, "/") && site.Host != "" {
		url = site.Origin() + url
	}
	if u, err = weburl.Parse(url); err != nil || u.TooLong() {
		return u, 0, fmt.Errorf("line %d: %q is not a full URL; a path needs --site", row.Line, text.Clip(urlCell, 80))
	}
	count, ok := parseCount(countCell)
	if !ok {
		return u, 0, fmt.Errorf("line %d: %q is not a number of impressions", row.Line, text.Clip(countCell, 80))
	}
	return u, count, nil
}

const thousandsSeparator = `[,.'’\p{Zs}]`

// wholeNumber matches a number as spreadsheets write it: 1234, 1,234, 1.234, 1 234, 12,34,567 or 1234.00.
var wholeNumber = regexp.MustCompile(
	`^(\d{1,15}|[1-9]\d{0,2}(?:` + thousandsSeparator + `\d\d\d?){0,3}` + thousandsSeparator + `\d{3})(?:[.,]00?)?$`,
)

func parseCount(cell string) (uint64, bool) {
	match := wholeNumber.FindStringSubmatch(cell)
	if match == nil {
		return 0, false
	}
	digits := strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, match[1])
	count, err := strconv.ParseUint(digits, 10, 64)
	return count, err == nil
}

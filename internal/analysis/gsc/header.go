package gsc

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/model/urllist"
)

// headerSearchRows is how many rows are searched for the header, which may follow some title rows.
const headerSearchRows = 10

// Columns names the two columns that are needed. A column without a name is found by its usual names, or by its cells.
type Columns struct{ URL, Impressions string }

// The usual names come from Search Console in several languages, from its API and from its bulk export.
var (
	urlHeaders = []string{
		"top pages", "page", "pages", "url", "page url", "landing page", "address",
		"die häufigsten seiten", "häufigste seiten", "seite",
		"pages les plus populaires",
		"páginas principales", "página", //nolint:misspell // Spanish
		"pagine principali",
		"toppagina's",
	}
	countHeaders = []string{
		"impressions", "impressionen", "impresiones", "impressões", "impressioni", "vertoningen", "wyświetlenia",
		"zobrazení", "exponeringar", "eksponeringer", "visninger", "gösterimler", "tayangan", "показы", "покази",
		"näyttökerrat", "megjelenítések", "afișări", "表示回数", "노출수", "展示", "曝光",
	}
)

// A header is an export's header row. row, urlColumn and countColumn are indexes.
type header struct {
	cells                       []string
	row, urlColumn, countColumn int
	notes                       []string
}

// findHeader takes isUnedited for a table that is as Search Console wrote it, whose only count must be the impressions.
func findHeader(rows []urllist.Row, named Columns, isUnedited bool) (header, error) {
	if len(rows) == 0 {
		return header{}, errors.New("it is empty")
	}
	var widest header
	for i, row := range rows[:min(len(rows), headerSearchRows)] {
		if slices.ContainsFunc(row.Cells, isFullURL) && i > 0 && len(widest.cells) > 1 {
			break
		}
		h := header{
			cells:       row.Cells,
			row:         i,
			urlColumn:   findColumn(row, named.URL, urlHeaders),
			countColumn: findColumn(row, named.Impressions, countHeaders),
		}
		if h.isComplete() {
			return h, nil
		}
		if i == 0 || len(h.cells) >= len(widest.cells) && !slices.ContainsFunc(row.Cells, isCount) {
			widest = h
		}
	}
	if guessed := widest.guess(rows[widest.row+1:], named, isUnedited); guessed.isComplete() {
		return guessed, nil
	}
	var missing []string
	if widest.urlColumn < 0 {
		name := cmp.Or(named.URL, "Top pages")
		missing = append(missing, fmt.Sprintf("the pages' URLs (%q, or name it with --url-column)", name))
	}
	if missing == nil || widest.countColumn < 0 {
		name := cmp.Or(named.Impressions, "Impressions")
		missing = append(missing, fmt.Sprintf("their impressions (%q, or name it with --impressions-column)", name))
	}
	columns := text.Clip(strings.Join(widest.cells, ", "), 300)
	if utf8.RuneCountInString(columns) < len(columns) {
		columns += "; if those look garbled, save the file as UTF-8"
	}
	return header{}, fmt.Errorf("it needs a column for %s; its columns are: %s",
		strings.Join(missing, " and one for "), columns)
}

func (h header) isComplete() bool {
	return h.urlColumn >= 0 && h.countColumn >= 0 && h.urlColumn != h.countColumn
}

// guess finds the columns of a header in an unknown language by their cells. In every language the pages come first,
// and are followed by the impressions alone, or by the clicks, the impressions and the click-through rate.
func (h header) guess(rows []urllist.Row, named Columns, isUnedited bool) header {
	rows = slices.DeleteFunc(slices.Clone(rows), func(row urllist.Row) bool { return !isFullURL(row.Cells[0]) })
	if len(rows) == 0 || isFullURL(h.cells[0]) {
		return h
	}
	// In a language that is known, a header of impressions that is not found has been renamed.
	isForeign := findColumn(urllist.Row{Cells: h.cells}, "", urlHeaders) < 0
	if h.urlColumn < 0 && named.URL == "" {
		h.urlColumn = 0
	}
	lacksRate := func(row urllist.Row) bool { return !hasClickRate(row.Cells) }
	switch {
	case h.countColumn >= 0 || named.Impressions != "":
		return h
	case len(h.cells) == 2 && isUnedited && isCount(rows[0].Cells[len(rows[0].Cells)-1]):
		h.countColumn = 1
	case isForeign && len(h.cells) >= 4 && len(h.cells) <= 5 && !slices.ContainsFunc(rows, lacksRate):
		h.countColumn = 2
	default:
		return h
	}
	h.notes = []string{fmt.Sprintf("The column %q was read as the impressions.", text.Clip(h.cells[h.countColumn], 80))}
	return h
}

// hasClickRate reports whether a row's fourth cell is its second as a percentage of its third.
func hasClickRate(cells []string) bool {
	if len(cells) < 4 || !strings.ContainsAny(cells[3], "%％٪") {
		return false
	}
	clicks, hasClicks := parseCount(cells[1])
	impressions, hasImpressions := parseCount(cells[2])
	number := strings.TrimFunc(strings.ReplaceAll(cells[3], ",", "."), func(r rune) bool { return !unicode.IsDigit(r) })
	rate, err := strconv.ParseFloat(number, 64)
	return hasClicks && hasImpressions && err == nil && clicks <= impressions &&
		math.Abs(rate-100*float64(clicks)/float64(max(1, impressions))) <= 0.5
}

func isFullURL(cell string) bool {
	return strings.HasPrefix(cell, "https://") || strings.HasPrefix(cell, "http://")
}

func isCount(cell string) bool { return wholeNumber.MatchString(cell) }

// findColumn returns the index of the cell with a name or, if the name is empty, with one of the usual names.
// It returns -1 if there is no such cell.
func findColumn(row urllist.Row, name string, usualNames []string) int {
	names := usualNames
	if name != "" {
		names = []string{name}
	}
	for _, name := range names {
		name = norm.NFC.String(strings.TrimSpace(name))
		matches := func(cell string) bool { return strings.EqualFold(norm.NFC.String(cell), name) }
		if at := slices.IndexFunc(row.Cells, matches); at >= 0 {
			return at
		}
	}
	return -1
}

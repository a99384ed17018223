package urllist

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// A Row is a row of a table of URLs, with its line number.
type Row struct {
	Line  int
	Cells []string
}

// Rows returns the rows that have any content, with their cells trimmed.
func Rows(content string) ([]Row, error) {
	reader := csv.NewReader(strings.NewReader(content))
	reader.Comma = delimiter(content)
	reader.Comment = '#'
	reader.FieldsPerRecord = -1
	reader.LazyQuotes = true
	reader.TrimLeadingSpace = reader.Comma != '\t'
	var rows []Row
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		}
		if err != nil {
			return nil, err
		}
		line, _ := reader.FieldPos(0)
		for i := range cells {
			cells[i] = strings.TrimSpace(strings.ReplaceAll(cells[i], "\u200b", ""))
			if !strings.Contains(cells[i], "\n") || !address.MatchString(cells[i]) {
				continue
			}
			// Search Console exports some URLs with a line break in them, which a browser would drop.
			if hasSwallowedRows(cells[i], reader.Comma) {
				return nil, fmt.Errorf("line %d: a quotation mark is never closed", line)
			}
			cells[i] = strings.ReplaceAll(cells[i], "\n", "")
		}
		if strings.Join(cells, "") != "" {
			rows = append(rows, Row{line, cells})
		}
	}
}

// hasSwallowedRows reports whether a cell's later lines hold addresses of their own.
func hasSwallowedRows(cell string, comma rune) bool {
	_, rest, _ := strings.Cut(cell, "\n")
	isSeparator := func(r rune) bool { return r == comma || strings.ContainsRune("\n\" ", r) }
	return slices.ContainsFunc(strings.FieldsFunc(rest, isSeparator), address.MatchString)
}

const (
	delimiters  = "\t;,|"
	noDelimiter = '\x1f'
	sampleLines = 100
)

// delimiter finds the character that separates the columns. URLs may contain commas and semicolons,
// so these count only where they cannot be part of a URL.
func delimiter(content string) rune {
	header, lines := sample(content)
	if at := strings.IndexAny(header, delimiters); len(lines) == 0 && at >= 0 {
		return rune(header[at])
	} else if len(lines) == 0 {
		return noDelimiter
	}
	first := lines[0]
	// The most reliable tests come first.
	for _, separates := range []func(d string) bool{
		func(d string) bool { return strings.Contains(header, d) },
		func(d string) bool { return d == "\t" },
		func(d string) bool { return strings.Contains(first, `"`+d+`"`) || strings.Contains(first, d+"http") },
		func(d string) bool {
			return strings.Contains(first, `"`+d) || strings.Contains(first, d+`"`) || strings.Contains(first, d+" ")
		},
		func(d string) bool { return !address.MatchString(strings.Trim(strings.Split(first, d)[0], `" `)) },
		func(d string) bool {
			numberOrDate := regexp.MustCompile(regexp.QuoteMeta(d) + `[\d.%:+TZ-]*$`)
			endsOtherwise := func(line string) bool { return !numberOrDate.MatchString(line) }
			return len(lines) > 1 && !slices.ContainsFunc(lines, endsOtherwise)
		},
	} {
		for _, d := range delimiters {
			if strings.ContainsRune(first, d) && separates(string(d)) {
				return d
			}
		}
	}
	return noDelimiter
}

// sample returns the first lines from the first URL on, and the line above them.
func sample(content string) (header string, lines []string) {
	isSeparator := func(r rune) bool { return strings.ContainsRune(delimiters+`" `, r) }
	var opened string // the beginning of a row whose quoted cell has a line break
	for line := range strings.Lines(content) {
		if opened == "" && strings.HasPrefix(line, `"http`) && strings.Count(line, `"`) == 1 {
			opened = line
			continue
		}
		line, opened = opened+line, ""
		switch line = strings.Trim(line, " \n"); {
		case strings.Trim(line, delimiters) == "" || line[0] == '#':
		case lines == nil && !slices.ContainsFunc(strings.FieldsFunc(line, isSeparator), address.MatchString):
			header = line
		default:
			lines = append(lines, line)
			if len(lines) == sampleLines {
				return header, lines
			}
		}
	}
	return header, lines
}

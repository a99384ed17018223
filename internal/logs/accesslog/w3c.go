package accesslog

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"time"
)

// defaultColumns are the start of CloudFront's standard order, for rows that have lost their header.
const defaultColumns = "date time x-edge-location sc-bytes c-ip cs-method cs(Host) cs-uri-stem sc-status " +
	"cs(Referer) cs(User-Agent) cs-uri-query cs(Cookie) x-edge-result-type x-edge-request-id x-host-header " +
	"cs-protocol cs-bytes time-taken x-forwarded-for"

// maxDefaultColumns is the length of the standard order. A row with more columns is two rows run together.
const maxDefaultColumns = 33

const unusedColumn field = -1

var (
	errColumns       = errors.New("the line has the wrong number of columns")
	errNoAgentColumn = errors.New("the #Fields line above has no cs(User-Agent)")
)

// w3cParser reads a W3C extended log, as CloudFront and IIS write it. A #Fields line names its columns.
type w3cParser struct {
	*dialect
	columns    []field
	maxColumns int
	hasHeader  bool
	record     record
}

func newW3CParser() *w3cParser {
	columns := cloudFront.columnsNamed(strings.Fields(defaultColumns))
	return &w3cParser{dialect: &cloudFront, columns: columns, maxColumns: maxDefaultColumns}
}

func (d *dialect) columnsNamed(names []string) []field {
	columns := slices.Repeat([]field{unusedColumn}, len(names))
	for f, keys := range d.keys {
		for _, key := range keys {
			if i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, key) }); i >= 0 {
				columns[i] = field(f)
				break
			}
		}
	}
	return columns
}

// readDirective takes the columns from a #Fields comment. It returns false for any other comment.
func (p *w3cParser) readDirective(comment []byte) bool {
	list, ok := bytes.CutPrefix(comment, []byte("#Fields:"))
	if !ok {
		return false
	}
	names := strings.Fields(string(list))
	p.dialect = &cloudFront
	if slices.ContainsFunc(iis.markers, func(m string) bool { return slices.Contains(names, m) }) {
		p.dialect = &iis
	}
	p.columns, p.maxColumns, p.hasHeader = p.columnsNamed(names), len(names), true
	return true
}

func (p *w3cParser) missing() []field {
	return missingFields(func(f field) bool { return slices.Contains(p.columns, f) })
}

func (p *w3cParser) parse(l line, e *Entry) error {
	// Neither server leaves a tab or a space in a value.
	separator := byte(' ')
	if bytes.IndexByte(l.text, '\t') >= 0 {
		separator = '\t'
	}
	count := bytes.Count(l.text, []byte{separator}) + 1
	if count < len(p.columns) || count > p.maxColumns {
		return errColumns
	}
	// The last value of an unfinished line may be truncated, unless it is the "-" of an empty value.
	usesLastValue := count == len(p.columns) && p.columns[count-1] != unusedColumn
	if _, last := cutLast(l.text, separator); l.unfinished && usesLastValue && undash(last) != nil {
		return errCutShort
	}
	p.record = record{}
	rest := l.text
	for _, f := range p.columns {
		var value []byte
		value, rest, _ = cutByte(rest, separator)
		if f != unusedColumn {
			p.record[f] = value
		}
	}
	if p.record[fieldAgent] == nil {
		return errNoAgentColumn
	}
	// Without a header, only the date and the time of day tell a row from another format's line of as many words.
	if !p.hasHeader && len(p.record[fieldTime]) != len(time.TimeOnly) {
		return errTime
	}
	p.decode(&p.record, e)
	return p.record.fill(e)
}

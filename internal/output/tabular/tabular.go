// Package tabular prints the result of a query. Cells may hold a crawled site's text,
// so every format escapes what a terminal or a spreadsheet would act on.
package tabular

import (
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/rivo/uniseg"

	"github.com/crawlsight/crawlsight/internal/base/safejson"
	"github.com/crawlsight/crawlsight/internal/base/text"
)

// Formats lists the formats, the default first.
var Formats = []string{"table", "tsv", "csv", "json"}

// A Writer prints rows. Close ends the output.
type Writer interface {
	Columns(names []string) error
	Row(values []any) error
	Close() error
}

// New returns the Writer for one of the Formats.
func New(format string, out io.Writer) Writer {
	switch format {
	case "tsv":
		return &tsv{out}
	case "csv":
		return &csvWriter{csv.NewWriter(out)}
	case "json":
		return &jsonArray{out: out}
	}
	return &table{out: out}
}

// unwrap converts a value to a type that JSON can hold, with nil for NULL.
func unwrap(value any) any {
	switch v := value.(type) {
	case nil, string, bool:
		return v
	case time.Time:
		return v.UTC().Format("2006-01-02 15:04:05.999")
	case float64:
		return nilUnlessFinite(v, v)
	case float32:
		return nilUnlessFinite(v, float64(v))
	}
	v := reflect.ValueOf(value)
	switch stringer, isStringer := value.(fmt.Stringer); {
	case v.Kind() == reflect.Pointer && v.IsNil():
		return nil
	case isStringer && v.Type() != reflect.TypeFor[*time.Time]():
		return stringer.String() // decimals, UUIDs, addresses and big numbers
	case v.Kind() == reflect.Pointer:
		return unwrap(v.Elem().Interface())
	case v.Kind() == reflect.Slice:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = unwrap(v.Index(i).Interface())
		}
		return items
	case v.Kind() == reflect.Map:
		entries := map[string]any{}
		for key, entry := range v.Seq2() {
			entries[fmt.Sprint(unwrap(key.Interface()))] = unwrap(entry.Interface())
		}
		return entries
	}
	return value
}

func nilUnlessFinite(value any, f float64) any {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return nil
	}
	return value
}

// Texts writes each value as text, with its control characters spelt out.
func Texts(values []any) []string { return cells(values, "NULL", text.EscapeControl) }

// cells writes each value as text. Lists and maps are written as JSON.
func cells(values []any, null string, escape func(string) string) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		switch v := unwrap(value).(type) {
		case nil:
			texts[i] = null
		case string:
			texts[i] = escape(v)
		default:
			texts[i] = string(safejson.Compact(v))
		}
	}
	return texts
}

func asValues(names []string) []any {
	values := make([]any, len(names))
	for i, name := range names {
		values[i] = name
	}
	return values
}

// table aligns its columns one batch of rows at a time, so that memory stays flat.
type table struct {
	out     io.Writer
	pending [][]string
}

func (t *table) Columns(names []string) error { return t.Row(asValues(names)) }

func (t *table) Row(values []any) error {
	const rowsAligned = 10_000
	t.pending = append(t.pending, cells(values, "NULL", text.EscapeControl))
	if len(t.pending) < rowsAligned {
		return nil
	}
	return t.flush()
}

func (t *table) Close() error { return t.flush() }

// flush measures text in terminal cells. text/tabwriter counts runes, which misaligns CJK and emoji.
func (t *table) flush() error {
	const gap = 2
	widths := map[int]int{}
	for _, row := range t.pending {
		for i, cell := range row {
			widths[i] = max(widths[i], uniseg.StringWidth(cell))
		}
	}
	var lines strings.Builder
	for _, row := range t.pending {
		for i, cell := range row {
			lines.WriteString(cell)
			if i < len(row)-1 {
				lines.WriteString(strings.Repeat(" ", widths[i]+gap-uniseg.StringWidth(cell)))
			}
		}
		lines.WriteByte('\n')
	}
	t.pending = nil
	_, err := io.WriteString(t.out, lines.String())
	return err
}

// tsv has no header, and escapes as ClickHouse does.
type tsv struct{ out io.Writer }

var tsvEscapes = strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`)

func (t *tsv) Columns([]string) error { return nil }

func (t *tsv) Row(values []any) error {
	escape := func(s string) string { return escapeCell(tsvEscapes.Replace(s)) }
	_, err := fmt.Fprintln(t.out, strings.Join(cells(values, `\N`, escape), "\t"))
	return err
}

func (t *tsv) Close() error { return nil }

type csvWriter struct{ out *csv.Writer }

func (c *csvWriter) Columns(names []string) error { return c.Row(asValues(names)) }

func (c *csvWriter) Row(values []any) error {
	return c.out.Write(cells(values, "", escapeCell))
}

func (c *csvWriter) Close() error {
	c.out.Flush()
	return c.out.Error()
}

func escapeCell(s string) string { return escapeFormula(text.EscapeControl(s)) }

// escapeFormula puts an apostrophe before text that a spreadsheet would take for a formula.
func escapeFormula(s string) string {
	if _, err := strconv.ParseFloat(s, 64); err == nil {
		return s // a signed number is not a formula
	}
	if strings.IndexAny(strings.TrimLeft(s, ` "`), "=+-@") == 0 {
		return "'" + s
	}
	return s
}

// jsonArray streams one object a row, with the keys in the order of the columns.
type jsonArray struct {
	out   io.Writer
	names []string
	rows  int
}

func (j *jsonArray) Columns(names []string) error {
	j.names = names
	return nil
}

func (j *jsonArray) Row(values []any) error {
	members := make([]string, len(values))
	for i, value := range values {
		members[i] = fmt.Sprintf("%s:%s", safejson.Compact(j.names[i]), safejson.Compact(unwrap(value)))
	}
	separator := ",\n"
	j.rows++
	if j.rows == 1 {
		separator = "[\n"
	}
	_, err := fmt.Fprintf(j.out, "%s{%s}", separator, strings.Join(members, ","))
	return err
}

func (j *jsonArray) Close() error {
	end := "\n]\n"
	if j.rows == 0 {
		end = "[]\n"
	}
	_, err := io.WriteString(j.out, end)
	return err
}

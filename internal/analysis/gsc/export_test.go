package gsc

import (
	"archive/zip"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/crawlsight/crawlsight/internal/base/weburl"
)

func read(file string) string {
	export, err := Read("f", []byte(file), Columns{}, weburl.URL{})
	if err != nil {
		return strings.TrimPrefix(err.Error(), "f: ")
	}
	return fmt.Sprint(export.Pages, export.Notes)
}

// zipped takes each file's name, followed by its content.
func zipped(files ...string) string {
	var packed strings.Builder
	archive := zip.NewWriter(&packed)
	for file := range slices.Chunk(files, 2) {
		w, _ := archive.Create(file[0])
		_, _ = io.WriteString(w, file[1])
	}
	_ = archive.Close()
	return packed.String()
}

func TestRead(t *testing.T) {
	const a, b = "https://example.com/a", "https://example.com/b,c"
	const both = "map[" + a + ":1200 " + b + ":0]"
	const header = "Page,Impressions\n"
	const rows = a + ",1200\n\"" + b + "\",0\n"
	for name, c := range map[string]struct{ file, want string }{
		"as exported": {"Top pages,Impressions\n" + a + ",1200\n\"" + b + "\",0\n", both},
		"saved in German": {
			"Die häufigsten Seiten;Klicks;Impressionen\n" + a + ";1;1.200\n" + b + ";0;0,00\n",
			both,
		},
		"under a title, with tabs": {
			"Generative AI\n\nImpressions\tPAGE\n1\u202f200\t" + a + "\n0\t" + b + "\n",
			both,
		},
		"two exports concatenated": {header + a + ",\"1,000\"\n" + header + a + "#top,200\n\"" + b + "\",0\n", both},
		"the export of dates": {
			"Date,Impressions\n2026-12-01,5\n",
			`it needs a column for the pages' URLs ("Top pages", or name it with --url-column); ` +
				`its columns are: Date, Impressions`,
		},
		"a URL with a line break": {header + "\"https://example.com/\r\na\",1200\n\"" + b + "\",0\n", both},
		"an open quotation mark":  {header + `"` + a + ",1\n" + a + ",2\n\"" + b + "\",0\n", "line 2: a quotation mark"},
		"a total":                 {header + rows + "Gesamt,\"1,200\"\n", both + " [Line 4 was left out as a total.]"},
		"a total on top":          {header + ",1300\n" + rows, both},
		"a word that is no total": {header + rows + "ferries,7\n", `line 4: "ferries" is not a full URL`},
		"in Greek, with its rate": {
			"Σελίδες;Κλικ;Εμφανίσεις;CTR\n" + a + ";3;1.200;0,25%\n" + b + ";0;0;0%\n",
			both + ` [The column "Εμφανίσεις" was read as the impressions.]`,
		},
		"some other count":        {"Page,Clicks\n" + rows, "it needs a column for their impressions"},
		"a change between months": {"Σελίδες,Δεκ,Νοε,Αλλαγή\n" + a + ",0,1200,100%\n", "it needs a column for the pages'"},
		"renamed in English":      {"Top pages,A,B,C\n" + a + ",1,2,50%\n", "it needs a column for their impressions"},
		"a query that is a URL": {
			zipped("Q.csv", "Top queries,Impressions\n"+a+",9\nferry,3\nboat,1\n", "P.csv", header+rows), both,
		},
		"two periods": {
			"Σελίδες,Α,Β,Γ,Δ\n" + a + ",1,2,3,4\n", "it needs a column for the pages' URLs",
		},
		"the download in Greek": {
			zipped("Χώρες.csv", "Χώρα,Εμφανίσεις\nΕλλάδα,9\n", "Σελίδες.csv", "Σελίδες,Εμφανίσεις\n"+rows,
				"Φίλτρα.csv", "Φίλτρο,Τιμή\nΣελίδα,"+a+"\n", "__MACOSX/._Σελίδες.csv", "\x00"),
			both,
		},
		"the download in English": {
			zipped("Countries.csv", "Country,Impressions\nGreece,9\n", "x/Pages.csv", header+rows, "Empty.csv", ""), both,
		},
		"a download without pages": {zipped("Chart.csv", "Date,Impressions\n2026-12-01,5\n"), "none of its files lists"},
		"two downloads in one":     {zipped("a.csv", header+rows, "b.csv", header+rows), "both a.csv and b.csv"},
		"a cut download":           {zipped("Pages.csv", header+rows)[:60], "the ZIP archive is cut short"},
		"a workbook":               {zipped("[Content_Types].xml", ""), "it is a workbook"},
		"a ZIP bomb":               {zipped("a.csv", strings.Repeat("\n", MaxBytes+1)), "unpacked, it is larger"},

		"an unquoted thousand": {header + a + ",1,200\n", "line 2 has 3 columns, and the header has 2"},
		"a fraction":           {header + a + ",1.5\n", `line 2: "1.5" is not a number of impressions`},
		"a path":               {header + "/a,1\n", `line 2: "/a" is not a full URL`},
		"no rows":              {header, "it has a header and no page"},
		"nothing":              {"", "it is empty"},
	} {
		if got := read(c.file); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestASiteCompletesPathsAndIdentifiesAnEmptyExport(t *testing.T) {
	site, _ := weburl.Parse("https://example.com/news")
	for file, want := range map[string]string{
		"Page,Impressions\n/a,1\n": "map[https://example.com/a:1]",
		"Page,Impressions\n":       "map[https://example.com/:0]",
	} {
		if export, err := Read("f", []byte(file), Columns{}, site); fmt.Sprint(export.Pages) != want {
			t.Errorf("got %v (%v), want %s", export.Pages, err, want)
		}
	}
}

func TestAnExportOfAThousandRowsIsTruncated(t *testing.T) {
	for rows, want := range map[int]bool{999: false, 1000: true, 1001: false} {
		file := "Page,Impressions\n" + strings.Repeat("https://example.com/a,1\n", rows) + "Total,5000\n"
		if export, err := Read("f", []byte(file), Columns{}, weburl.URL{}); export.Truncated != want || err != nil {
			t.Errorf("%d rows: got %+v, %v", rows, export, err)
		}
	}
}

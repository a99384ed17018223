package gsc

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/base/textfile"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/urllist"
)

// IsArchive reports whether a file is a ZIP archive, as Search Console's download is.
func IsArchive(content []byte) bool { return bytes.HasPrefix(content, []byte("PK\x03\x04")) }

// parseArchive finds the table of pages by its content, because the files' names are translated.
func parseArchive(content []byte, named Columns, site weburl.URL) (Export, error) {
	tables, err := unpack(content)
	if err != nil {
		return Export{}, err
	}
	var names []string
	var ofPages []table
	for _, t := range tables {
		names = append(names, t.name)
		if t.hasPages(named) {
			ofPages = append(ofPages, t)
		}
	}
	if len(ofPages) > 1 {
		return Export{}, fmt.Errorf("both %s and %s list pages; unpack it, and import one", ofPages[0].name, ofPages[1].name)
	} else if len(ofPages) == 0 {
		return Export{}, fmt.Errorf("none of its files lists pages: %s; if the table is empty, "+
			"name its columns with --url-column and --impressions-column", text.ListUpTo(names, 10))
	}
	pages := ofPages[0]
	var export Export
	h, err := findHeader(pages.rows, named, true)
	if err == nil {
		export, err = h.parseRows(pages.rows, site)
	}
	if err != nil {
		return export, fmt.Errorf("%s: %w", pages.name, err)
	}
	return export, nil
}

// A table is a CSV file of an archive.
type table struct {
	name string
	rows []urllist.Row
}

// hasPages is false for the tables of filters and of queries, although they may have a URL.
func (t table) hasPages(named Columns) bool {
	if len(t.rows) == 0 {
		return false
	}
	pages := 0
	for _, row := range t.rows {
		if isFullURL(row.Cells[0]) && slices.ContainsFunc(row.Cells, isCount) {
			pages++
		}
	}
	return 2*pages > len(t.rows)-1 || findColumn(t.rows[0], named.URL, urlHeaders) >= 0
}

func unpack(content []byte) (tables []table, err error) {
	const maxFiles = 100
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, errors.New("the ZIP archive is cut short or damaged; download it again, or export it as CSV")
	} else if len(archive.File) > maxFiles {
		return nil, fmt.Errorf("it has more than %d files", maxFiles)
	}
	var size uint64
	for _, file := range archive.File {
		name := text.Clip(path.Base(file.Name), 100)
		if file.Name == "[Content_Types].xml" || file.Name == "mimetype" {
			return nil, errors.New("it is a workbook; export it as CSV")
		} else if strings.HasPrefix(name, ".") || !strings.EqualFold(path.Ext(file.Name), ".csv") {
			continue // macOS adds hidden files when it packs a folder
		}
		// The reader fails if a file is larger than it claims to be.
		size += min(file.UncompressedSize64, MaxBytes+1)
		if size > MaxBytes {
			return nil, fmt.Errorf("unpacked, it is larger than the limit of %d MiB", MaxBytes>>20)
		}
		rows, err := readRows(file)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		tables = append(tables, table{name, rows})
	}
	if tables == nil {
		return nil, errors.New("the ZIP archive has no CSV file")
	}
	return tables, nil
}

func readRows(file *zip.File) ([]urllist.Row, error) {
	reader, err := file.Open()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	content, err := io.ReadAll(reader)
	if err != nil {
		return nil, err
	}
	plain, err := textfile.Decode("it", content)
	if err != nil {
		return nil, err
	}
	return urllist.Rows(plain)
}

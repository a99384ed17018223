package store

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"google.golang.org/protobuf/proto"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/templates"
	"github.com/crawlsight/crawlsight/internal/base/enum"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// This file has the rows of the inventory's tables, and reads the small ones.

type sourceRow struct {
	URL       string `ch:"url"`
	Sitemap   string `ch:"sitemap"`
	FoundBy   string `ch:"found_by"`
	Referrer  string `ch:"referrer"`
	SeenAt    int64  `ch:"seen_at"`
	FirstSeen int64  `ch:"first_seen"`
	Modified  int64  `ch:"modified"`
	Key       uint64 `ch:"pattern_key"`
	Year      uint16 `ch:"year"`
	Place     string `ch:"place"`
}

// place relies on only a section having spaces. The others are made from URLs.
func (row *sourceRow) place() templates.Place {
	kind, rest, _ := strings.Cut(row.Place, " ")
	template, section, _ := strings.Cut(rest, " ")
	return templates.Place{Kind: templates.Kind(kind), Template: template, Section: section}
}

func (row sourceRow) url() string { return row.URL }

func (row *sourceRow) source() inventory.Source {
	source := inventory.Source{
		Sitemap:   row.Sitemap,
		Referrer:  row.Referrer,
		SeenAt:    row.SeenAt,
		FirstSeen: row.FirstSeen,
		Modified:  row.Modified,
		Key:       row.Key,
		Stratum:   inventory.Stratum{Place: row.place(), Year: row.Year},
	}
	if row.Sitemap == "" {
		source.FoundBy = enum.Sources.Value(row.FoundBy)
	}
	return source
}

type siteSourceRow struct {
	Site string `ch:"site"`
	sourceRow
}

// A sourceWriter stores the sources of one site's URLs. Its user calls flush after the last.
type sourceWriter struct {
	rowBuffer[siteSourceRow]
	site string
	// Neighbours in the order of URLs are often in one place.
	lastPlace templates.Place
	placeText string
}

func newSourceWriter(conn driver.Conn, site string) *sourceWriter {
	rows := rowBuffer[siteSourceRow]{conn: conn, table: "url_rows", size: 10 * rowsPerInsert}
	return &sourceWriter{rowBuffer: rows, site: site}
}

func (w *sourceWriter) addChanged(ctx context.Context, e *inventory.Entry) error {
	for _, s := range e.Changed {
		if s.Place != w.lastPlace {
			w.lastPlace, w.placeText = s.Place, string(s.Kind)+" "+s.Template+" "+s.Section
		}
		row := sourceRow{
			URL:       e.URL,
			Sitemap:   s.Sitemap,
			Referrer:  s.Referrer,
			SeenAt:    s.SeenAt,
			FirstSeen: s.FirstSeen,
			Modified:  s.Modified,
			Key:       s.Key,
			Year:      s.Year,
			Place:     w.placeText,
		}
		if s.Sitemap == "" {
			row.FoundBy = enum.Sources.Name(s.FoundBy)
		}
		if err := w.add(ctx, siteSourceRow{w.site, row}); err != nil {
			return err
		}
	}
	return nil
}

// A checkRow has the columns of check_rows that are read for every URL.
type checkRow struct {
	URL      string `ch:"url"`
	Sweep    string `ch:"sweep"`
	Parts    uint8  `ch:"parts"`
	Marks    uint8  `ch:"marks"`
	At       int64  `ch:"checked_at"`
	RunID    string `ch:"run_id"`
	Result   uint64 `ch:"result"`
	Previous uint64 `ch:"previous"`
	Lasting  bool   `ch:"lasting"`
	Failing  bool   `ch:"failing"`
	LeadsTo  uint64 `ch:"leads_to"`
}

func (row checkRow) url() string { return row.URL }

func (row *checkRow) check() inventory.Check {
	return inventory.Check{
		Parts:    inventory.Parts(row.Parts),
		Marks:    inventory.Marks(row.Marks),
		Sweep:    row.Sweep,
		RunID:    row.RunID,
		At:       row.At,
		Result:   inventory.ResultID(row.Result),
		Previous: inventory.ResultID(row.Previous),
		Lasting:  row.Lasting,
		Failing:  row.Failing,
		LeadsTo:  row.LeadsTo,
	}
}

type sightingRow struct {
	URL      string `ch:"url"`
	Source   string `ch:"source"`
	Referrer string `ch:"referrer"`
	Modified int64  `ch:"lastmod"`
	Skip     string `ch:"reason"`
}

func (row sightingRow) url() string { return row.URL }

type resultDocumentRow struct {
	Site     string `ch:"site"`
	ID       uint64 `ch:"id"`
	Document string `ch:"document"`
}

// Results returns some of the results of a site's checks.
func (s *Store) Results(ctx context.Context, site string, ids []inventory.ResultID) (inventory.Results, error) {
	return readResults(ctx, s.conn, site, ids)
}

func readResults(
	ctx context.Context, conn driver.Conn, site string, ids []inventory.ResultID,
) (inventory.Results, error) {
	results := inventory.Results{}
	if len(ids) == 0 {
		return results, nil
	}
	numbers := column(ids, func(id inventory.ResultID) uint64 { return uint64(id) })
	return results, scan(ctx, conn, func(row *resultDocumentRow) error {
		result := &inventory.Result{}
		if err := json.Unmarshal([]byte(row.Document), result); err != nil {
			return fmt.Errorf("a stored result of %s cannot be read: %w", site, err)
		}
		results[inventory.ResultID(row.ID)] = result
		return nil
	}, `SELECT id, document FROM check_results FINAL WHERE site = $1 AND id IN $2`, site, numbers)
}

type sitemapFileRow struct {
	Site     string `ch:"site"`
	Sitemap  string `ch:"sitemap"`
	ReadAt   int64  `ch:"read_at"`
	IsGone   bool   `ch:"is_gone"`
	StoredBy string `ch:"stored_by"`
	StoredAt int64  `ch:"stored_at"`
	Copy     []byte `ch:"copy"`
}

// Sitemaps returns a site's sitemap files, as they were last read.
func (s *Store) Sitemaps(ctx context.Context, site string) (inventory.Sitemaps, error) {
	return readSitemaps(ctx, s.conn, site)
}

func readSitemaps(ctx context.Context, conn driver.Conn, site string) (inventory.Sitemaps, error) {
	files := inventory.Sitemaps{}
	return files, scan(ctx, conn, func(row *sitemapFileRow) error {
		files[row.Sitemap] = &pb.SitemapCopy{}
		return proto.Unmarshal(row.Copy, files[row.Sitemap])
	}, `SELECT sitemap, copy FROM sitemap_files FINAL WHERE site = $1 AND NOT is_gone`, site)
}

// saveSitemaps stores the files that a run has read or dropped.
func saveSitemaps(ctx context.Context, conn driver.Conn, site string, at time.Time, was, is inventory.Sitemaps) error {
	var rows []sitemapFileRow
	for url, file := range is {
		isGone := file.State == pb.SitemapState_SITEMAP_STATE_GONE
		if file == was[url] || isGone && was[url] == nil {
			continue
		}
		encoded, err := proto.Marshal(file)
		if err != nil {
			return err
		}
		storedAt := file.StoredAt.AsTime().UnixMilli()
		rows = append(rows, sitemapFileRow{site, url, at.UnixMilli(), isGone, file.StoredBy, storedAt, encoded})
	}
	return insert(ctx, conn, "sitemap_files", rows)
}

package store

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/zeebo/xxh3"
	"google.golang.org/protobuf/proto"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// A wholeCheckRow has every column of check_rows.
type wholeCheckRow struct {
	Site string `ch:"site"`
	checkRow
	Status     uint16     `ch:"status"`
	Template   string     `ch:"template"`
	Section    string     `ch:"section"`
	PageType   string     `ch:"page_type"`
	ProseWords uint32     `ch:"prose_words"`
	LeftOut    string     `ch:"left_out"`
	Headings   uint64     `ch:"headings"`
	Modified   *time.Time `ch:"modified"`
	History    []byte     `ch:"history"`
	Response   []byte     `ch:"response"`
}

// A CheckWriter stores a run's pages in its site's inventory, in batches.
type CheckWriter struct {
	site, sweep, runID string
	checks             []wholeCheckRow
	results            rowBuffer[resultDocumentRow]
	stored             map[inventory.ResultID]bool
	keyBuffer          []byte
}

// Checks returns a writer. The caller must call Flush.
func (r RunRows) Checks(settings *pb.Settings) *CheckWriter {
	sweep := settings.SiteName
	if settings.Recheck != nil {
		sweep = "" // or the sweep's next run would take what the recheck has found for old news
	}
	return &CheckWriter{
		site:    inventory.SiteID(settings),
		sweep:   sweep,
		runID:   r.key.RunID,
		results: rowBuffer[resultDocumentRow]{conn: r.conn, table: "check_results"},
		stored:  map[inventory.ResultID]bool{},
	}
}

// Add queues a page's result, if the inventory keeps anything of it.
func (w *CheckWriter) Add(ctx context.Context, page aggregate.PageResult) error {
	check := page.Check
	if check == nil {
		return nil
	}
	id, err := w.addResult(ctx, &check.Result)
	if err != nil {
		return err
	}
	facts := check.Response.Facts
	row := wholeCheckRow{
		Site: w.site,
		checkRow: checkRow{
			URL:      page.Address,
			Sweep:    w.sweep,
			Parts:    uint8(check.Parts),
			At:       max(1, check.Response.FetchedAt.AsTime().UnixMilli()),
			RunID:    w.runID,
			Marks:    uint8(check.Marks),
			Result:   uint64(id),
			Previous: uint64(check.Previous),
			Lasting:  check.Lasting,
			Failing:  check.Failing,
			LeadsTo:  check.LeadsTo,
		},
		Status:     uint16(page.Status),
		Template:   page.Place.Template,
		Section:    page.Place.Section,
		PageType:   page.Place.Kind.PageType(),
		ProseWords: page.ProseWords,
		LeftOut:    check.LeftOut,
		Headings:   xxh3.HashStringSeed(facts.GetTitle(), xxh3.HashString(facts.GetH1())),
		Modified:   modifiedOf(check.Response),
	}
	if check.Parts != 0 && page.History != nil {
		page.History.Result, page.History.Marks = uint64(id), uint32(check.Marks)
	}
	var historyErr error
	row.History, historyErr = proto.Marshal(&pb.StageResult{Stage: pb.Stage_STAGE_HISTORY, History: page.History})
	row.Response, err = proto.Marshal(check.Response)
	if err = cmp.Or(historyErr, err); err != nil {
		return err
	}
	w.checks = append(w.checks, row)
	if len(w.checks) < wideRowsPerInsert {
		return nil
	}
	return w.Flush(ctx)
}

func (w *CheckWriter) addResult(ctx context.Context, result *inventory.Result) (id inventory.ResultID, err error) {
	id, w.keyBuffer = result.ID(w.keyBuffer)
	if w.stored[id] {
		return id, nil
	}
	w.stored[id] = true
	document, err := json.Marshal(result)
	if err != nil {
		return 0, err
	}
	return id, w.results.add(ctx, resultDocumentRow{w.site, uint64(id), string(document)})
}

// Flush stores the queued results, and then the checks that refer to them.
func (w *CheckWriter) Flush(ctx context.Context) error {
	if err := w.results.flush(ctx); err != nil {
		return err
	}
	checks := w.checks
	w.checks = w.checks[:0]
	return insert(ctx, w.results.conn, "check_rows", checks)
}

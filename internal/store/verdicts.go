package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// A verdictRow holds the findings and scores of one page or file.
type verdictRow struct {
	runKey
	URL         string   `ch:"url"`
	Subject     string   `ch:"subject"`
	Wanted      bool     `ch:"wanted"`
	Excluded    bool     `ch:"excluded"`
	SearchScore *float64 `ch:"search_score"`
	AIScore     *float64 `ch:"ai_score"`
	Class       uint32   `ch:"profile"`
	Section     string   `ch:"section"`
	Template    string   `ch:"template"`
	Status      uint16   `ch:"answer"`
	PageType    string   `ch:"page_type"`
	ProseWords  uint32   `ch:"prose_words"`
	Segments    []string `ch:"segments"`
	findingColumns
}

type classRow struct {
	runKey
	Class    uint32 `ch:"profile"`
	Pages    uint64 `ch:"pages"`
	Document string `ch:"document"`
}

// A VerdictWriter stores page results in batches. It numbers page classes in order of first appearance,
// which is the same on every attempt to score a run.
type VerdictWriter struct {
	run       runKey
	verdicts  rowBuffer[verdictRow]
	classes   []classRow
	unfetched unfetchedGroups
	// classIndex maps a class's key to its index in classes.
	classIndex map[string]int
	keyBuffer  []byte
}

// Verdicts returns a writer. The caller must call Finish.
func (r RunRows) Verdicts() *VerdictWriter {
	return &VerdictWriter{
		run:        r.key,
		verdicts:   rowBuffer[verdictRow]{conn: r.conn, table: "verdicts", size: wideRowsPerInsert},
		classIndex: map[string]int{},
		unfetched:  unfetchedGroups{},
	}
}

// Add queues a page's result.
func (w *VerdictWriter) Add(ctx context.Context, result aggregate.PageResult) error {
	class, err := w.countClass(&result.Class)
	if err != nil {
		return err
	}
	if result.Unfetched != nil {
		w.classes[class-1].Pages += uint64(result.Unfetched.Count) - 1
		w.unfetched.add(w.run, class, result.Unfetched)
		return nil
	}
	var pageType string
	if result.Kind == rules.PageSubject {
		pageType = result.Place.Kind.PageType()
	}
	return w.verdicts.add(ctx, verdictRow{
		runKey:         w.run,
		URL:            result.Address,
		Subject:        string(result.Kind),
		Wanted:         result.Class.Wanted,
		Excluded:       result.Class.Excluded,
		SearchScore:    result.Search,
		AIScore:        result.AI,
		Class:          class,
		Section:        result.Place.Section,
		Template:       result.Place.Template,
		PageType:       pageType,
		ProseWords:     result.ProseWords,
		Segments:       result.Class.Segments,
		Status:         uint16(result.Status),
		findingColumns: columnsOfResults(result.Results),
	})
}

// countClass counts one more page of a class, and returns the class's id.
func (w *VerdictWriter) countClass(class *pageclass.Class) (uint32, error) {
	w.keyBuffer = class.AppendKey(w.keyBuffer[:0])
	at, known := w.classIndex[string(w.keyBuffer)]
	if !known {
		document, err := json.Marshal(*class)
		if err != nil {
			return 0, err
		}
		at = len(w.classes)
		w.classIndex[string(w.keyBuffer)] = at
		w.classes = append(w.classes, classRow{runKey: w.run, Class: uint32(at + 1), Document: string(document)})
	}
	w.classes[at].Pages++
	return w.classes[at].Class, nil
}

// Finish stores the queued results and the page classes.
func (w *VerdictWriter) Finish(ctx context.Context) error {
	if err := w.verdicts.flush(ctx); err != nil {
		return err
	}
	unfetched := column(slices.Collect(maps.Values(w.unfetched)), func(row *unfetchedRow) unfetchedRow { return *row })
	if err := insert(ctx, w.verdicts.conn, "unfetched_rows", unfetched); err != nil {
		return err
	}
	return insert(ctx, w.verdicts.conn, "profiles", w.classes)
}

// ErrNoPageClasses means that a run was scored by a version that stored no page classes.
var ErrNoPageClasses = errors.New(
	"it does not record what was measured on each page, so only its report and its findings can be read")

// PageClasses returns the page classes of a scored run.
func (s *Store) PageClasses(ctx context.Context, runID string) (pageclass.Set, error) {
	set := pageclass.Set{}
	err := scan(ctx, s.conn, func(row *classRow) error {
		count := &pageclass.ClassCount{Pages: int(row.Pages)}
		if err := json.Unmarshal([]byte(row.Document), &count.Class); err != nil {
			return fmt.Errorf("a stored page class of run %s cannot be read: %w", runID, err)
		}
		set[pageclass.ID(row.Class)] = count
		return nil
	}, `SELECT profile, pages, document FROM profiles FINAL WHERE run_id = $1`, runID)
	if err == nil && len(set) == 0 {
		err = fmt.Errorf("run %s: %w", runID, ErrNoPageClasses)
	}
	return set, err
}

// Findings streams the audit findings of a scored run, and then its log findings. Each kind is sorted by URL.
func (s *Store) Findings(ctx context.Context, run report.Run, each func(finding.Finding) error) error {
	if run.Segment != "" {
		return s.findings(ctx, run, each, "(subject != 'page' OR has(segments, $2))", "false", run.Segment)
	}
	return s.findings(ctx, run, each, "true", "true")
}

// FindingsAt returns the findings of some pages or files, by URL.
// Findings about the whole site are stored under the home page's URL, and are not returned for that page.
func (s *Store) FindingsAt(ctx context.Context, run report.Run, urls ...string) (map[string][]finding.Finding, error) {
	found := map[string][]finding.Finding{}
	if len(urls) == 0 {
		return found, nil
	}
	const auditCondition = `url IN $2 AND (subject != 'site' OR url NOT IN (
		SELECT url FROM verdicts WHERE run_id = $1 AND url IN $2 AND subject != 'site'
	))`
	const logCondition = `url IN $2 AND audited`
	return found, s.findings(ctx, run, func(f finding.Finding) error {
		found[f.Location.URL] = append(found[f.Location.URL], f)
		return nil
	}, auditCondition, logCondition, urls)
}

// findings streams the findings that meet the conditions, whose arguments start at $2.
func (s *Store) findings(
	ctx context.Context, run report.Run, each func(finding.Finding) error,
	auditCondition, logCondition string, args ...any,
) error {
	joined, err := s.traffic(ctx, latestJoin("$1"), run.ID)
	if err != nil {
		return err
	}
	query := `
		SELECT url, subject, COLUMNS('^findings')
		FROM verdicts FINAL
		WHERE run_id = $1 AND ` + auditCondition + `
		ORDER BY run_id, url, subject`
	err = scan(ctx, s.conn, func(row *verdictRow) error {
		subject := rules.Subject{Kind: rules.SubjectKind(row.Subject), Address: row.URL}
		for _, result := range row.results() {
			f, err := builtin.Rules().Finding(result, subject, run.StartURL, run.Flags)
			if err != nil {
				return err
			}
			if joined != nil {
				joined.Annotate(&f)
			}
			if err := each(f); err != nil {
				return err
			}
		}
		return nil
	}, query, append([]any{run.ID}, args...)...)
	if err != nil || joined == nil {
		return err
	}
	return s.trafficFindings(ctx, run, joined, each, logCondition, args...)
}

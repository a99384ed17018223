package store

import (
	"context"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/model/citability"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

type passageColumns struct {
	Openings     []string   `ch:"passages.opening"`
	PassageWords []uint32   `ch:"passages.words"`
	Lacks        []uint32   `ch:"passages.lacks"`
	Sentences    [][]uint64 `ch:"passages.sentences"`
}

func columnsOfPassages(ps []*pb.Passage) passageColumns {
	return passageColumns{
		Openings:     column(ps, (*pb.Passage).GetOpening),
		PassageWords: column(ps, (*pb.Passage).GetWords),
		Lacks:        column(ps, (*pb.Passage).GetLacks),
		Sentences:    column(ps, (*pb.Passage).GetSentences),
	}
}

type passageRow struct {
	RunID      string `ch:"run_id"`
	URL        string `ch:"url"`
	Precedence uint64 `ch:"precedence"`
	passageColumns
}

type articleRow struct {
	runKey
	URL          string    `ch:"url"`
	Score        float64   `ch:"score"`
	DirectAnswer float64   `ch:"direct_answer"`
	StandsAlone  float64   `ch:"stands_alone"`
	Structure    float64   `ch:"structure"`
	Figures      float64   `ch:"figures"`
	Originality  *float64  `ch:"originality"`
	Passages     uint16    `ch:"passages"`
	Openings     []string  `ch:"excerpts.opening"`
	Words        []uint32  `ch:"excerpts.words"`
	Scores       []float64 `ch:"excerpts.score"`
	Advice       []string  `ch:"advice"`
}

func (r RunRows) articleRow(a report.Article) articleRow {
	return articleRow{
		runKey:       r.key,
		URL:          a.URL,
		Score:        a.Score,
		DirectAnswer: a.DirectAnswer,
		StandsAlone:  a.StandsAlone,
		Structure:    a.Structure,
		Figures:      a.Figures,
		Originality:  a.Originality,
		Passages:     uint16(a.Passages),
		Openings:     []string{a.Best.Opening, a.Weakest.Opening},
		Words:        []uint32{uint32(a.Best.Words), uint32(a.Weakest.Words)},
		Scores:       []float64{a.Best.Score, a.Weakest.Score},
		Advice:       a.Advice,
	}
}

func (row *articleRow) article() *citability.Article {
	excerpt := func(i int) citability.Excerpt {
		return citability.Excerpt{Opening: row.Openings[i], Words: int(row.Words[i]), Score: row.Scores[i]}
	}
	return &citability.Article{
		Score:    row.Score,
		Passages: int(row.Passages),
		Best:     excerpt(0),
		Weakest:  excerpt(1),
		Advice:   row.Advice,
		Components: citability.Components{
			DirectAnswer: row.DirectAnswer,
			StandsAlone:  row.StandsAlone,
			Structure:    row.Structure,
			Figures:      row.Figures,
			Originality:  row.Originality,
		},
	}
}

// fromArticles selects the articles of the run $1. It leaves out an article's other URLs, which would make all its
// text look repeated. The subquery lists the pages to leave out, because they are fewer.
const fromArticles = `
	FROM passage_rows FINAL
	WHERE run_id = $1 AND url NOT IN (
		SELECT url FROM verdicts WHERE run_id = $1 AND subject = 'page' AND excluded
		UNION ALL
		SELECT url
		FROM stage_results FINAL
		WHERE run_id = $1 AND stage = 'eligibility' AND canonical_to != '' AND canonical_to IN (
			SELECT url
			FROM passage_rows
			WHERE run_id = $1
				AND url IN (SELECT canonical_to FROM stage_results WHERE run_id = $1 AND canonical_to != '')
		)
	)`

// Passages streams the passages of the run's articles, sorted by URL. The verdicts must be stored first.
func (r RunRows) Passages(ctx context.Context, visit func(url string, passages []citability.Passage) error) error {
	// The main query is slow to plan, even for no rows.
	stored, err := scalar[uint64](ctx, r.conn, `SELECT count() FROM passage_rows WHERE run_id = $1`, r.key.RunID)
	if err != nil || stored == 0 {
		return err
	}
	type row struct {
		URL string `ch:"url"`
		passageColumns
		Counts    []uint64 `ch:"counts"`
		Recurring []uint32 `ch:"recurring"`
	}
	const recurringSentences = `(
		SELECT arrayJoin(arrayFlatten("passages.sentences")) AS hash` + fromArticles + `
		GROUP BY hash
		HAVING count() > 1
	)`
	const query = `
		SELECT url, "passages.opening", "passages.words", "passages.lacks",
			arrayMap(s -> length(s), "passages.sentences") AS counts,
			arrayMap(s -> arrayCount(h -> h IN ` + recurringSentences + `, s), "passages.sentences") AS recurring
		` + fromArticles + `
		ORDER BY run_id, url`
	return scan(ctx, r.conn, func(row *row) error {
		passages := make([]citability.Passage, len(row.Openings))
		for i := range passages {
			passages[i] = citability.Passage{
				Opening:   row.Openings[i],
				Words:     int(row.PassageWords[i]),
				Lacks:     row.Lacks[i],
				Sentences: int(row.Counts[i]),
				Recurring: int(row.Recurring[i]),
			}
		}
		return visit(row.URL, passages)
	}, query, r.key.RunID)
}

// SaveArticles stores the citability of some of the run's articles.
func (r RunRows) SaveArticles(ctx context.Context, articles []report.Article) error {
	return insert(ctx, r.conn, "article_rows", column(articles, r.articleRow))
}

// Article returns the citability of a page of a scored run, or nil.
func (s *Store) Article(ctx context.Context, runID, url string) (*citability.Article, error) {
	const query = `SELECT * FROM article_rows FINAL WHERE run_id = $1 AND url = $2`
	rows, err := collect[articleRow](ctx, s.conn, query, runID, url)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	return rows[0].article(), nil
}

package store

import (
	"context"
	"fmt"
	"math"

	"google.golang.org/protobuf/proto"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/base/enum"
	"github.com/crawlsight/crawlsight/internal/model/crawlresult"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// A resultRow holds the whole of one stage's result, until the run is scored. Its other columns are for joins.
type resultRow struct {
	RunID      string   `ch:"run_id"`
	URL        string   `ch:"url"`
	Stage      string   `ch:"stage"`
	Precedence uint64   `ch:"precedence"`
	IsRedirect bool     `ch:"is_redirect"`
	PointsTo   string   `ch:"points_to"`
	Licenses   []string `ch:"licenses"`
	Result     []byte   `ch:"result"`
	// SampleCell and SampleRank are from aggregate.SampleCell.
	SampleCell uint64 `ch:"sample_cell"`
	SampleRank uint64 `ch:"sample_rank"`
}

// precedenceOf is higher for an earlier result, so that a refetch never replaces the first fetch.
func precedenceOf(result *pb.StageResult) uint64 {
	return uint64(math.MaxInt64 - result.ObservedAt.AsTime().UnixMicro())
}

func newResultRow(runID string, result *pb.StageResult) (row resultRow, err error) {
	row = resultRow{
		RunID:      runID,
		URL:        result.Url,
		Stage:      enum.Stages.Name(result.Stage),
		Precedence: precedenceOf(result),
	}
	if page := result.Page; page != nil {
		row.IsRedirect = crawlresult.RedirectTarget(page) != ""
		row.PointsTo = aggregate.PointsTo(page)
		row.Licenses = page.Licenses
		row.SampleCell, row.SampleRank = aggregate.SampleCell(result)

		// Passages are most of an article's bytes, and have a table of their own.
		passages := page.Passages
		page.Passages = nil
		defer func() { page.Passages = passages }()
	}
	row.Result, err = proto.Marshal(result)
	return row, err
}

func decodeResult(encoded []byte) (*pb.StageResult, error) {
	result := &pb.StageResult{}
	if err := proto.Unmarshal(encoded, result); err != nil {
		return nil, fmt.Errorf("%w: %w", aggregate.ErrEvidence, err)
	}
	return result, nil
}

// DropScoringInput deletes the rows that are needed only to score the run.
func (s *Store) DropScoringInput(ctx context.Context, runID string) error {
	// While a run is in result_rows, Expire finishes this.
	for _, table := range []string{"run_blocks", "run_readings", "passage_rows", "result_rows"} {
		if err := exec(ctx, s.conn, `ALTER TABLE `+table+` DROP PARTITION $1`, runID); err != nil {
			return err
		}
	}
	return nil
}

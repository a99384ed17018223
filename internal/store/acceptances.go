package store

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
)

type acceptanceRow struct {
	Site        string `ch:"site"`
	ID          string `ch:"id"`
	Document    string `ch:"document"`
	WithdrawnAt int64  `ch:"withdrawn_at"`
	WithdrawnBy string `ch:"withdrawn_by"`
}

// SaveAcceptance stores an acceptance for an inventory. Refresh then applies it to the status.
func (s *Store) SaveAcceptance(ctx context.Context, site string, a report.Acceptance) error {
	return s.saveAcceptance(ctx, acceptanceRow{Site: site}, a)
}

// WithdrawAcceptance ends an acceptance, and keeps the record of it.
func (s *Store) WithdrawAcceptance(ctx context.Context, site string, a report.Acceptance, by string) error {
	return s.saveAcceptance(ctx, acceptanceRow{Site: site, WithdrawnAt: time.Now().UnixMilli(), WithdrawnBy: by}, a)
}

func (s *Store) saveAcceptance(ctx context.Context, row acceptanceRow, a report.Acceptance) error {
	document, err := json.Marshal(a)
	if err != nil {
		return err
	}
	row.ID, row.Document = a.ID, string(document)
	return insert(ctx, s.conn, "acceptance_rows", []acceptanceRow{row})
}

// Acceptances returns an inventory's acceptances that have not been withdrawn, the latest first. They have no State.
func (s *Store) Acceptances(ctx context.Context, site string) (all []report.Acceptance, err error) {
	err = scan(ctx, s.conn, func(row *acceptanceRow) error {
		all = append(all, report.Acceptance{})
		return json.Unmarshal([]byte(row.Document), &all[len(all)-1])
	}, `SELECT document FROM acceptance_rows FINAL WHERE site = $1 AND withdrawn_at = 0 ORDER BY id`, site)
	slices.SortStableFunc(all, func(a, b report.Acceptance) int { return b.At.Compare(a.At) })
	return all, err
}

// ActiveAcceptances leaves out those that have expired, and those whose issue has spread by the last status.
func (s *Store) ActiveAcceptances(ctx context.Context, site string) ([]report.Acceptance, error) {
	all, err := s.Acceptances(ctx, site)
	if len(all) == 0 || err != nil {
		return nil, err
	}
	var judged []report.Acceptance
	err = scan(ctx, s.conn, func(row *statusRow) error {
		status, err := row.status()
		if err == nil {
			judged = append(judged, status.Acceptances...)
		}
		return err
	}, `SELECT name, document FROM status_rows WHERE site = $1 ORDER BY as_of DESC LIMIT 1`, site)
	return slices.DeleteFunc(all, func(a report.Acceptance) bool {
		hasSpread := func(other report.Acceptance) bool { return other.ID == a.ID && other.State == report.Spread }
		return a.HasExpired(time.Now()) || slices.ContainsFunc(judged, hasSpread)
	}), err
}

package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
)

// ErrNoStatus means that no site with an inventory matches.
var ErrNoStatus = errors.New("no such site")

type statusRow struct {
	Site     string `ch:"site"`
	Name     string `ch:"name"`
	RunID    string `ch:"run_id"`
	AsOf     int64  `ch:"as_of"`
	Variant  string `ch:"variant"`
	Document string `ch:"document"`
	Details  string `ch:"details"`
}

func (row *statusRow) status() (*report.Status, error) {
	status := &report.Status{}
	if err := json.Unmarshal([]byte(row.Document), status); err != nil {
		return nil, fmt.Errorf("the stored status of %s cannot be read: %w", row.Name, err)
	}
	return status, nil
}

// A Site is a row of the sites view.
type Site struct {
	Name      string    `ch:"name"`
	PlainName string    `ch:"plain_name"`
	Inventory string    `ch:"inventory"`
	RunID     string    `ch:"run_id"`
	AsOf      time.Time `ch:"as_of"`
}

// Site finds a site by its name, or else by the name or the id of one of its runs, or else by its host.
// With neither a name nor a host it returns the site that was audited last. It returns ErrNoStatus if none matches.
func (s *Store) Site(ctx context.Context, name, host string) (Site, error) {
	const query = `
		WITH name = $1 AS has_name,
			inventory IN (SELECT inventory FROM run_log WHERE $1 IN (name, run_id)) AS has_run,
			splitByChar(' ', inventory)[1] AS own_host
		SELECT name, plain_name, inventory, run_id, as_of
		FROM sites
		WHERE $1 = '' OR has_name OR has_run OR own_host IN ($2, concat('www.', $2))
		ORDER BY has_name DESC, has_run DESC, $1 != '' AND inventory = own_host DESC, as_of DESC, name
		LIMIT 1`
	sites, err := collect[Site](ctx, s.conn, query, name, host)
	if err == nil && len(sites) == 0 {
		err = ErrNoStatus
	}
	if err != nil {
		return Site{}, err
	}
	return sites[0], nil
}

// CurrentScores is a site's scores and counts of issues, with the acceptances and rechecks since its last run.
type CurrentScores struct {
	Name     string   `ch:"plain_name"`
	RunID    string   `ch:"run_id"`
	Search   *float64 `ch:"search_score"`
	AI       *float64 `ch:"ai_score"`
	Failures uint64   `ch:"failures"`
	Warnings uint64   `ch:"warnings"`
}

// CurrentScores returns those of every site.
func (s *Store) CurrentScores(ctx context.Context) ([]CurrentScores, error) {
	return collect[CurrentScores](ctx, s.conn, `SELECT `+columnsOf[CurrentScores]()+` FROM sites`)
}

// lastStatus returns nil if the name has none.
func (s *Store) lastStatus(ctx context.Context, site, name string) (*report.Status, error) {
	statuses, err := s.Statuses(ctx, Site{Name: name, PlainName: name, Inventory: site}, 1)
	if errors.Is(err, ErrNoStatus) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return statuses[0], nil
}

// Statuses returns a site's status after each of its last runs, the oldest first. The last is the current one.
func (s *Store) Statuses(ctx context.Context, site Site, limit int) (statuses []*report.Status, err error) {
	const query = `SELECT name, document FROM status_rows FINAL WHERE site = $1 AND name = $2 ORDER BY as_of DESC LIMIT $3`
	err = scan(ctx, s.conn, func(row *statusRow) error {
		status, err := row.status()
		if err == nil {
			status.Name = site.Name
			statuses = append(statuses, status)
		}
		return err
	}, query, site.Inventory, site.PlainName, limit)
	if err == nil && len(statuses) == 0 {
		err = ErrNoStatus
	}
	slices.Reverse(statuses)
	return statuses, err
}

// StatusAfter returns a site's status as it last was while a run was its latest, with the status's details.
// Logs, acceptances and rechecks change it after the run has ended. It returns ErrNoStatus if there is none.
func (s *Store) StatusAfter(ctx context.Context, run report.Run) (*report.Status, *aggregate.StatusDetails, error) {
	const query = `
		SELECT name, document, details
		FROM status_rows
		WHERE site = $1 AND run_id = $2 AND details != ''
		ORDER BY name = $3 DESC, as_of DESC, name
		LIMIT 1`
	rows, err := collect[statusRow](ctx, s.conn, query, run.Inventory, run.ID, run.Name)
	if err != nil || len(rows) == 0 {
		return nil, nil, cmp.Or(err, ErrNoStatus)
	}
	status, err := rows[0].status()
	details := &aggregate.StatusDetails{}
	return status, details, cmp.Or(err, json.Unmarshal([]byte(rows[0].Details), details))
}

// Sites returns the sites of some inventories. The anonymous one of a host in production comes first.
func (s *Store) Sites(ctx context.Context, inventories []string) ([]Site, error) {
	return collect[Site](ctx, s.conn, `
		SELECT name, plain_name, inventory, run_id, as_of FROM sites WHERE inventory IN $1
		ORDER BY position(inventory, ' ') > 0, as_of DESC, name`, forIn(inventories))
}

// SiteOf returns the site that a run belongs to, or ErrNoStatus.
func (s *Store) SiteOf(ctx context.Context, run report.Run) (Site, error) {
	sites, err := s.Sites(ctx, []string{run.Inventory})
	if err != nil || len(sites) == 0 {
		return Site{}, cmp.Or(err, ErrNoStatus)
	}
	return sites[max(0, slices.IndexFunc(sites, func(site Site) bool { return site.PlainName == run.Name }))], nil
}

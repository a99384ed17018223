package store

import (
	"context"
	"net/http"

	"github.com/crawlsight/crawlsight/internal/rules"
)

const (
	naming = `SELECT url, canonical_to, title, h1, text_hash FROM stage_results FINAL WHERE run_id = $1 AND stage = 'eligibility' AND canonical_to != ''`
	named  = `FROM stage_results FINAL WHERE run_id = $1 AND stage = 'eligibility' AND url IN (SELECT canonical_to FROM stage_results WHERE run_id = $1 AND canonical_to != '')`
	wasOK  = ` AND outcome = 'fetched' AND status BETWEEN 200 AND 299`
)

// canonicals is what came of the URLs that pages name as their canonical. Those that were served
// may be as many as the pages, so the database keeps those, and only the others are held here.
type canonicals struct {
	anyServed bool
	others    map[string]rules.Canonical
}

func (r RunRows) canonicalTargets(ctx context.Context) (canonicals, error) {
	c := canonicals{others: map[string]rules.Canonical{}}
	err := scan(ctx, r.conn, func(row *stageRow) error {
		if row.Status/100 == 2 {
			c.anyServed = true
		} else {
			c.others[row.URL] = rules.Canonical{URL: row.URL, Status: uint32(row.Status), RedirectTo: row.RedirectTo}
		}
		return nil
	}, `SELECT url, status, redirect_to `+named+` AND outcome IN ('fetched', 'redirected')`, r.key.RunID)
	return c, err
}

// fields are those that the query of pages needs for of.
func (c canonicals) fields() string {
	if !c.anyServed {
		return ""
	}
	return `, toBool(canonical_to IN (SELECT url ` + named + wasOK + `)) AS target_served, toBool(url IN (
		SELECT page.url FROM (` + naming + `) AS page JOIN (SELECT url, title, h1, text_hash ` + named + wasOK + `) AS target ON page.canonical_to = target.url
		WHERE page.text_hash = target.text_hash OR page.title != '' AND page.title = target.title OR page.h1 != '' AND page.h1 = target.h1)) AS target_alike`
}

func (c canonicals) of(row *evidenceRow) rules.Canonical {
	if other, known := c.others[row.CanonicalTo]; known {
		return other
	}
	canonical := rules.Canonical{URL: row.CanonicalTo, Alike: row.TargetAlike}
	if row.TargetServed {
		canonical.Status = http.StatusOK
	}
	return canonical
}

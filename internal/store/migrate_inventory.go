package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// fillInventories gives an inventory to each site that has only runs: the pages of all its scored runs, and the
// sitemaps and links of its last crawl. It stores as a run does, so it follows the migrations and is none of them.
func (s *Store) fillInventories(ctx context.Context) error {
	ctx = Streaming(ctx)
	query := `
		SELECT ` + runFields + `, terms
		FROM run_log FINAL
		WHERE state = 'done' AND inventory NOT IN (SELECT site FROM status_rows)
		ORDER BY started_at`
	rows, err := collect[runRow](ctx, s.conn, query)
	if err != nil || len(rows) == 0 {
		return err
	}
	var ids, sites []string
	lastCrawls := map[string]*siteRun{}
	for _, row := range rows {
		run, err := s.fillChecks(ctx, row)
		if err != nil {
			return err
		}
		site := inventory.SiteID(run.settings)
		ids = append(ids, run.ID)
		sites = append(sites, site)
		if last := lastCrawls[site]; last == nil || last.Selection == report.ListOnly || run.Selection != report.ListOnly {
			lastCrawls[site] = run
		}
	}
	const statement = `
		INSERT INTO run_log
		SELECT * REPLACE (revision + 1 AS revision, transform(run_id, $1, $2, '') AS inventory)
		FROM run_log FINAL
		WHERE run_id IN $1`
	if err := exec(ctx, s.conn, statement, ids, sites); err != nil {
		return err
	}
	for site, run := range lastCrawls {
		if err := s.fillURLs(ctx, run); err != nil {
			return err
		}
		if _, err := s.refresh(ctx, site, nil, true); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) fillURLs(ctx context.Context, run *siteRun) error {
	evidence := aggregate.Evidence{Settings: run.settings}
	robots, err := s.RobotsSnapshots(ctx, run.ID)
	if err != nil {
		return err
	}
	for _, snapshot := range robots {
		evidence.AddFile(&pb.StageResult{Robots: snapshot})
	}
	err = scan(ctx, s.conn, func(row *sitemapRow) error {
		file := &pb.SitemapCopy{Url: row.Sitemap, State: pb.SitemapState_SITEMAP_STATE_READ}
		evidence.AddFile(&pb.StageResult{Url: row.Sitemap, SitemapCopy: file})
		return nil
	}, `SELECT DISTINCT sitemap FROM sitemap_rows WHERE run_id = $1`, run.ID)
	if err == nil {
		_, err = s.Run(run.ID, run.StartedAt).UpdateInventory(ctx, &evidence, Past{})
	}
	return err
}

// fillChecks stores a run's pages as checks. All the pages of one class get the result of one of them.
func (s *Store) fillChecks(ctx context.Context, row runRow) (run *siteRun, err error) {
	run = &siteRun{Run: row.run()}
	if run.settings, err = row.settings(); err != nil {
		return nil, err
	}
	if run.report, err = s.Report(ctx, run.ID); err != nil {
		return nil, err
	}
	// The run's headers were not stored, so it counts as anonymous unless it was signed.
	if _, after, isSigned := strings.Cut(run.report.Run.Flags, " --sign-agent "); isSigned {
		agent, _, _ := strings.Cut(after, " ")
		run.settings.Signing = &pb.Signing{Agent: strings.Trim(agent, "'")}
	}
	classes, err := s.PageClasses(ctx, run.ID)
	if errors.Is(err, ErrNoPageClasses) {
		return run, nil
	} else if err != nil {
		return nil, err
	}
	checks := s.Run(run.ID, run.StartedAt).Checks(run.settings)
	var profiles []uint32
	var results []uint64
	var parts, failing []int
	err = scan(ctx, s.conn, func(page *verdictRow) error {
		class := classes[pageclass.ID(page.Class)]
		if class == nil || class.Outcome == "not_reached" || class.Outcome == "disallowed" {
			return nil
		}
		result := oldResult(class.Class, page.results(), page.Status)
		result.Rules = aggregate.RulesHash(run.report.RulesRevision, run.report.Rules)
		id, err := checks.addResult(ctx, result)
		profiles = append(profiles, page.Class)
		results = append(results, uint64(id))
		parts = append(parts, int(result.Measured))
		if result.IfListed.IsFailing() {
			failing = append(failing, int(page.Class))
		}
		return err
	}, `
		SELECT profile, answer, COLUMNS('^findings')
		FROM verdicts FINAL
		WHERE run_id = $1 AND subject = 'page'
		LIMIT 1 BY profile`, run.ID)
	if err = cmp.Or(err, checks.Flush(ctx)); err != nil || profiles == nil {
		return run, err
	}
	args, err := s.listableArgs(ctx, run.ID)
	if args == nil {
		return run, err
	}
	args = append(args, checks.site, checks.sweep, profiles, results, parts, forIn(failing))
	return run, exec(ctx, s.conn, insertOldChecks, args...)
}

// insertOldChecks takes listableArgs, the site and the sweep, the page classes with their results and their parts,
// and the failing classes.
const insertOldChecks = `
	INSERT INTO check_rows (site, url, sweep, parts, checked_at, run_id, result, lasting, failing, status, template,
		section, page_type, prose_words, left_out, headings, modified, history)
	SELECT $6, v.url, $7, transform(profile, $8, $10, 0), toUnixTimestamp64Milli(fetched_at), $1,
		transform(profile, $8, CAST($9, 'Array(UInt64)'), toUInt64(0)),
		intDiv(answer, 100) = 2 AND canonical_to = '' AND position(v.url, '?') = 0,
		profile IN $11, answer, template, v.section, page_type, prose_words, left_out, cityHash64(v.url), modified, history
	FROM (SELECT * FROM verdicts FINAL WHERE run_id = $1 AND subject = 'page' AND profile IN $8) AS v
	JOIN (
		SELECT url, fetched_at, canonical_to FROM stage_results FINAL WHERE run_id = $1 AND stage = 'eligibility'
	) AS fetched ON fetched.url = v.url
	JOIN ` + listablePages + ` AS listable ON listable.url = v.url`

// oldResult rebuilds a page's result from its stored findings. It has one verdict for both states of the sitemaps.
func oldResult(class pageclass.Class, results []rules.Result, status uint16) *inventory.Result {
	registry := builtin.Rules()
	result := &inventory.Result{Class: aggregate.WithoutRobots(registry, class)}
	v := inventory.Verdict{Response: inventory.NoPage, Excluded: result.Class.Excluded}
	switch {
	case !class.Saw(pageclass.Request):
		v.Response, v.Unread = inventory.UnreadPage, !v.Excluded
	case class.Saw(pageclass.Content):
		v.Response = inventory.HTMLPage
	}
	v.Unread = v.Unread || status >= 500 && !class.Wanted
	parts := map[pageclass.CheckKind]inventory.Parts{
		pageclass.Request: inventory.Fetch, pageclass.Render: inventory.Render, pageclass.Probe: inventory.Probe,
	}
	for _, check := range class.Seen {
		result.Measured |= parts[check]
	}
	for _, r := range results {
		rule := registry.Lookup(r.Rule)
		isSame := func(ref *pageclass.FindingRef) bool { return ref.Rule == r.Rule && ref.Cause == r.Cause }
		ref := result.Class.FindFinding(isSame)
		if rule == nil || rule.Readiness || ref == nil && (class.FindFinding(isSame) != nil || isRobotsPass(rule)) {
			continue
		}
		f := inventory.Finding{
			Rule: r.Rule, Cause: r.Cause, Grade: r.Grade, Axis: rule.Axis(), Confidence: r.Confidence,
			Intended: r.Intended, Part: inventory.Fetch,
		}
		if ref != nil && ref.Check.IsSampled() {
			f.Part, f.Agent = cmp.Or(parts[ref.Check], inventory.Probe), ref.Agent
		}
		if class.Wanted && r.Status.IsProblem() && r.Intended == "" && aggregate.IsDeadEnd(registry, r.Rule) {
			v.DeadEnd = r.Rule
		}
		v.Findings = append(v.Findings, f)
	}
	v.Wanted = class.Wanted
	result.IfListed, result.IfUnlisted = v, v
	return result
}

// isRobotsPass reports whether a rule is a pass that robots.txt alone decides.
func isRobotsPass(rule *rules.Rule) bool {
	return slices.Contains([]string{"M1.robots.ok", "M14.retrieval.allowed"}, rule.ID)
}

package export

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/urlscope"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// A sarifSource adds to a run's findings those that its site has open on pages that the run did not measure.
// Code scanning closes every alert that an upload lacks.
type sarifSource struct {
	db     *store.Store
	run    report.Run
	report *report.Report
	// previous is nil for a site's first run.
	previous *report.Report
	// site is nil unless the run is the one that the site's status follows, and is a crawl.
	site  *store.Site
	scope urlscope.Scope
}

func newSARIFSource(ctx context.Context, db *store.Store, r *report.Report) (*sarifSource, error) {
	s := &sarifSource{db: db, run: r.Run, report: r}
	var err error
	if s.previous, err = (query.Reader{Store: db}).Previous(ctx, r.Run); err != nil {
		return nil, err
	}
	site, err := db.SiteOf(ctx, r.Run)
	if err != nil && !errors.Is(err, store.ErrNoStatus) {
		return nil, err
	}
	if site.RunID != r.Run.ID || r.Run.Selection == report.ListOnly || r.Run.Segment != "" {
		return s, nil
	}
	settings, err := db.RunSettings(ctx, r.Run.ID)
	if err != nil {
		return nil, err
	}
	s.site, s.scope = &site, urlscope.New(settings)
	return s, nil
}

func (s *sarifSource) findings(ctx context.Context) findingStream {
	return func(each func(finding.Finding) error) error {
		listed := map[uint64]bool{}
		err := s.db.Findings(ctx, s.run, func(f finding.Finding) error {
			if !isSARIFResult(f) {
				return nil
			}
			if s.run.Truncated && isReadinessOfPage(s.report, f) {
				f.Location, f.Evidence.Observed = finding.Location{URL: s.run.StartURL}, f.Location.URL+": "+f.Evidence.Observed
				if listed[fingerprintOf(f, s.run.Site)] {
					return nil
				}
			}
			listed[fingerprintOf(f, s.run.Site)] = true
			return each(f)
		})
		if err != nil || s.site == nil {
			return err
		}
		return s.db.SiteProblems(ctx, *s.site, func(p *store.SiteProblem) error {
			u := weburl.FromString(p.URL)
			isKnownRule := builtin.Rules().Lookup(p.Rule) != nil
			if listed[fingerprint(p.Rule, p.Cause, p.URL, s.run.Site)] || !isKnownRule || !s.scope.Covers(u) {
				return nil
			}
			f, err := s.findingOf(p)
			if err != nil {
				return err
			}
			return each(f)
		})
	}
}

// isReadinessOfPage is for the findings that the inventory does not keep. Under a page budget they would be on other
// pages every night, so each issue is listed once, at the start URL.
func isReadinessOfPage(r *report.Report, f finding.Finding) bool {
	return builtin.Rules().IsReadiness(f.ID) && slices.ContainsFunc(r.Groups, func(g report.Group) bool {
		return g.ID == f.ID && g.Subject == rules.PageSubject
	})
}

func (s *sarifSource) findingOf(p *store.SiteProblem) (finding.Finding, error) {
	observed := "It was last measured on " + p.CheckedAt.Format(time.DateOnly) + ", and not by this run."
	if p.NeedsNoRequest {
		observed = "This run did not fetch the page, and the finding needs no request."
	}
	return builtin.Rules().Finding(rules.Result{
		Rule:     p.Rule,
		Grade:    rules.Grade{Status: finding.Status(p.Status), Severity: int(p.Severity)},
		Scope:    finding.Page,
		Cause:    p.Cause,
		Observed: observed,
		Intended: p.Intended,
	}, rules.Subject{Kind: rules.PageSubject, Address: p.URL}, s.run.StartURL, s.run.Flags)
}

// baseline is the previous run's findings, and each page's findings at its own last check.
func (s *sarifSource) baseline(ctx context.Context) sarifBaseline {
	if s.previous == nil {
		return nil
	}
	return func(each func(uint64, finding.Status)) error {
		err := s.db.Findings(ctx, s.previous.Run, func(f finding.Finding) error {
			if isSARIFResult(f) {
				each(fingerprintOf(f, s.previous.Run.Site), f.Status)
			}
			if s.run.Truncated && isSARIFResult(f) && isReadinessOfPage(s.previous, f) {
				each(fingerprint(f.ID, f.Cause, s.run.StartURL, s.run.Site), f.Status)
			}
			return nil
		})
		add := func(p *store.SiteProblem) {
			each(fingerprint(p.Rule, p.Cause, p.URL, s.run.Site), finding.Status(p.Status))
		}
		if err == nil {
			err = s.db.ProblemsAtLastChecks(ctx, s.run, add)
		}
		if err != nil || s.site == nil {
			return err
		}
		return s.db.SiteProblems(ctx, *s.site, func(p *store.SiteProblem) error {
			// No run stores these for the pages that it did not fetch, so they are as old as their issue.
			isOldIssue := p.NeedsNoRequest && s.previous.Status.EstimateOf(p.Rule, p.Cause).Value > 0
			if isOldIssue || p.CheckedAt.Before(s.run.StartedAt) {
				add(p)
			}
			return nil
		})
	}
}

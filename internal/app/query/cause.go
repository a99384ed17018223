package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/analysis/visibility"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// CauseQuery requests one issue and its pages.
type CauseQuery struct {
	OfRun
	Rule     string `path:"rule" doc:"The id of a rule"`
	Cause    string `path:"cause" doc:"The cause, as a finding has it"`
	Status   string `query:"status" enum:"fail,warn,pass,needs_api,manual_review,not_applicable" doc:"Default: the worst"`
	Intended bool   `query:"intended" doc:"Only the findings that an expect entry covers"`
	Narrowing
	Paged // for an issue from the access logs
}

// A CausePages is an issue with a list of the pages or files that have it.
type CausePages struct {
	Cause Cause `json:"cause"`
	// Now is nil if the site has no status.
	Now *CauseNow `json:"now,omitempty"`
	Pages
	// For an issue from the access logs, these take the place of Pages.
	Requested []store.Requested `json:"requested,omitempty" doc:"The URLs of an issue from the logs, most requested first"`
	Paging    *Paging           `json:"paging,omitempty"`
}

func (q CauseQuery) matches(c report.Cause) bool {
	if c.ID != q.Rule || c.Example.Cause != q.Cause {
		return false
	}
	hasStatus := q.Status == "" || c.Status == finding.Status(q.Status)
	isIntended := c.Example.Intended != ""
	isListed := c.Status != finding.Pass || c.Severity <= 1
	return hasStatus && isIntended == q.Intended && isListed
}

// Cause returns one issue of a run.
func (r Reader) Cause(ctx context.Context, query CauseQuery) (*CausePages, error) {
	run, err := r.loadRun(ctx, query.OfRun)
	if err != nil {
		return nil, err
	}
	// The problems come first, because only they name the other rules that the same cause fires.
	all := slices.Concat(run.Sections().Problems, run.Causes())
	at := slices.IndexFunc(all, query.matches)
	if at < 0 {
		return nil, NotFound(fmt.Sprintf("run %s has no such issue for %s", query.Run, query.Rule))
	}
	histories, err := r.Store.CauseHistories(ctx, run.Run, run.Run.StartedAt)
	if err != nil {
		return nil, err
	}
	c := causeOf(all[at], histories)
	result := &CausePages{Cause: c}
	if builtin.Rules().IsTraffic(c.ID) {
		result, err = r.requested(ctx, run.Run, c, query)
	} else {
		result.Pages, err = r.list(ctx, run, run.classes.Where(c.isIn), query.Narrowing, "")
	}
	if err != nil {
		return nil, err
	}
	if result.Now, err = r.causeNow(ctx, run.Run, c); err != nil {
		return nil, err
	}
	if open := result.OpenPart(); open != nil && !query.Intended {
		err = r.takeExampleFrom(ctx, run.Run, open.URLs, &result.Cause)
	}
	return result, err
}

// OpenPart returns the pages that still have an issue of which another part is intended, or else nil.
func (c *CausePages) OpenPart() *report.SiteGroup {
	if c == nil || c.Now == nil {
		return nil
	}
	at := slices.IndexFunc(c.Now.Groups, func(g report.SiteGroup) bool { return g.Intended == "" })
	if at < 0 || !slices.ContainsFunc(c.Now.Groups, func(g report.SiteGroup) bool { return g.Intended != "" }) {
		return nil
	}
	return &c.Now.Groups[at]
}

// takeExampleFrom gives an issue the evidence of the first of some URLs that has it in a run.
// Its own example may be a page that has been accepted since.
func (r Reader) takeExampleFrom(ctx context.Context, run report.Run, urls []string, c *Cause) error {
	found, err := r.Store.FindingsAt(ctx, run, urls...)
	isIssue := func(f finding.Finding) bool { return f.ID == c.ID && f.Cause == c.Example.Cause }
	for _, url := range urls {
		if at := slices.IndexFunc(found[url], isIssue); at >= 0 {
			c.Example = found[url][at]
			break
		}
	}
	return err
}

// A CauseNow is an issue on its whole site, as that is known now.
type CauseNow struct {
	Site string `json:"site"`
	// Groups is empty if no URL had the issue at its last check, or if a status does not follow its rule.
	Groups      []report.SiteGroup  `json:"groups"`
	Acceptances []report.Acceptance `json:"acceptances"`
	// Loss is nil unless the issue is the first to keep pages from some engine.
	Loss *visibility.Loss `json:"loss,omitempty"`
}

func (r Reader) causeNow(ctx context.Context, run report.Run, c Cause) (*CauseNow, error) {
	site, err := r.Store.SiteOf(ctx, run)
	if errors.Is(err, store.ErrNoStatus) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	statuses, err := r.Store.Statuses(ctx, site, 1)
	if err != nil {
		return nil, err
	}
	status := statuses[0]
	now := &CauseNow{Site: site.Name, Groups: []report.SiteGroup{}, Acceptances: []report.Acceptance{}}
	for _, g := range status.Groups {
		if g.ID == c.ID && g.Cause == c.Example.Cause {
			now.Groups = append(now.Groups, g)
		}
	}
	for _, a := range status.Acceptances {
		if a.Cause == c.Example.Cause {
			now.Acceptances = append(now.Acceptances, a)
		}
	}
	for _, loss := range cmp.Or(status.Visibility, &visibility.Summary{}).Losses {
		if loss.ID == c.Example.Cause {
			now.Loss = &loss
		}
	}
	return now, nil
}

// SiteCauseQuery requests an issue of a site, whichever run has it.
type SiteCauseQuery struct {
	StatusQuery
	Rule  string `path:"rule" doc:"The id of a rule"`
	Cause string `path:"cause" doc:"The cause, as a finding has it"`
	Narrowing
	Paged
}

// SiteCause returns an issue from the site's last run that has it.
func (r Reader) SiteCause(ctx context.Context, query SiteCauseQuery) (*CausePages, error) {
	site, err := r.Site(ctx, query.Name)
	if err != nil {
		return nil, err
	}
	run, err := r.Store.LastRunWith(ctx, site.Inventory, store.CauseKey{Rule: query.Rule, Cause: query.Cause})
	if errors.Is(err, store.ErrNoRun) {
		return nil, NotFound(fmt.Sprintf("no stored run of %s has this issue of %s", site.Name, query.Rule))
	} else if err != nil {
		return nil, err
	}
	inRun := CauseQuery{OfRun: OfRun{Run: run}, Rule: query.Rule, Cause: query.Cause}
	inRun.Narrowing, inRun.Paged = query.Narrowing, query.Paged
	found, err := r.Cause(ctx, inRun)
	if errors.As(err, new(NotFound)) {
		inRun.Intended = true
		return r.Cause(ctx, inRun)
	}
	return found, err
}

func (c Cause) isIn(p *pageclass.Class) bool {
	isIntended := c.Example.Intended != ""
	matches := func(ref pageclass.FindingRef) bool {
		return ref.Rule == c.ID && ref.Cause == c.Example.Cause && ref.Status == c.Status && ref.Intended == isIntended
	}
	return slices.ContainsFunc(p.Findings, matches) || slices.ContainsFunc(p.Readiness, matches)
}

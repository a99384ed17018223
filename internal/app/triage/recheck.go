package triage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/customrules"
	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/app/sweep"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/traffic"
	"github.com/crawlsight/crawlsight/internal/model/urlscope"
	"github.com/crawlsight/crawlsight/internal/store"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// A recheck takes this many of an issue's pages. A render or a probe costs many requests.
const (
	maxFetched = 100
	maxSampled = 20
)

// A Plan is a recheck that is yet to be started.
type Plan struct {
	// Site is the zero value if no site has the host of the URL to check.
	Site store.Site
	// Target is the URL that the site's runs were given.
	Target weburl.Typed

	recheck       *pb.Recheck
	urls          []weburl.URL
	render, probe bool
	// stored is nil unless the site has a run.
	stored *pb.Settings
}

// CanRecheck reports whether fetching some pages alone can show that a rule's finding on them is fixed.
func CanRecheck(id string, subject rules.SubjectKind) bool {
	rule := builtin.Rules().Lookup(id)
	if rule == nil || subject != rules.PageSubject || rule.Traffic || rule.Readiness {
		return false
	}
	needsSite := []rules.Requirement{
		rules.AllSitemaps, rules.AllInlinks, rules.AllHTMLInlinks, rules.AlternateTargets, rules.AnchorTargets,
		rules.NavigationTargets,
	}
	// A recheck has the page's history and the site's extractions, though `check` does not.
	needsOnlyPage := !rule.NeedsFullAudit || rule.OnPlaceholder != nil || rule.Lacks != "" || rule == customrules.Missing
	return needsOnlyPage && !slices.Contains(needsSite, rule.Needs)
}

// PlanRecheck picks an issue's pages, or a random sample of many.
func PlanRecheck(ctx context.Context, db *store.Store, name Issue) (*Plan, error) {
	reader := query.Reader{Store: db}
	issue, err := name.find(ctx, reader)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(issue.groups, func(g report.SiteGroup) bool { return CanRecheck(g.ID, g.Subject) })
	if at < 0 {
		return nil, query.BadQuery(issue.groups[0].ID + " depends on more than its own pages, so it needs a new audit")
	}
	key := store.CauseKey{Rule: issue.groups[at].ID, Cause: issue.cause()}
	from, err := db.LastRunWith(ctx, issue.site.Inventory, key)
	if errors.Is(err, store.ErrNoRun) {
		return nil, query.BadQuery("no stored run has this issue, so it needs a new audit")
	} else if err != nil {
		return nil, err
	}
	example, err := reader.IssueIn(ctx, from, key)
	if err != nil {
		return nil, err
	}
	plan := &Plan{Site: issue.site, recheck: &pb.Recheck{Rule: key.Rule, Cause: key.Cause, FromRun: from}}
	plan.recheck.IsScattered = example.IsScattered
	limit := maxFetched
	// A placeholder is told from a page that needs its scripts only by rendering it.
	if check := example.Ref.Check; check.IsSampled() || builtin.Rules().IsPlaceholder(key.Rule) {
		plan.render = true
		plan.probe = check.IsSampled() && check != pageclass.Render
		limit = maxSampled
	}
	urls, err := db.URLsWithCause(ctx, issue.site, key, limit)
	if err != nil {
		return nil, err
	}
	for _, url := range urls {
		plan.urls = append(plan.urls, weburl.FromString(url))
	}
	pages := max(len(urls), issue.status.EstimateOf(key.Rule, key.Cause).Value)
	plan.recheck.Pages = uint64(pages)
	return plan, plan.loadSettings(ctx, db)
}

// PlanCheck plans a check of one URL, as a part of the named site or else of any site that has its host.
func PlanCheck(ctx context.Context, db *store.Store, written, name string) (*Plan, error) {
	typed, err := query.ParsePasted(written)
	switch {
	case err != nil:
		return nil, err
	case typed.TooLong():
		return nil, query.BadQuery("the URL is too long")
	case typed.User != "" || typed.Password != "" || len(typed.Secrets) > 0:
		return nil, query.BadQuery("a site that needs credentials belongs in the sites file")
	}
	plan := &Plan{recheck: &pb.Recheck{}, render: true, probe: true, Target: typed}
	plan.Target.URL = typed.WithPath("/")
	plan.Site, err = query.Reader{Store: db}.Site(ctx, cmp.Or(name, strings.TrimPrefix(typed.Host, "www.")))
	if err == nil {
		err = plan.loadSettings(ctx, db)
	} else if name == "" && errors.As(err, new(query.NotFound)) {
		err = nil
	}
	u, _ := typed.WithoutTracking()
	if start, parseErr := weburl.Parse(plan.stored.GetStartUrl()); parseErr == nil {
		if traffic.SiteKey(start) == traffic.SiteKey(u) {
			u.Scheme, u.Host = start.Scheme, start.Host
		} else if !urlscope.New(plan.stored).HasHost(u) {
			return nil, query.BadQuery(fmt.Sprintf("%s is not on the site %s", u.Host, plan.Site.Name))
		}
	}
	plan.urls = []weburl.URL{u}
	return plan, err
}

func (p *Plan) loadSettings(ctx context.Context, db *store.Store) (err error) {
	if p.Site.RunID == "" {
		return nil
	}
	if p.stored, err = db.RunSettings(ctx, p.Site.RunID); err == nil {
		p.Target, err = weburl.ParseTyped(p.stored.NamedUrl)
	}
	return err
}

// UseEntry returns the settings of the plan's entry in a sites file, and takes that entry's URL as the Target.
// It returns nil if the file has no such entry.
func (p *Plan) UseEntry(sites []sweep.Site) *pb.Settings {
	for _, s := range sites {
		if p.Site.Name != "" && s.Name == p.Site.Name || p.Site.Name == "" && s.Target.Host == p.Target.Host {
			p.Target = s.Target
			return s.Settings
		}
	}
	return nil
}

// IsSame reports whether a run in progress is this recheck.
func (p *Plan) IsSame(settings *pb.Settings) bool {
	other := settings.Recheck
	return other.GetCause() != "" && other.Cause == p.recheck.Cause && inventory.SiteID(settings) == p.Site.Inventory
}

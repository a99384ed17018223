package spot

import (
	"context"
	"sync"

	"github.com/crawlsight/crawlsight/internal/access"
	"github.com/crawlsight/crawlsight/internal/browser"
	"github.com/crawlsight/crawlsight/internal/crawl"
	"github.com/crawlsight/crawlsight/internal/enum"
	"github.com/crawlsight/crawlsight/internal/judge"
	"github.com/crawlsight/crawlsight/internal/probe"
	"github.com/crawlsight/crawlsight/internal/rendering"
	"github.com/crawlsight/crawlsight/internal/rules"
	"github.com/crawlsight/crawlsight/internal/wall"
	"github.com/crawlsight/crawlsight/internal/weburl"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// A Render is what a browser made of the page.
type Render struct {
	// Outcome is settled, unsettled, moved, failed or no_browser.
	Outcome string `json:"outcome"`
	Reason  string `json:"reason,omitempty"`
	// Facts is nil if nothing was captured.
	Facts    *Facts `json:"facts"`
	NewWords uint32 `json:"new_words"`
	NewLinks uint32 `json:"new_links"`
}

// A Probe is what one user agent was served. Its fields are those of the probes view.
type Probe struct {
	Agent       string   `json:"agent"`
	Imitated    bool     `json:"imitated"`
	Outcome     string   `json:"outcome"`
	Reason      string   `json:"reason,omitempty"`
	Status      uint32   `json:"status"`
	RedirectTo  string   `json:"redirect_to,omitempty"`
	Wall        string   `json:"wall,omitempty"`
	Vendor      string   `json:"vendor,omitempty"`
	Evidence    string   `json:"evidence,omitempty"`
	DiffersIn   []string `json:"differs_in"`
	Title       string   `json:"title"`
	H1          string   `json:"h1"`
	Words       uint32   `json:"words"`
	Canonical   string   `json:"canonical"`
	Directives  []string `json:"directives"`
	JSONLDTypes []string `json:"json_ld_types"`
	// WallName is Wall and Vendor in words.
	WallName string `json:"-"`
}

// lookCloser renders the page and then probes it, as an audit would, and adds the results to its evidence.
func (c *Check) lookCloser(ctx context.Context, settings *pb.Settings, approach *crawl.Approach, chrome *browser.Browser, u weburl.URL, page *judge.Page, status func(string, ...any)) error {
	crawler, policies := approach.Crawler(u), oneAtATime(approach.Policy)
	defer crawler.Close()
	policy, err := policies(ctx, u)
	if err != nil {
		return err
	}
	if crawl.IsOn(settings.Render) {
		status("Rendering %s", u)
		rendered, err := rendering.New(settings, crawler, policies, chrome).Render(ctx, u)
		if err != nil {
			return err
		}
		result := rules.Render(u, rendered.Page, policy)
		c.Render, page.Candidates = renderOf(result), append(page.Candidates, result.Candidates...)
		page.Render, page.Rendered, page.Assets = rendered.Page.Outcome, rendered.Page.Rendered, append(page.Assets, result.BlockedAssets...)
	}
	if crawl.IsOn(settings.UaDiff) {
		status("Asking as other crawlers, and waiting out any Retry-After")
		if page.Probes, err = probe.New(settings, crawler, policies).Probe(ctx, u, &pb.ProbeTallies{}); err != nil {
			return err
		}
		page.Candidates = append(page.Candidates, rules.Probes(u, page.Probes, access.Crawlers(settings)).Candidates...)
		for _, p := range page.Probes {
			c.Probes = append(c.Probes, probeOf(p))
		}
	}
	return nil
}

func oneAtATime(policies crawl.Policies) crawl.Policies {
	var mu sync.Mutex
	return func(ctx context.Context, u weburl.URL) (*access.Policy, error) {
		mu.Lock()
		defer mu.Unlock()
		return policies(ctx, u)
	}
}

func renderOf(result *pb.StageResult) *Render {
	page := result.Render
	render := &Render{Outcome: enum.RenderOutcomes.Name(page.Outcome), Reason: page.Reason, NewWords: page.NewWords, NewLinks: page.NewLinks}
	if page.Rendered != nil {
		render.Facts = new(factsOf(rules.AsRendered(page), result))
	}
	return render
}

func probeOf(p *pb.Probe) Probe {
	out := Probe{
		Agent: p.Agent, Imitated: p.Outcome != pb.ProbeOutcome_PROBE_OUTCOME_BASELINE, Outcome: enum.ProbeOutcomes.Name(p.Outcome), Reason: p.Reason,
		Status: p.Status, RedirectTo: p.RedirectTo, DiffersIn: []string{},
		Title: p.Title, H1: p.H1, Words: p.Words, Canonical: p.Canonical, Directives: orEmpty(p.Directives), JSONLDTypes: orEmpty(p.JsonLdTypes),
	}
	if p.Wall != nil {
		out.Wall, out.Vendor, out.Evidence, out.WallName = enum.WallKinds.Name(p.Wall.Kind), p.Wall.Vendor, p.Wall.Evidence, wall.Name(p.Wall)
	}
	for _, d := range p.Differences {
		out.DiffersIn = append(out.DiffersIn, d.Aspect)
	}
	return out
}

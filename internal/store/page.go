package store

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/base/enum"
	"github.com/crawlsight/crawlsight/internal/base/sorted"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// ErrNoPage means that a run has nothing on a URL.
var ErrNoPage = errors.New("the run has no such URL")

// A Page is everything that a scored run has on one URL, except its findings.
type Page struct {
	URL      string       `json:"url"`
	Class    pageclass.ID `json:"-"`
	Section  string       `json:"section"`
	Template string       `json:"template"`
	Search   *float64     `json:"search"`
	AI       *float64     `json:"ai"`
	// NoindexFor and NosnippetFor name the search crawlers that the response or a script tells not to index or
	// not to quote the page.
	NoindexFor   []string `json:"noindex_for"`
	NosnippetFor []string `json:"nosnippet_for"`
	// Fetch is nil for a robots.txt or a sitemap. Raw is nil unless HTML was served.
	// Render is nil unless the page was picked for rendering.
	Fetch  *Fetch  `json:"fetch,omitempty"`
	Raw    *Facts  `json:"raw,omitempty"`
	Render *Render `json:"render,omitempty"`
	Probes []Probe `json:"probes"`
	// Fields holds the author, the language, the kept headers and the extractions, as far as the page has them.
	Fields map[string]string `json:"fields,omitempty"`
}

// A Fetch is the outcome of requesting a URL.
type Fetch struct {
	Outcome     string    `json:"outcome"`
	Reason      string    `json:"reason"`
	Status      int       `json:"status"`
	ContentType string    `json:"content_type"`
	RedirectTo  string    `json:"redirect_to"`
	FirstByteMS int       `json:"first_byte_ms"`
	Source      string    `json:"source"`
	Referrer    string    `json:"referrer"`
	At          time.Time `json:"at"`
}

// Facts describe one version of a page.
type Facts struct {
	Title       string   `json:"title"`
	H1          string   `json:"h1"`
	Lead        string   `json:"lead,omitempty"`
	Words       int      `json:"words"`
	Canonical   string   `json:"canonical"`
	JSONLDTypes []string `json:"json_ld_types"`
	Directives  []string `json:"directives"`
}

// A Render is the outcome of rendering a page. Facts is nil if nothing was captured.
type Render struct {
	Outcome  string `json:"outcome"`
	Reason   string `json:"reason"`
	NewWords int    `json:"new_words"`
	NewLinks int    `json:"new_links"`
	Facts    *Facts `json:"facts,omitempty"`
}

// A Probe is what one user agent was served.
type Probe struct {
	Agent      string   `json:"agent"`
	Outcome    string   `json:"outcome"`
	Reason     string   `json:"reason"`
	Status     int      `json:"status"`
	RedirectTo string   `json:"redirect_to"`
	Wall       string   `json:"wall"`
	Vendor     string   `json:"vendor"`
	Evidence   string   `json:"evidence"`
	DiffersIn  []string `json:"differs_in"`
	Facts
}

// Page returns the first of some URLs that a scored run has, or ErrNoPage.
func (s *Store) Page(ctx context.Context, runID string, urls ...string) (*Page, error) {
	const verdictQuery = `
		SELECT url, profile, section, template, search_score, ai_score
		FROM verdicts FINAL
		WHERE run_id = $1 AND url IN $2
		ORDER BY indexOf($2, url), subject
		LIMIT 1`
	verdicts, err := collect[verdictRow](ctx, s.conn, verdictQuery, runID, urls)
	if err != nil {
		return nil, err
	}
	if len(verdicts) == 0 {
		return nil, ErrNoPage
	}
	verdict := verdicts[0]
	page := &Page{
		URL:      verdict.URL,
		Class:    pageclass.ID(verdict.Class),
		Section:  verdict.Section,
		Template: verdict.Template,
		Search:   verdict.SearchScore,
		AI:       verdict.AIScore,
		Probes:   []Probe{},
	}
	stageQuery := `SELECT ` + columnsOf[stageRow]() + ` FROM stage_results FINAL WHERE run_id = $1 AND url = $2`
	return page, scan(ctx, s.conn, func(row *stageRow) error {
		page.addStage(row)
		return nil
	}, stageQuery, runID, page.URL)
}

func (p *Page) addStage(row *stageRow) {
	p.NoindexFor = union(p.NoindexFor, row.NoindexFor)
	p.NosnippetFor = union(p.NosnippetFor, row.NosnippetFor)
	switch enum.Stages.Value(row.Stage) {
	case pb.Stage_STAGE_ELIGIBILITY:
		p.Raw = row.facts()
		p.Fields = map[string]string{"author": row.Author, "lang": row.Lang}
		maps.Copy(p.Fields, row.Headers)
		maps.Copy(p.Fields, row.Extracted)
		maps.DeleteFunc(p.Fields, func(_, value string) bool { return value == "" })
		p.Fetch = &Fetch{
			Outcome:     row.Outcome,
			Reason:      row.Reason,
			Status:      int(row.Status),
			ContentType: row.ContentType,
			RedirectTo:  row.RedirectTo,
			FirstByteMS: int(row.FirstByteMS),
			Source:      row.Source,
			Referrer:    row.Referrer,
			At:          row.FetchedAt.UTC(),
		}
	case pb.Stage_STAGE_RENDER:
		p.Render = &Render{
			Outcome:  row.Outcome,
			Reason:   row.Reason,
			NewWords: int(row.NewWords),
			NewLinks: int(row.NewLinks),
			Facts:    row.facts(),
		}
	case pb.Stage_STAGE_PROBE, pb.Stage_STAGE_GUARD:
		p.Probes = row.probes()
	default:
	}
}

// union returns a sorted list without repeats. It is never nil.
func union(a, b []string) []string {
	return append([]string{}, sorted.Distinct(slices.Concat(a, b))...)
}

func (row *stageRow) facts() *Facts {
	if !row.IsHTML {
		return nil
	}
	return &Facts{
		Title:       row.Title,
		H1:          row.H1,
		Lead:        row.Lead,
		Words:       int(row.Words),
		Canonical:   row.Canonical,
		JSONLDTypes: row.JSONLDTypes,
		Directives:  row.Directives,
	}
}

func (c probeColumns) probes() []Probe {
	probes := make([]Probe, len(c.Agents))
	for i := range probes {
		probes[i] = Probe{
			Agent:      c.Agents[i],
			Outcome:    c.ProbeOutcomes[i],
			Reason:     c.ProbeReasons[i],
			Status:     int(c.ProbeStatuses[i]),
			RedirectTo: c.ProbeRedirects[i],
			Wall:       c.Walls[i],
			Vendor:     c.Vendors[i],
			Evidence:   c.WallEvidence[i],
			DiffersIn:  c.DiffersIn[i],
			Facts: Facts{
				Title:       c.ProbeTitles[i],
				H1:          c.ProbeH1s[i],
				Words:       int(c.ProbeWords[i]),
				Canonical:   c.ProbeCanonicals[i],
				JSONLDTypes: c.ProbeJSONLDTypes[i],
				Directives:  c.ProbeDirectives[i],
			},
		}
	}
	return probes
}

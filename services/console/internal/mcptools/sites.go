package mcptools

import (
	"context"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/output/wording"
)

// This file has the tools about whole sites.

type ofSite struct {
	Site string `json:"site,omitempty" jsonschema:"A site's name or host; by default the site audited last"`
}

func (t *tools) status(ctx context.Context, in ofSite) (*report.Status, error) {
	return t.Reader.Status(ctx, query.StatusQuery{Name: in.Site})
}

type site struct {
	Name       string   `json:"name"`
	URL        string   `json:"url"`
	Search     *float64 `json:"search_score"`
	AI         *float64 `json:"ai_score"`
	Unread     float64  `json:"unread_percent" jsonschema:"The share of pages that the scores lack"`
	OpenAlerts int      `json:"open_alerts"`
}

func (t *tools) listSites(ctx context.Context, in paged) (out part[site], err error) {
	found, err := t.Reader.Sites(ctx, query.SitesQuery{Paged: query.Paged{Page: min(in.Page, 1e6)}}, t.Configured())
	if err != nil {
		return out, err
	}
	out = part[site]{Items: []site{}, Total: found.Total}
	for _, s := range found.Sites {
		search, ai := s.Scores.Search, s.Scores.AI
		unread := max(search.UnreadAfter, ai.UnreadAfter)
		out.Items = append(out.Items, site{s.Name, s.URL, search.After, ai.After, unread, len(s.OpenAlerts)})
	}
	if found.More {
		out.NextPage = found.Page + 1
	}
	return out, nil
}

type siteStatus struct {
	Name    string    `json:"name"`
	AsOf    time.Time `json:"as_of"`
	State   string    `json:"state"`
	Known   int       `json:"known_urls"`
	Checked int       `json:"checked_urls"`
	Search  *float64  `json:"search_score"`
	AI      *float64  `json:"ai_score"`
	Fixes   []fix     `json:"fix_first"`
	Engines []engine  `json:"engines" jsonschema:"Counts of the pages that are intended for indexing"`
}

type fix struct {
	Cause  string  `json:"cause,omitempty"`
	Title  string  `json:"title"`
	Effect string  `json:"effect"`
	Where  *Quoted `json:"where,omitempty"`
	Advice string  `json:"advice"`
}

type engine struct {
	Engine  string `json:"engine"`
	Yes     int    `json:"yes"`
	Limited int    `json:"limited"`
	No      int    `json:"no"`
	Unknown int    `json:"unknown"`
	Fetched *int   `json:"fetched,omitempty" jsonschema:"Usable pages that the real crawler has lately been served"`
}

func (t *tools) siteStatus(ctx context.Context, in ofSite) (out siteStatus, err error) {
	s, err := t.status(ctx, in)
	if err != nil {
		return out, err
	}
	out = siteStatus{
		Name: s.Name, AsOf: s.At, Known: s.Known, Checked: s.Checked, Search: s.Scores.Search.Value, AI: s.Scores.AI.Value,
	}
	for _, f := range report.Fixes(s.Visibility, s.Groups) {
		out.Fixes = append(out.Fixes, fix{f.Cause, f.Title, wording.FixEffect(f), quote(wording.FixPlace(f)), f.Advice})
	}
	if s.Visibility != nil {
		out.State = wording.State(s.Visibility)
		for _, f := range s.Visibility.Engines {
			out.Engines = append(out.Engines, engine{f.Engine, f.Yes, f.Limited, f.No, f.Unknown, f.Fetched})
		}
	}
	return out, nil
}

package query

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/gsc"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/visibility"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/pkg/bots"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// InspectQuery requests one URL of any site.
type InspectQuery struct {
	URL  string `query:"url" required:"true" maxLength:"10000" doc:"The URL, as people paste it"`
	Name string `query:"name" maxLength:"10000" doc:"The site, if several know the URL"`
}

// An Inspection is one URL as its site is known now.
type Inspection struct {
	Site string `json:"site"`
	// URL is the known URL that is closest to the one that was asked for.
	URL     string `json:"url"`
	Section string `json:"section"`
	// Wanted means that the URL is intended for indexing.
	Wanted bool `json:"wanted"`
	// CheckedAt is when the site last answered for it.
	CheckedAt time.Time           `json:"checked_at,omitzero"`
	Answers   []visibility.Answer `json:"answers"`
	Visits    []store.LastVisit   `json:"last_visits"`
	// Google is its own verdict, if it has been asked for one.
	Google *gsc.Comparison `json:"google,omitempty"`
	// Run is the last stored run that has the URL, and Findings is that run's, without its passes.
	Run      *report.Run       `json:"run,omitempty"`
	Findings []finding.Finding `json:"findings"`
	History  []Event           `json:"history" doc:"The checks that found a change, the latest first"`
}

// VisitOf returns the last visit by the crawler of the engine with an id, or nil.
func (i *Inspection) VisitOf(engineID string) *store.LastVisit {
	engine, _ := bots.LookupEngine(engineID)
	if at := slices.IndexFunc(i.Visits, func(v store.LastVisit) bool { return v.Crawler == engine.Crawler }); at >= 0 {
		return &i.Visits[at]
	}
	return nil
}

// UnknownURL means that no site knows a URL.
type UnknownURL struct{ URL string }

func (e UnknownURL) Error() string { return "no site knows " + e.URL }

// Inspect returns UnknownURL unless some spelling of the URL is known.
func (r Reader) Inspect(ctx context.Context, query InspectQuery) (*Inspection, error) {
	typed, err := ParsePasted(query.URL)
	if err != nil {
		return nil, err
	}
	spellings := typed.Spellings()
	found, err := r.Store.FindURLs(ctx, spellings)
	if err != nil {
		return nil, err
	}
	sites, err := r.sitesToSearch(ctx, query.Name, slices.Collect(maps.Keys(found)))
	if err != nil {
		return nil, err
	}
	for _, url := range spellings {
		for _, site := range sites {
			if !slices.Contains(found[site.Inventory], url) {
				continue
			}
			if inspection, err := r.inspect(ctx, site, url); inspection != nil || err != nil {
				return inspection, err
			}
		}
	}
	clean, _ := typed.WithoutTracking()
	if typed.SchemeGuessed {
		return nil, UnknownURL{clean.Host + clean.RequestURI()}
	}
	return nil, UnknownURL{clean.String()}
}

// sitesToSearch returns the named site or, if name is empty, the sites that have these inventories.
func (r Reader) sitesToSearch(ctx context.Context, name string, inventories []string) ([]store.Site, error) {
	if name == "" {
		return r.Store.Sites(ctx, inventories)
	}
	site, err := r.Site(ctx, name)
	return []store.Site{site}, err
}

// ParsePasted reads a URL with any quotes or brackets around it. It hides what looks like a credential, as runs do.
func ParsePasted(written string) (weburl.Typed, error) {
	typed, err := weburl.ParseTyped(strings.Trim(written, " \t\r\n\"'<>“”‘’\u00a0\u200b\u200e\u200f\ufeff"))
	if err != nil {
		return typed, BadQuery(err.Error())
	}
	return typed.Redacted(), nil
}

// searchWords reduces a whole URL to what all its usual spellings share. It leaves other words as they are.
func searchWords(search string) string {
	typed, err := ParsePasted(search)
	if err != nil || typed.SchemeGuessed || typed.Path == "/" {
		return search
	}
	clean, _ := typed.WithoutTracking()
	return strings.TrimPrefix(clean.Host, "www.") + strings.TrimSuffix(clean.RequestURI(), "/")
}

// inspect returns nil if the site's status does not cover the URL.
func (r Reader) inspect(ctx context.Context, site store.Site, url string) (*Inspection, error) {
	known, err := r.Store.KnownURL(ctx, site, url)
	if errors.Is(err, store.ErrNoPage) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	visits := map[string]visibility.Visit{}
	for _, v := range known.Visits {
		visits[v.Crawler] = visibility.Visit(v.State)
	}
	i := &Inspection{
		Site: site.Name, URL: url, Section: known.Section, Wanted: known.Page.Wanted, CheckedAt: known.CheckedAt,
		Answers: known.Page.Answers(visits), Visits: append([]store.LastVisit{}, known.Visits...),
		Findings: []finding.Finding{},
	}
	if i.Google, err = r.googlesVerdict(ctx, i); err != nil {
		return nil, err
	}
	checks, err := r.Store.PastChecks(ctx, site.Inventory, url, maxPastChecks)
	if err != nil {
		return nil, err
	}
	i.History = eventsOf(checks)
	if len(checks) == 0 {
		return i, nil
	}
	last, err := r.Scored(ctx, checks[len(checks)-1].RunID)
	if err != nil {
		return nil, fmt.Errorf("the last run of %s: %w", url, err)
	}
	i.Run = &last.Run
	findings, err := r.Store.FindingsAt(ctx, last.Run, url)
	for _, f := range findings[url] {
		if section := report.SectionOf(f); section != report.Unlisted && section != report.ReadinessSection {
			i.Findings = append(i.Findings, f)
		}
	}
	aggregate.WorstFirst(i.Findings)
	return i, err
}

func (r Reader) googlesVerdict(ctx context.Context, i *Inspection) (*gsc.Comparison, error) {
	googles, err := r.Store.LastInspection(ctx, i.URL)
	if googles == nil {
		return nil, err
	}
	isGoogle := func(a visibility.Answer) bool { return a.Engine == store.GoogleSearch }
	ours := i.Answers[slices.IndexFunc(i.Answers, isGoogle)]
	return new(gsc.Compare(*googles, string(ours.Result), string(ours.FailedStep))), nil
}

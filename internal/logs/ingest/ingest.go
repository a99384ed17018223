// Package ingest loads a site's access logs into the store, and joins them to the site's runs.
//
// Load keeps the lines that name a crawler or are signed, verifies each, and stores them as hits.
// Result.Join then compares the stored hits with robots.txt and the audited pages.
package ingest

import (
	"context"
	"io"

	"github.com/crawlsight/crawlsight/internal/analysis/logjoin"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/logs/accesslog"
	"github.com/crawlsight/crawlsight/internal/model/traffic"
	"github.com/crawlsight/crawlsight/internal/store"
)

// Options says which site the logs belong to, and how to read and verify them.
type Options struct {
	Site weburl.URL
	// Aliases holds other names under which the server logs the site.
	Aliases  []string
	Proxies  accesslog.Proxies
	Fields   accesslog.Fields
	Verifier *Verifier
}

// InputError is an error in the log files, as opposed to an error in storing them.
type InputError string

func (e InputError) Error() string { return string(e) }

// A Result is the outcome of loading a site's logs. Run is nil if the site has no run yet.
// Traffic is nil if the site has no logs.
type Result struct {
	Site    string                  `json:"site"`
	Files   []traffic.LoadedFile    `json:"files"`
	Lists   []traffic.RangeListUsed `json:"lists"`
	Notes   []string                `json:"notes"`
	Run     *report.Run             `json:"run"`
	Traffic *traffic.Summary        `json:"traffic"`
	Groups  []report.Group          `json:"groups"`
}

// Load stores the crawlers' hits from the files at paths, where "-" is stdin.
// It calls progress now and then with the current file's number, from 1, and its counts.
func Load(
	ctx context.Context, db *store.Store, options Options,
	paths []string, stdin io.Reader, progress func(file int, l traffic.Load),
) (*Result, error) {
	loader, err := openLoader(ctx, db, options)
	if err != nil {
		return nil, err
	}
	result := &Result{Site: loader.Site.Origin(), Groups: []report.Group{}}
	loader.progress = func(l traffic.Load) { progress(len(result.Files)+1, l) }
	for _, path := range paths {
		file, err := loader.readPath(ctx, path, stdin)
		if err != nil {
			return nil, err
		}
		result.Files = append(result.Files, file)
	}
	if err := loader.finish(ctx); err != nil {
		return nil, err
	}
	result.Lists = options.Verifier.Lists()
	result.Notes = loader.notes()
	loads := usableLoads(result.Files)
	if loads == nil {
		if err := loader.whyNothingIsUsable(result.Files); err != nil {
			return nil, err
		}
	}
	return result, db.AddLoads(ctx, loader.Site, loads)
}

// openLoader returns a loader that stores its hits in the database.
func openLoader(ctx context.Context, db *store.Store, options Options) (*loader, error) {
	runs, err := db.RunsToJoin(ctx, options.Site)
	if err != nil {
		return nil, err
	}
	if len(runs) > 0 { // the audit knows the site's scheme, and whether its host has www
		options.Site = weburl.FromString(runs[0].Site)
	}
	l := newLoader(options, func(ctx context.Context, hits []traffic.Hit) error {
		return db.AddHits(ctx, options.Site, hits)
	})
	for _, run := range runs {
		settings, err := db.RunSettings(ctx, run.ID)
		if err != nil {
			return nil, err
		}
		l.ownAgents = append(l.ownAgents, settings.UserAgent)
	}
	return l, nil
}

func usableLoads(files []traffic.LoadedFile) (loads []traffic.Load) {
	for _, file := range files {
		if len(file.Logged) > 0 {
			loads = append(loads, file.Load)
		}
	}
	return loads
}

// Join compares the logs with the site's runs, and returns the latest run's report.
// If the site has no run, the report covers the logs alone.
func (r *Result) Join(ctx context.Context, db *store.Store) (*report.Report, error) {
	site := weburl.FromString(r.Site)
	runs, err := db.RunsToJoin(ctx, site)
	if err != nil {
		return nil, err
	}
	if len(runs) == 0 {
		r.Notes = append(r.Notes, "The site has no run yet. After `crawlsight audit "+text.ShellWord(r.Site)+
			"`, its report also compares these logs with robots.txt and the pages.")
		runs = []store.Listing{{Run: report.Run{Site: r.Site}}}
	}
	shown := &report.Report{Run: runs[0].Run}
	for i, run := range runs {
		joined, err := joinRun(ctx, db, run.Run)
		if err != nil {
			return nil, err
		}
		if i == 0 && joined != nil {
			shown.Add(joined)
			r.Traffic = joined.Summary
			r.Groups = joined.Groups
		}
	}
	if shown.Run.ID != "" {
		r.Run = &shown.Run
	}
	return shown, db.RefreshHosts(ctx, site.Host)
}

func joinRun(ctx context.Context, db *store.Store, run report.Run) (*report.Traffic, error) {
	r := &report.Report{Run: run}
	settings, err := db.RunSettings(ctx, run.ID)
	if err == nil && run.ID != "" {
		r, err = db.Report(ctx, run.ID)
	}
	if err != nil {
		return nil, err
	}
	return logjoin.Join(ctx, builtin.Rules(), db, r, settings)
}

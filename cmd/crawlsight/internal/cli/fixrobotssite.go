package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/crawlsight/crawlsight/cmd/crawlsight/internal/check"
	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/fix/robotsfix"
	"github.com/crawlsight/crawlsight/internal/model/cms"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	"github.com/crawlsight/crawlsight/internal/store"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// maxAssetsFromRun limits the stylesheets and scripts that are read from a run.
const maxAssetsFromRun = 1000

// siteFacts collects what repairs need to know about a site, from the live site and from a stored run.
type siteFacts struct {
	robotsfix.Site
	// These are set only with --against. served is the robots.txt that the run received.
	db     *store.Store
	run    report.Run
	served store.RobotsFile
}

// addPaths appends the path of each address that is on the site's origin, without duplicates.
func (f *siteFacts) addPaths(paths *[]string, addresses []string) {
	for _, address := range addresses {
		u, err := weburl.Parse(address)
		if err != nil || u.Origin() != f.Origin {
			continue
		}
		if path := robotspolicy.Path(u); !slices.Contains(*paths, path) {
			*paths = append(*paths, path)
		}
	}
}

// addFromSite samples the live site. The page that the user named is assumed to be intended for indexing.
func (f *siteFacts) addFromSite(
	ctx context.Context, settings *pb.Settings, snapshot *pb.RobotsSnapshot, named weburl.URL,
) error {
	page := weburl.FromString(snapshot.Origin)
	if named.Path != "/robots.txt" {
		page.Path, page.Query = named.Path, named.Query
	}
	sample, err := check.SampleSite(ctx, settings, snapshot, page)
	f.Origin = snapshot.Origin
	f.Sitemap = sample.Sitemap
	f.Shopify = slices.Contains(sample.Platforms, cms.Shopify)
	f.addPaths(&f.Pages, []string{page.String()})
	f.addPaths(&f.Assets, sample.Assets)
	return err
}

func (f *siteFacts) addFromRun(
	ctx context.Context, backend *backend, argument string, snapshot *pb.RobotsSnapshot,
) error {
	db, r, err := scoredRun(ctx, backend, argument)
	if err != nil {
		return err
	}
	f.db = db
	f.run = r.Run
	f.Origin = snapshot.Origin
	if f.Origin == robotspolicy.AnyOrigin {
		f.Origin = r.Run.Site
	}
	files, err := db.RobotsFiles(ctx, f.run.ID)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(files, func(file store.RobotsFile) bool { return file.URL == f.Origin+"/robots.txt" })
	if at < 0 {
		return badInputf("--against: run %s audited %s, and has no data on %s", f.run.ID, r.Run.Site, f.Origin)
	}
	f.served = files[at]
	f.Shopify = f.Shopify || slices.Contains(r.Platforms, cms.Shopify)
	for _, g := range r.Groups {
		// A block that the owner has declared as intended stays in place.
		isPageProblem := g.Subject == rules.PageSubject && g.Status.IsProblem() && g.Example.Intended == ""
		isRepairable := g.Example.Location.Line > 0 && slices.Contains(robotsfix.Repairable(), g.ID)
		if isPageProblem && isRepairable {
			f.addPaths(&f.Pages, g.URLs)
		}
	}
	assets, err := db.Assets(ctx, f.run.ID, maxAssetsFromRun)
	if err != nil {
		return err
	}
	f.addPaths(&f.Assets, assets)
	found, err := db.UsualSitemap(ctx, f.run.ID, weburl.FromString(f.Origin))
	f.Sitemap = cmp.Or(f.Sitemap, found)
	return err
}

// effectOf counts the known URLs that each crawler gains and loses. It returns nil if there is no run.
// It compares with the robots.txt that the run received, because the given file may have unpublished edits.
func (f *siteFacts) effectOf(ctx context.Context, fix *robotsfix.Fix) (*robotsfix.Effect, error) {
	if f.db == nil {
		return nil, nil
	}
	served := f.served.Body
	if !f.served.Known() {
		served = fix.Before
		fix.Notes = append(fix.Notes, "The run could not read robots.txt, so the effect is counted from the given file.")
	} else if served != fix.Before {
		fix.Notes = append(fix.Notes, "The run received a robots.txt that differs from the given file. "+
			"The effect is counted from the run's copy, including any lines that a CDN adds.")
	}
	effect := robotsfix.NewEffect(f.run.ID, served, fix.After, f.Crawlers)
	// URLs that match the same patterns of both files have the same verdicts, so one of them is judged for all.
	patterns := inventory.NewPatterns(effect.Patterns())
	examples, counts := map[uint64]weburl.URL{}, map[uint64]int{}
	err := f.db.KnownURLs(ctx, f.run, f.Origin, func(u weburl.URL) {
		key := patterns.Key(u)
		examples[key] = u
		counts[key]++
	})
	for key, u := range examples {
		effect.Add(u, counts[key])
	}
	return effect, err
}

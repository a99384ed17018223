package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/fix/sitemapfix"
	"github.com/crawlsight/crawlsight/internal/output/terminal"
	"github.com/crawlsight/crawlsight/internal/store"
)

func (a *app) fixSitemapCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sitemap [RUN | SITE]",
		Short: "Draft a sitemap from a run's indexable, canonical pages",
		Long: `Draft a gzipped sitemap index, with one sitemap for each section of the site. The default is the
latest run. If that run covered only a part of its site, the draft has all the site's known URLs.
A checked page gets a lastmod only if its markup or its Last-Modified header has a date.`,
		Example: `  crawlsight fix sitemap
  crawlsight fix sitemap example.com --write --out public/`,
		Args:              arguments(0, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	backend := a.newBackend(cmd)
	flags := a.newFixFlags(cmd, "write the files", "`folder` to write the files to (default: the current folder)")
	cmd.RunE = flags.fromRun(backend, func(ctx context.Context, db *store.Store, r *report.Report) error {
		files := &pendingFiles{folder: cmp.Or(flags.target, ".")}
		defer files.discard()
		keep := func(string, []byte) error { return nil }
		if flags.writes {
			keep = files.add
		}
		draft, err := draftSitemap(ctx, db, r, keep)
		if errors.Is(err, sitemapfix.ErrNoPages) {
			return badInput{err}
		} else if err != nil {
			return err
		}
		if err := files.commit(); err != nil {
			return err
		}
		defer a.noteWritten(flags.writes, fmt.Sprintf("%s to %s", text.Count(len(draft.Files)+1, "file"), files.folder))
		return flags.show(draft, func(s *terminal.Screen) { s.SitemapFix(draft) })
	})
	return cmd
}

// draftSitemap calls keep with the name and content of each file.
func draftSitemap(
	ctx context.Context, db *store.Store, r *report.Report, keep func(string, []byte) error,
) (*sitemapfix.Draft, error) {
	writer := sitemapfix.NewWriter(r.Run.ID, r.Run.Site, r.Run.FinishedAt, keep)
	add := func(p *sitemapfix.Page) error { return writer.Add(*p) }
	site, err := db.Site(ctx, r.Run.ID, "")
	fromInventory := err == nil && site.RunID == r.Run.ID && !r.Run.IsWhole()
	switch {
	case fromInventory:
		err = db.SiteSitemapPages(ctx, site, add)
	case err == nil || errors.Is(err, store.ErrNoStatus):
		err = db.SitemapPages(ctx, r.Run.ID, add)
	}
	if err != nil {
		return nil, err
	}
	draft, err := writer.Finish()
	if err != nil {
		return nil, err
	}
	if fromInventory {
		note := "The run covered only a part of the site, so this sitemap has every known URL. " +
			"It lacks any page that no run has found."
		if draft.Unchecked > 0 {
			note += " It keeps " + text.Count(draft.Unchecked, "URL") +
				" of the site's own sitemaps that no run has checked yet."
		}
		draft.Notes = append(draft.Notes, note)
	} else if !r.Run.IsWhole() {
		draft.Notes = append(draft.Notes, "The run did not cover the whole of one host, so neither does this sitemap. "+
			"Before you publish it, audit with --max-pages 0 and no other flag that selects URLs.")
	}
	const nextStep = `Serve the files from the site's root, and add "Sitemap: %s/%s" to robots.txt.`
	draft.Notes = append(draft.Notes, fmt.Sprintf(nextStep, r.Run.Site, sitemapfix.IndexName))
	return draft, nil
}

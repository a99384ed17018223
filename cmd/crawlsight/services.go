package main

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/crawlsight/crawlsight/internal/audit"
	"github.com/crawlsight/crawlsight/internal/bus"
	"github.com/crawlsight/crawlsight/internal/display"
	"github.com/crawlsight/crawlsight/internal/text"
	"github.com/crawlsight/crawlsight/services/eligibility"
	"github.com/crawlsight/crawlsight/services/fetcher"
	"github.com/crawlsight/crawlsight/services/renderer"
	"github.com/crawlsight/crawlsight/services/robots"
	"github.com/crawlsight/crawlsight/services/scorer"
	"github.com/crawlsight/crawlsight/services/uadiff"
)

// work runs every service on one run, and shows its progress, until it is over.
func (au *auditor) work(ctx context.Context, run *bus.Run) error {
	chrome := au.flags.sampling.browser(au.app, run.Settings)
	defer chrome.Close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	broker := au.client.Bus
	group.Go(func() error { return fetcher.Run(ctx, fetcher.Deps{Bus: broker, Pacer: au.pacer, RunID: run.ID}) })
	group.Go(func() error { return robots.Run(ctx, robots.Deps{Bus: broker, Pacer: au.pacer, RunID: run.ID}) })
	group.Go(func() error { return eligibility.Run(ctx, eligibility.Deps{Bus: broker, RunID: run.ID}) })
	group.Go(func() error {
		return renderer.Run(ctx, renderer.Deps{Bus: broker, Pacer: au.pacer, Browser: chrome, RunID: run.ID})
	})
	group.Go(func() error { return uadiff.Run(ctx, uadiff.Deps{Bus: broker, Pacer: au.pacer, RunID: run.ID}) })
	group.Go(func() error {
		return scorer.Run(ctx, scorer.Deps{Bus: broker, Store: au.client.Store, Patience: patience, RunID: run.ID})
	})
	group.Go(func() error {
		defer stop()
		return audit.Follow(ctx, run, func(p audit.Progress) error {
			au.status.Status("%s", describe(p))
			return au.backend.checkSpace()
		})
	})
	return group.Wait()
}

func describe(p audit.Progress) string {
	var line string
	switch p.Task {
	case audit.Scoring:
		return "Scoring"
	case audit.ReadingSitemaps:
		line = "Reading sitemaps: " + text.Count(p.Done, "file")
	case audit.Crawling:
		line = "Crawling: " + text.Count(p.Done, "page")
	case audit.Rendering:
		line = "Rendering: " + text.Count(p.Done, "page")
	case audit.Probing:
		line = "Asking as other crawlers: " + text.Count(p.Done, "page")
	}
	line += fmt.Sprintf(", %.1f a second, %s queued", p.Rate, text.Number(p.Waiting))
	if p.Left > 0 {
		line += ", about " + display.Duration(p.Left) + " left"
	}
	return line
}

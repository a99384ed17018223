package cli

import (
	"context"
	"time"

	"github.com/crawlsight/crawlsight/internal/app/runclient"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/bus"
	"github.com/crawlsight/crawlsight/internal/gather/crawl"
	"github.com/crawlsight/crawlsight/internal/model/urlscope"
)

// resumeUnfinished resumes the site's unfinished run if --resume is set. It returns nil if nothing was resumed.
func (au *auditor) resumeUnfinished(ctx context.Context, target weburl.Typed) (*bus.Run, error) {
	if !au.resume {
		return nil, nil
	}
	run, err := au.client.Unfinished(ctx, target.Host)
	if err != nil {
		return nil, err
	} else if run == nil {
		au.status.Note("%s has no unfinished run on this broker, so a new run is starting.", target.Host)
		return nil, nil
	}
	if err := au.openStore(ctx); err != nil {
		return nil, err
	}
	au.status.Note("Resuming run %s of %s with its original settings. To change them, start a new run.",
		run.ID, run.Settings.StartUrl)
	return run, au.client.Resume(ctx, run)
}

// noteUnfinishedElsewhere names the run that --resume was probably meant for.
func (au *auditor) noteUnfinishedElsewhere(ctx context.Context, host string) error {
	id, err := au.client.UnfinishedElsewhere(ctx, host)
	if id != "" {
		au.status.Note("Run %s is unfinished, but on another broker or lost. "+
			"To continue it, use --resume with the --nats or --data that it started with.", id)
	}
	return err
}

func (au *auditor) openStore(ctx context.Context) (err error) {
	if au.client.Store, err = au.backend.openStore(ctx, writer); err != nil {
		return err
	}
	return au.printer.gate.checkBaseline(ctx, au.client.Store, "")
}

// submit starts a new run. It contacts the site before it opens the database,
// so that a mistyped URL does not trigger the database's download.
func (au *auditor) submit(ctx context.Context, request runclient.Request, target weburl.Typed) (*bus.Run, error) {
	au.status.Status("Contacting %s", target.Host)
	preflight := crawl.NewPreflight(request.Settings, au.limiter)
	request.StartedAt = time.Now()
	preflightCtx, cancel := preflight.WithDeadline(ctx, request.StartedAt)
	defer cancel()
	named, err := preflight.ResolveScheme(preflightCtx, target)
	if err == nil {
		err = preflight.ResolveStartURL(preflightCtx, named)
	}
	if err != nil {
		return nil, preflight.Explain(preflightCtx, err)
	}
	// The run's duration includes contacting the site, but not downloading the database.
	contactTime := time.Since(request.StartedAt)
	request.Robots = preflight.Snapshots()
	scope := urlscope.New(request.Settings)
	if err := au.checkList(request.List, scope, target.URL, named); err != nil {
		return nil, err
	}

	if err := au.openStore(ctx); err != nil {
		return nil, err
	}
	if au.resume {
		if err := au.noteUnfinishedElsewhere(ctx, scope.Start().Host); err != nil {
			return nil, err
		}
	}
	cancelled, err := au.client.CancelAbandoned(ctx, request.Settings, time.Now())
	if err != nil {
		return nil, err
	}
	for _, id := range cancelled {
		au.status.Note("Cancelled run %s, which was left unfinished.", id)
	}
	request.StartedAt = time.Now().Add(-contactTime)
	run, err := au.client.Submit(ctx, request)
	if err != nil {
		return nil, err
	}
	au.status.Note("Auditing %s as run %s", scope.Start(), run.ID)
	policy, err := preflight.Policy(ctx, scope.Start())
	if err == nil && policy.CrawlDelay() >= time.Second && !request.Settings.IgnoreRobots {
		au.status.Note("robots.txt sets a Crawl-delay of %s between requests; on your own site, --ignore-robots lifts it.",
			policy.CrawlDelay())
	}
	return run, err
}

// checkList rejects a list with no URL on the site, and otherwise notes how many URLs will be skipped.
func (au *auditor) checkList(list []weburl.URL, scope urlscope.Scope, typed, named weburl.URL) error {
	elsewhere := 0
	for i, u := range list {
		if u.Origin() == typed.Origin() {
			list[i].Scheme = named.Scheme // differs if https was only a guess
		}
		if !scope.HasHost(u) {
			elsewhere++
		}
	}
	switch {
	case elsewhere == 0:
	case elsewhere == len(list):
		return badInputf("%s has no URL on %s; its first is %s", au.listFile, scope.Start().Host, list[0])
	default:
		skipped := text.Count(elsewhere, "URL")
		au.status.Note("Skipping %s in %s on hosts other than %s.", skipped, au.listFile, scope.Start().Host)
	}
	return nil
}

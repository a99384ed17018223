package triage

import (
	"context"
	"fmt"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/app/runclient"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/bus"
	"github.com/crawlsight/crawlsight/internal/gather/crawl"
	"github.com/crawlsight/crawlsight/internal/gather/ratelimit"
	"github.com/crawlsight/crawlsight/internal/model/runconfig"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// Submit starts the run. Settings are those of the site's entry in a sites file, or else any others, which the
// site's last run completes.
func (p *Plan) Submit(
	ctx context.Context, client runclient.Client, limiter *ratelimit.Limiter, settings *pb.Settings,
) (*bus.Run, error) {
	settings = proto.CloneOf(settings)
	if settings.SiteName == "" && p.stored != nil {
		inherit(settings, p.stored)
	}
	p.narrow(settings)

	preflight := crawl.NewPreflight(settings, limiter)
	if err := preflight.Resolve(ctx, p.Target); err != nil {
		return nil, err
	}
	start := weburl.FromString(settings.StartUrl)
	if p.stored == nil && p.urls[0].Host == start.Host {
		p.urls[0].Scheme = start.Scheme
	}
	if p.Site.Inventory != "" && inventory.SiteID(settings) != p.Site.Inventory {
		return nil, query.BadQuery(fmt.Sprintf("%s was audited with other headers or another signature, or has moved; "+
			"put it in the sites file, or give `crawlsight recheck` the same flags", p.Site.Name))
	}
	return client.Submit(context.WithoutCancel(ctx), runclient.Request{
		Settings: settings, Robots: preflight.Snapshots(), List: p.urls,
	})
}

// narrow turns a site's settings into those of a run that checks only the plan's URLs, and does not wait to retry.
func (p *Plan) narrow(settings *pb.Settings) {
	settings.Recheck = p.recheck
	settings.ListOnly = true
	settings.Render = allOrOff(p.render)
	settings.UaDiff = allOrOff(p.probe)
	settings.Discovery = false
	settings.Limits.Pages = 0
	settings.RetryFor = nil
	settings.Baseline = ""
}

func allOrOff(isOn bool) pb.Sampling {
	if isOn {
		return pb.Sampling_SAMPLING_ALL
	}
	return pb.Sampling_SAMPLING_OFF
}

// inherit gives the settings that are at their defaults the values of an earlier run.
func inherit(settings, stored *pb.Settings) {
	defaults := runconfig.Defaults()
	if stored.Concurrency == 0 { // an earlier version's run lacks these three
		stored.Rate = defaults.Rate
		stored.Concurrency = defaults.Concurrency
		stored.ProbeAgents = defaults.ProbeAgents
	}
	own, usual := settings.ProtoReflect(), defaults.ProtoReflect()
	for _, name := range []protoreflect.Name{
		"site_name", "environment", "user_agent", "rate", "concurrency", "ignore_robots", "include_subdomains",
		"expect", "segments", "policy", "extract", "keep_headers", "probe_agents",
	} {
		field := own.Descriptor().Fields().ByName(name)
		if !own.Get(field).Equal(usual.Get(field)) {
			continue
		}
		if own.Clear(field); stored.ProtoReflect().Has(field) {
			own.Set(field, stored.ProtoReflect().Get(field))
		}
	}
}

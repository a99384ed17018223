package inventory_test

import (
	"fmt"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/templates"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/testenv"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

const sitemapURL = "https://example.com/s.xml"

func daysAgo(days int) int64 { return firstNight.AddDate(0, 0, -days).UnixMilli() }

// read reads a record in a run that has found a sitemap, which was stored 40 days ago, in some state.
func read(record inventory.Record, state pb.SitemapState) *inventory.Entry {
	run := inventory.Run{ID: "tonight", StartedAt: firstNight, Settings: testenv.Settings("https://example.com/")}
	run.Files = []*pb.StageResult{{Url: sitemapURL, SitemapCopy: &pb.SitemapCopy{Url: sitemapURL, State: state}}}
	stored := inventory.Sitemaps{sitemapURL: {Url: sitemapURL, StoredAt: timestamppb.New(time.UnixMilli(daysAgo(40)))}}
	place := func(weburl.URL) templates.Place { return templates.Place{} }
	if record.URL == "" {
		record.URL = "https://example.com/a"
	}
	return inventory.NewReader(run, nil, stored, place).Read(&record)
}

func TestOnlyASitemapThatWasReadOrIsGoneUnlistsAURL(t *testing.T) {
	for state, isListed := range map[pb.SitemapState]bool{
		pb.SitemapState_SITEMAP_STATE_UNKNOWN: true,
		pb.SitemapState_SITEMAP_STATE_READ:    false,
		pb.SitemapState_SITEMAP_STATE_GONE:    false,
	} {
		e := read(inventory.Record{Sources: []inventory.Source{{Sitemap: sitemapURL, SeenAt: daysAgo(40)}}}, state)
		if e.Listed != isListed || !e.Known || e.Expired {
			t.Errorf("%s: got %+v", state, e)
		}
	}
}

func TestAURLExpiresOnlyIfItIsGoneUnlistedAndUnlinked(t *testing.T) {
	gone := func(days int) []inventory.Check {
		return []inventory.Check{{Parts: inventory.Fetch, At: daysAgo(days)}}
	}
	served := []inventory.Check{{Parts: inventory.Fetch, At: daysAgo(400), Lasting: true}}
	linked := []inventory.Source{{FoundBy: pb.Source_SOURCE_LINK, SeenAt: daysAgo(400)}}
	listed := []inventory.Source{{Sitemap: sitemapURL, SeenAt: daysAgo(40)}}
	link := []inventory.Sighting{{Source: pb.Source_SOURCE_LINK, Skip: pb.SkipReason_SKIP_REASON_OVER_BUDGET}}
	for name, record := range map[string]inventory.Record{
		"gone for 31 days": {Sources: linked, Checks: gone(31)},
		"gone for 29 days": {Sources: linked, Checks: gone(29)},
		"still listed":     {Sources: listed, Checks: gone(31)},
		"still linked":     {Sources: linked, Checks: gone(31), Sightings: link},
		"an orphan":        {Sources: linked, Checks: served},
		"never checked":    {Sources: linked},
	} {
		if e := read(record, pb.SitemapState_SITEMAP_STATE_UNKNOWN); e.Expired != (name == "gone for 31 days") {
			t.Errorf("%s: got %+v", name, e)
		}
	}
}

func TestOnlyAMeasurementReplacesAResult(t *testing.T) {
	e := read(inventory.Record{Checks: []inventory.Check{
		{At: daysAgo(1), Result: 4},
		{At: daysAgo(2), Result: 3, Parts: inventory.Fetch},
		{At: daysAgo(3), Result: 2, Parts: inventory.Fetch | inventory.Probe},
		{At: daysAgo(4), Result: 1, Parts: inventory.Fetch | inventory.Render | inventory.Probe},
	}}, pb.SitemapState_SITEMAP_STATE_READ)
	if got := fmt.Sprint(e.Result(), e.Probe.Result, e.Render.Result, e.Attempt.Result); got != "3 2 1 4" {
		t.Errorf("the fetch, the probe, the render and the attempt have the results %s", got)
	}
}

func TestTheYearOfANewURL(t *testing.T) {
	for path, want := range map[string]uint16{
		"/world/2019/05/04/ferry": 2019,
		"/world/20190504/ferry":   2019,
		"/ferry-sinks-2019-05-04": 2019,
		"/world-cup-2018-final":   2025,
		"/story/4711/":            2025,
	} {
		entry := inventory.Sighting{IsEntry: true, Referrer: sitemapURL, Modified: daysAgo(100)}
		record := inventory.Record{URL: "https://example.com" + path, Sightings: []inventory.Sighting{entry}}
		if got := read(record, pb.SitemapState_SITEMAP_STATE_READ).Year; got != want {
			t.Errorf("%s: got %d", path, got)
		}
	}
}

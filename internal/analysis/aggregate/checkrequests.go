package aggregate

import (
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/base/sorted"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/intent"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	"github.com/crawlsight/crawlsight/internal/model/urlscope"
	"github.com/crawlsight/crawlsight/internal/model/usagepolicy"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

const (
	// MissingPagePath is requested to see the site's "not found" page. Its name explains it in the site's logs.
	MissingPagePath = "/crawlsight-no-such-page"
	// MaxLicenses is how many RSL documents a run reads.
	MaxLicenses = 20
	// maxTriedByAllAgents is how many private URLs of one declaration are requested as every user-fetch agent.
	maxTriedByAllAgents = 10
)

// DiscoveryRequest returns the request for a run's discovery checks, or nil if the run has none.
// paid holds a few URLs that returned 402.
func DiscoveryRequest(settings *pb.Settings, paid []string) *pb.CheckRequested {
	if !settings.Discovery || settings.ListOnly {
		return nil
	}
	home := urlscope.New(settings).Start().WithPath("/")
	return &pb.CheckRequested{Url: home.String(), Check: pb.Check_CHECK_SURVEY, Paid: paid}
}

// Checks calls request for each file and private URL that is to be checked after the crawl.
func Checks(evidence Evidence, request func(*pb.CheckRequested) error) error {
	for _, file := range fileChecks(evidence) {
		if err := request(file); err != nil {
			return err
		}
	}
	policy := intent.Policy(evidence.Settings.Policy)
	if !policy.HasPrivate() {
		return nil
	}
	scope := urlscope.New(evidence.Settings)
	tried := map[*pb.Declaration]int{}
	return evidence.Pages(func(p *Page) error {
		u, err := parseURL(p.URL)
		if err != nil {
			return err
		}
		// A private URL that is served to anyone needs no further check.
		if !scope.IsPrivate(u) || p.Status == 0 || rules.Served(p.Outcome, p.Status) {
			return nil
		}
		check := pb.Check_CHECK_ALL_AGENTS
		tried[policy.Of(u)]++
		if tried[policy.Of(u)] > maxTriedByAllAgents {
			check = pb.Check_CHECK_ONE_AGENT
		}
		return request(&pb.CheckRequested{Url: p.URL, Check: check})
	})
}

func fileChecks(evidence Evidence) (checks []*pb.CheckRequested) {
	add := func(url string, check pb.Check) { checks = append(checks, &pb.CheckRequested{Url: url, Check: check}) }
	scheme := urlscope.New(evidence.Settings).Start().Scheme
	var licenses []string
	for _, file := range evidence.Files {
		origin, err := weburl.Parse(file.Robots.GetOrigin())
		if err != nil || origin.Scheme != scheme { // the same host has the same files under the other scheme
			continue
		}
		licenses = append(licenses, usagepolicy.Licenses(robotspolicy.NewPolicy(file.Robots, nil))...)
		add(origin.WithPath(usagepolicy.TDMRepPath).String(), pb.Check_CHECK_TDMREP)
		add(origin.WithPath(MissingPagePath).String(), pb.Check_CHECK_MISSING_PAGE)
		if intent.Policy(evidence.Settings.Policy).HasPrivate() {
			add(origin.WithPath("/llms.txt").String(), pb.Check_CHECK_LLMS)
		}
	}
	licenses = append(sorted.Distinct(licenses), evidence.Licenses...)
	for _, url := range licenses[:min(len(licenses), MaxLicenses)] {
		add(url, pb.Check_CHECK_LICENSE)
	}
	return checks
}

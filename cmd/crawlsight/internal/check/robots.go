package check

import (
	"slices"
	"strings"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/usagerules"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	"github.com/crawlsight/crawlsight/internal/model/runconfig"
	"github.com/crawlsight/crawlsight/internal/model/usagepolicy"
	"github.com/crawlsight/crawlsight/pkg/bots"
	"github.com/crawlsight/crawlsight/pkg/finding"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// A Target is a URL to give verdicts for, with the name to show for it.
type Target struct {
	Name string
	URL  weburl.URL
}

// RobotsFile lints a robots.txt and gives its verdicts for the targets.
// If no agents are given, it gives verdicts for every crawler in the table.
func RobotsFile(
	registry *rules.Registry,
	snapshot *pb.RobotsSnapshot,
	about rules.Subject,
	table bots.Table,
	agents []string,
	targets []Target,
) (*report.RobotsCheck, error) {
	crawlers := slices.Clone(table.Bots)
	if len(agents) == 0 {
		for _, bot := range crawlers {
			agents = append(agents, bot.Token)
		}
	}
	var indexes []int // of each agent in crawlers
	for _, agent := range agents {
		i := slices.IndexFunc(crawlers, func(b bots.Bot) bool { return strings.EqualFold(b.Token, agent) })
		if i < 0 {
			i = len(crawlers)
			crawlers = append(crawlers, bots.Bot{Token: agent})
		}
		indexes = append(indexes, i)
	}
	policy := robotspolicy.NewPolicy(snapshot, crawlers)
	result := &report.RobotsCheck{CrawlerTable: table.Version, Findings: []finding.Finding{}}
	for _, target := range targets {
		verdicts := policy.Verdicts(target.URL)
		for n, i := range indexes {
			verdict := describeVerdict(target.Name, verdicts[i])
			verdict.Agent = agents[n]
			// Parsers disagree on a name with digits, so its verdict is certain only for a known crawler.
			if i >= len(table.Bots) && !bots.IsToken(agents[n]) {
				verdict.Certain = false
			}
			result.Verdicts = append(result.Verdicts, verdict)
		}
	}
	return result, addFindings(registry, result, about, about.Address, lint(registry, policy), "")
}

// lint checks the file, and its effect on the home page, which is the only URL known to be intended for indexing.
// The owner may well intend to block a target, so a blocked target is not a finding.
func lint(registry *rules.Registry, policy *robotspolicy.Policy) []rules.Result {
	home := weburl.FromString(policy.Snapshot.Origin)
	access := registry.Access(home, &pb.PageFetched{}, policy)
	page := rules.CrawledPage{
		StoredPage: &rules.StoredPage{PageFetched: &pb.PageFetched{}},
		Run:        &rules.Run{Settings: runconfig.Defaults(), Start: home},
		URL:        home,
		Counted:    true,
		Usage:      usagepolicy.NewSite(policy, nil, time.Now()).Read(usagepolicy.Page{URL: home, Access: access.Access}),
	}
	results := aggregate.SiteWide(registry, registry.RobotsFile(policy).Candidates)
	for _, c := range append(access.Candidates, registry.AfterCrawl(&page)...) {
		switch {
		case c.Line > 0 && (c.SiteWide || c.Rule == usagerules.Contradiction.ID):
			results = append(results, aggregate.Decide(registry, c, finding.Site, true))
		case c.Line > 0:
			results = append(results, aggregate.Decide(registry, c, finding.Page, true))
		}
	}
	registry.NewPreviews().AddTo(results, rules.FixInput{Policy: policy, URL: home})
	return results
}

package spot

import (
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/access"
	"github.com/crawlsight/crawlsight/internal/judge"
	"github.com/crawlsight/crawlsight/internal/rules"
	"github.com/crawlsight/crawlsight/internal/text"
	"github.com/crawlsight/crawlsight/internal/weburl"
	"github.com/crawlsight/crawlsight/pkg/bots"
	"github.com/crawlsight/crawlsight/pkg/finding"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// A Target is a URL to give verdicts for, with the name that they show it under.
type Target struct {
	Name string
	URL  weburl.URL
}

// RobotsFile lints a robots.txt and gives its verdicts, for the agents or else for every crawler in the table.
func RobotsFile(snapshot *pb.RobotsSnapshot, about rules.Subject, table bots.Table, agents []string, targets []Target) (*Robots, error) {
	crawlers := slices.Clone(table.Bots)
	if len(agents) == 0 {
		for _, bot := range crawlers {
			agents = append(agents, bot.Token)
		}
	}
	var asked []int
	for _, agent := range agents {
		i := slices.IndexFunc(crawlers, func(b bots.Bot) bool { return strings.EqualFold(b.Token, agent) })
		if i < 0 {
			i, crawlers = len(crawlers), append(crawlers, bots.Bot{Token: agent})
		}
		asked = append(asked, i)
	}
	policy := access.NewPolicy(snapshot, crawlers)
	result := &Robots{CrawlerTable: table.Version, Findings: []finding.Finding{}}
	results := judge.File(rules.RobotsFile(policy))
	for _, target := range targets {
		verdicts := policy.Verdicts(target.URL)
		for n, i := range asked {
			verdict := verdictOf(target.Name, verdicts[i])
			verdict.Agent = agents[n]
			result.Verdicts = append(result.Verdicts, verdict)
		}
		results = appendCauses(results, rules.Access(target.URL, &pb.PageFetched{}, policy))
	}
	err := result.add(about, results)
	for i := range result.Findings {
		for _, target := range targets {
			if len(targets) > 1 || !target.URL.IsHome() {
				result.Findings[i].Verification.Reproduce += " --url " + text.ShellWord(target.Name)
			}
		}
	}
	return result, err
}

// appendCauses adds what robots.txt does to one URL, each cause once. Whatever needs the page itself is left out.
func appendCauses(results []rules.Result, stage *pb.StageResult) []rules.Result {
	for _, c := range stage.Candidates {
		if c.Unmeasured || c.Line == 0 || slices.ContainsFunc(results, func(r rules.Result) bool { return r.Rule == c.Rule && r.Cause == c.Fingerprint }) {
			continue
		}
		scope := finding.Page
		if c.SiteWide {
			scope = finding.Site
		}
		results = append(results, judge.Decide(c, scope, true))
	}
	return results
}

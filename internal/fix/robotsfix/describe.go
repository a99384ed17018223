package robotsfix

import (
	"fmt"
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/base/sorted"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	"github.com/crawlsight/crawlsight/pkg/bots"
	"github.com/crawlsight/crawlsight/pkg/contentsignal"
	"github.com/crawlsight/crawlsight/pkg/robotstxt"
)

// describe lists what the preset has done, and what it could not do.
func (p Preset) describe(fix *Fix, before, after *document, crawlers []bots.Bot) {
	type ruleChanges struct{ lifted, binding ruleSet }
	changes := map[[2]string]ruleChanges{} // a cache: most crawlers share their rules, and large files are slow to compare
	var blockedByCDN, allowedByCDN []string
	ownersBefore, ownersAfter := before.unmanaged(), after.unmanaged()
	for _, bot := range crawlers {
		if !p.concerns(bot) {
			continue
		}
		was, is := before.Group(bot.Tokens()...), after.Group(bot.Tokens()...)
		toBlock := slices.Contains(p.block, bot.Class)
		if after.isManaged(bot.Token) {
			blocksAtCDN := func(r robotstxt.Verdict) bool {
				return after.inManagedGroup(r) && !is.Check(robotstxt.Example(r.Pattern)).Allowed
			}
			if slices.ContainsFunc(is.Rules(), blocksAtCDN) {
				blockedByCDN = append(blockedByCDN, bot.Token)
			} else if toBlock {
				allowedByCDN = append(allowedByCDN, bot.Token)
			}
		}
		if toBlock {
			if !ruleSet(was.Rules()).blocksEverything() && ruleSet(is.Rules()).blocksEverything() {
				fix.Blocked = append(fix.Blocked, bot.Token)
			}
			continue
		}
		if after.isManaged(bot.Token) {
			was, is = ownersBefore.Group(bot.Tokens()...), ownersAfter.Group(bot.Tokens()...)
		}
		key := [2]string{fmt.Sprint(was.Rules()), is.Token}
		if _, known := changes[key]; !known {
			changes[key] = ruleChanges{blockedOnlyBy(was, is), blockedOnlyBy(is, was)}
		}
		fix.Lifted = withCrawler(fix.Lifted, changes[key].lifted, bot.Token)
		fix.Binding = withCrawler(fix.Binding, changes[key].binding, bot.Token)
	}
	fix.noteManaged(before, blockedByCDN, allowedByCDN)
	if p.allow != nil && before.general().blocksEverything() {
		fix.note("The site is disallowed for all crawlers, search engines included, and a preset does not change that.")
	}
	p.noteUnchanged(fix, before, crawlers)
	p.noteOtherSources(fix, before, after)
	if p.caveat != "" {
		fix.note("%s", p.caveat)
	}
}

func withCrawler(list []Rule, rules ruleSet, token string) []Rule {
	for _, r := range rules {
		at := slices.IndexFunc(list, func(o Rule) bool { return o.Line == r.Line })
		if at < 0 {
			at = len(list)
			list = append(list, Rule{Line: r.Line, Text: r.Rule})
		}
		list[at].Crawlers = append(list[at].Crawlers, token)
	}
	slices.SortStableFunc(list, func(a, b Rule) int { return a.Line - b.Line })
	return list
}

func (f *Fix) noteManaged(d *document, blocked, allowed []string) {
	for _, span := range d.managed {
		f.note("Lines %d to %d are managed at the CDN, by Cloudflare, and are left as they are. "+
			"Change them in its dashboard. The file on your server should not have them.", span.First, span.Last)
	}
	if blocked != nil {
		f.note("The CDN's lines block %s, whatever your own file says.", text.List(blocked))
	}
	if allowed != nil {
		f.note("The CDN's lines allow %s, which may cancel your block.", text.List(allowed))
	}
}

// noteUnchanged lists the problems that an owner might wrongly expect the preset to have fixed.
func (p Preset) noteUnchanged(fix *Fix, d *document, crawlers []bots.Bot) {
	if run, found := d.RunOn(robotstxt.Wildcard); found {
		fix.note("The group for * has no rule, so %s applies to all crawlers. "+
			"--accept M1.robots.group_runs_on fixes that.", quote(run.Verdict.Rule))
	}
	for _, l := range d.linesWithProblem(robotstxt.PartialAgent, robotstxt.RunTogether) {
		fix.note("Crawlers read only the beginning of %s. --accept %s fixes that.", quote(l.Text), syntaxRule)
	}
	disallowsRoot := func(l robotstxt.Directive) bool { return l.Name == "disallow" && l.Value == "/" }
	var unlisted []string
	for _, block := range d.blocks {
		for _, agent := range block.Agents {
			_, listed := bots.Table{Bots: crawlers}.Lookup(agent.Token)
			if listed || agent.Token == robotstxt.Wildcard || agent.Token == robotspolicy.TrainingToken {
				continue
			}
			if slices.ContainsFunc(block.Rules, disallowsRoot) {
				unlisted = append(unlisted, text.Clip(agent.Value, 40))
			}
		}
	}
	if p.allow != nil && unlisted != nil {
		fix.note("Still blocked, since the crawler table does not have them: %s.", text.ListUpTo(unlisted, 12))
	}
}

// noteOtherSources lists the signals that the preset replaced, and the other usage-policy lines that it left.
func (p Preset) noteOtherSources(fix *Fix, before, d *document) {
	for _, l := range before.Extensions(robotspolicy.SignalField) {
		needsChange := disagrees(l, p.signal) || contentsignal.Parse(l.Value).Problems != nil
		if needsChange && !strings.Contains(fix.After, l.Text) {
			fix.note("%s is replaced by the preset's signal.", quote(l.Text))
		}
	}
	var quoted []string
	for _, l := range d.Extensions(robotspolicy.SignalField) {
		if disagrees(l, p.signal) {
			quoted = append(quoted, l.Text)
		}
	}
	for _, l := range slices.Concat(d.Extensions(robotspolicy.UsageField), d.Extensions(robotspolicy.LicenseField)) {
		quoted = append(quoted, l.Text)
	}
	if d.Group(robotspolicy.TrainingToken).Token == robotspolicy.TrainingToken {
		quoted = append(quoted, "User-agent: "+robotspolicy.TrainingToken)
	}
	for _, l := range sorted.Distinct(quoted) {
		fix.note("%s is left as it is, and may contradict the preset.", quote(l))
	}
}

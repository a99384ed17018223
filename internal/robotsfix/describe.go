package robotsfix

import (
	"fmt"
	"slices"

	"github.com/crawlsight/crawlsight/internal/access"
	"github.com/crawlsight/crawlsight/internal/text"
	"github.com/crawlsight/crawlsight/pkg/bots"
	"github.com/crawlsight/crawlsight/pkg/robotstxt"
)

// describe lists what the preset has done, and what it could not do.
func (p Preset) describe(fix *Fix, before, after *document, crawlers []bots.Bot) {
	type shift struct{ lifted, binding ruleSet }
	shifts := map[[2]string]shift{} // most crawlers fare alike, and a large file is dear to compare
	var closedByCDN, openedByCDN []string
	for _, bot := range slices.DeleteFunc(slices.Clone(crawlers), func(b bots.Bot) bool { return !p.concerns(b) }) {
		was, is := before.Group(bot.Tokens()...), after.Group(bot.Tokens()...)
		toBlock := slices.Contains(p.block, bot.Class)
		if after.isManaged(bot.Token) {
			if slices.ContainsFunc(is.Rules(), func(r robotstxt.Verdict) bool { return after.inManagedGroup(r) && !r.Allowed }) {
				closedByCDN = append(closedByCDN, bot.Token)
			} else if toBlock {
				openedByCDN = append(openedByCDN, bot.Token)
			}
		}
		if toBlock {
			if !ruleSet(was.Rules()).closesEverything() && ruleSet(is.Rules()).closesEverything() {
				fix.Blocked = append(fix.Blocked, bot.Token)
			}
			continue
		}
		key := [2]string{fmt.Sprint(was.Rules()), is.Token}
		if _, known := shifts[key]; !known {
			shifts[key] = shift{turned(was, is), turned(is, was)}
		}
		fix.Lifted, fix.Binding = withCrawler(fix.Lifted, shifts[key].lifted, bot.Token), withCrawler(fix.Binding, shifts[key].binding, bot.Token)
	}
	fix.noteManaged(before, closedByCDN, openedByCDN)
	if p.allow != nil && before.general().closesEverything() {
		fix.note("The site is closed to everyone, search engines included, and a preset does not open it.")
	}
	p.noteOtherCarriers(fix, after)
	if p.caveat != "" {
		fix.note("%s", p.caveat)
	}
}

func withCrawler(list []Rule, rules ruleSet, token string) []Rule {
	for _, r := range rules {
		at := slices.IndexFunc(list, func(o Rule) bool { return o.Line == r.Line })
		if at < 0 {
			at, list = len(list), append(list, Rule{Line: r.Line, Text: r.Rule})
		}
		list[at].Crawlers = append(list[at].Crawlers, token)
	}
	slices.SortStableFunc(list, func(a, b Rule) int { return a.Line - b.Line })
	return list
}

func (f *Fix) noteManaged(d *document, closed, opened []string) {
	for _, span := range d.managed {
		f.note("Lines %d to %d are managed at the CDN, by Cloudflare, and are left as they are. Change them in its dashboard, and leave them out of the file on your server.", span.First, span.Last)
	}
	if closed != nil {
		f.note("The CDN's lines block %s, whatever your own file says.", text.List(closed))
	}
	if opened != nil {
		f.note("The CDN's lines allow %s, which may cancel your block.", text.List(opened))
	}
}

// noteOtherCarriers names the lines that the preset leaves, although they speak of the same thing.
func (p Preset) noteOtherCarriers(fix *Fix, d *document) {
	var quoted []string
	for _, l := range d.Extensions(access.SignalField) {
		if disagrees(l, p.signal) {
			quoted = append(quoted, l.Text)
		}
	}
	for _, l := range slices.Concat(d.Extensions(access.UsageField), d.Extensions(access.LicenseField)) {
		quoted = append(quoted, l.Text)
	}
	if d.Group(access.TrainingToken).Token == access.TrainingToken {
		quoted = append(quoted, "User-agent: "+access.TrainingToken)
	}
	for _, l := range slices.Compact(slices.Sorted(slices.Values(quoted))) {
		fix.note("%q is left as it is, and may say otherwise than the preset.", text.Clip(l, 200))
	}
}

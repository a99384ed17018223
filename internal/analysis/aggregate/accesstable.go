package aggregate

import (
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/pkg/bots"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// An accessTable counts, for each crawler, the pages that robots.txt allows and disallows.
type accessTable struct {
	rows    []report.Access
	byToken map[string]*report.Access
	// blocked counts the pages that each line blocks, and maxBlocked holds each crawler's highest count.
	blocked    map[blockingLine]int
	maxBlocked map[string]int
}

type blockingLine struct {
	crawler, rule string
	line          uint32
}

func newAccessTable(crawlers []*pb.Crawler) *accessTable {
	t := &accessTable{
		rows:       make([]report.Access, len(crawlers)),
		byToken:    map[string]*report.Access{},
		blocked:    map[blockingLine]int{},
		maxBlocked: map[string]int{},
	}
	for i, c := range crawlers {
		t.rows[i] = report.Access{Bot: c.Token, Class: bots.Class(c.Class), Legacy: c.Legacy}
		t.byToken[c.Token] = &t.rows[i]
	}
	return t
}

func (t *accessTable) add(verdicts []*pb.Access, pages int) {
	for _, v := range verdicts {
		for _, token := range v.Crawlers {
			switch row := t.byToken[token]; {
			case row == nil:
			case !v.Certain:
				row.Uncertain += pages
			case v.Allowed:
				row.Allowed += pages
			default:
				t.addBlocked(row, v, pages)
			}
		}
	}
}

func (t *accessTable) addBlocked(row *report.Access, verdict *pb.Access, pages int) {
	row.Blocked += pages
	key := blockingLine{row.Bot, verdict.Rule, verdict.Line}
	t.blocked[key] += pages
	if t.blocked[key] > t.maxBlocked[row.Bot] {
		t.maxBlocked[row.Bot] = t.blocked[key]
		row.Line = verdict.Line
		row.Rule = verdict.Rule
		row.Via = verdict.Via
	}
}

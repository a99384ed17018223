package demo

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/crawlsight/crawlsight/internal/model/traffic"
	"github.com/crawlsight/crawlsight/pkg/bots"
)

// The logs cover a week, and the bad release came a day before their end.
const (
	loggedHours   = 7 * 24
	releasedHours = 24
)

// visitors holds the mean number of hours between two requests of each crawler for one page.
var visitors = map[string]uint64{
	"Googlebot": 20, "Bingbot": 50, "OAI-SearchBot": 30, "PerplexityBot": 70, "Applebot": 160, "Claude-SearchBot": 220,
}

// Logs makes up the verified crawlers' requests of the week before now. An hour has the same ones in every call.
func Logs(now time.Time) ([]traffic.Hit, traffic.Load) {
	table, end := bots.Builtin(), now.UTC().Truncate(time.Hour)
	var hits []traffic.Hit
	for hoursAgo := loggedHours; hoursAgo > 0; hoursAgo-- {
		hour, released := end.Add(-time.Duration(hoursAgo)*time.Hour), hoursAgo <= releasedHours
		for _, p := range buildPages(released) {
			for token, hoursBetween := range visitors {
				id := xxh3.HashString(fmt.Sprint(hour.Unix(), p.Path, token))
				isDisallowed := released && (token == "PerplexityBot" || strings.HasPrefix(p.Path, "/special"))
				if id%hoursBetween != 0 || isDisallowed {
					continue
				}
				bot, _ := table.Lookup(token)
				hit := traffic.Hit{
					ID: id, Time: hour.Add(time.Duration(id>>32%3600) * time.Second), Basis: traffic.InRange,
					Bot: token, Class: bot.Class, Product: token, UserAgent: bot.UserAgent, Address: "192.0.2.1",
					Method: http.MethodGet, Target: p.Path, Status: http.StatusOK, Bytes: 2000,
				}
				if p.challenges == token {
					hit.Status = http.StatusForbidden
				}
				hits = append(hits, hit)
			}
		}
	}
	span := traffic.Span{From: end.Add(-loggedHours * time.Hour), Until: end}
	lines := uint64(len(hits))
	load := traffic.Load{File: "demo.log", Format: "combined", Logged: []traffic.Span{span}, Lines: lines, Hits: lines}
	return hits, load
}

package triage

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/base/sorted"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/segment"
	"github.com/crawlsight/crawlsight/internal/store"
)

// MaxReasonLength is in characters. It also limits a name.
const MaxReasonLength = 500

// An Acceptance asks to accept an issue, or the part of it that URL and Segment select.
type Acceptance struct {
	Issue
	Reason  string `json:"reason" doc:"Why it is intended. Reports quote it"`
	Until   string `json:"until,omitempty" doc:"The last day on which it holds, such as 2027-03-31, in UTC"`
	URL     string `json:"url,omitempty" doc:"Only the URLs that match this pattern, such as /sponsored/"`
	Segment string `json:"segment,omitempty" doc:"Only the pages of this segment"`
	By      string `json:"by,omitempty" doc:"Who accepts it. The name in an OIDC token is always added"`
}

func oneLine(s string) string {
	return strings.Join(strings.Fields(strings.ToValidUTF8(s, "\ufffd")), " ")
}

func (a Acceptance) parse(now time.Time) (report.Acceptance, error) {
	parsed := report.Acceptance{
		ID: strings.ToLower(rand.Text()[:8]), At: now.UTC().Truncate(time.Second),
		Reason: oneLine(a.Reason), By: oneLine(a.By), Until: oneLine(a.Until),
		URL: oneLine(a.URL), Segment: oneLine(a.Segment),
	}
	_, dateErr := time.Parse(time.DateOnly, parsed.Until)
	var problem string
	switch patternErr := weburl.Pattern(parsed.URL).Validate(); {
	case parsed.Reason == "":
		problem = "it needs a reason, which reports will quote"
	case max(utf8.RuneCountInString(parsed.Reason), utf8.RuneCountInString(parsed.By)) > MaxReasonLength:
		problem = fmt.Sprintf("a reason or a name may have up to %d characters", MaxReasonLength)
	case parsed.Until != "" && dateErr != nil:
		problem = fmt.Sprintf("%.40q is not a date; write it like 2027-03-31", parsed.Until)
	case parsed.HasExpired(now):
		problem = parsed.Until + " is in the past"
	case patternErr != nil:
		problem = patternErr.Error()
	default:
		return parsed, nil
	}
	return parsed, query.BadQuery(problem)
}

// Accept stores an acceptance, and applies it to the site's status. Runs apply it from the next one on.
func Accept(ctx context.Context, db *store.Store, request Acceptance) (*report.Acceptance, error) {
	a, err := request.parse(time.Now())
	if err != nil {
		return nil, err
	}
	reader := query.Reader{Store: db}
	issue, err := request.find(ctx, reader)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(issue.groups, func(g report.SiteGroup) bool { return g.Intended == "" }) {
		return nil, query.BadQuery("all of this issue is intended already: " + issue.groups[0].Intended)
	}
	a.Cause, a.Title = issue.cause(), issue.groups[0].Title
	for _, g := range issue.groups {
		if !slices.Contains(a.Rules, g.ID) {
			a.Rules = append(a.Rules, g.ID)
		}
	}
	if a.URL == "" && a.Segment == "" {
		err = setReach(ctx, reader, issue, &a)
	} else {
		err = checkPart(ctx, db, issue, a)
	}
	if err != nil {
		return nil, err
	}
	if err := db.SaveAcceptance(ctx, issue.site.Inventory, a); err != nil {
		return nil, err
	}
	// A new acceptance of the same pages takes the place of one that has ended.
	for _, old := range issue.status.Acceptances {
		if old.Cause == a.Cause && old.URL == a.URL && old.Segment == a.Segment {
			if err := db.WithdrawAcceptance(ctx, issue.site.Inventory, old, a.By); err != nil {
				return nil, err
			}
		}
	}
	a.State = report.Active
	return &a, db.Refresh(ctx, issue.site.Inventory)
}

// setReach records how far an issue of pages has spread, by the site's status and by its last run.
func setReach(ctx context.Context, reader query.Reader, issue foundIssue, a *report.Acceptance) error {
	run := report.Run{ID: issue.status.Run, Name: issue.site.PlainName, Inventory: issue.site.Inventory}
	_, details, err := reader.Store.StatusAfter(ctx, run)
	if errors.Is(err, store.ErrNoStatus) {
		return query.BadQuery("the site's status is from an earlier version; audit the site once first")
	} else if err != nil {
		return err
	}
	for _, reach := range details.Reaches {
		if reach.Cause == a.Cause {
			a.Pages = max(a.Pages, reach.Pages)
			a.Sections = append(a.Sections, reach.Sections...)
		}
	}
	if a.Pages == 0 {
		return nil
	}
	// The estimate's upper bound counts, so that unchecked pages do not look like growth once they are checked.
	estimates := map[string]int{}
	for _, g := range issue.groups {
		estimates[g.ID] += g.Estimate.High
		a.Pages = max(a.Pages, estimates[g.ID])
	}
	inRun, err := sectionsInRun(ctx, reader.Store, run.ID, a.Cause)
	a.Sections = sorted.Distinct(append(a.Sections, inRun...))
	return err
}

// sectionsInRun is needed because a run may put a page in another section than its URL was first given.
func sectionsInRun(ctx context.Context, db *store.Store, runID, cause string) (sections []string, err error) {
	classes, err := db.PageClasses(ctx, runID)
	if errors.Is(err, store.ErrNoPageClasses) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	hasCause := func(ref *pageclass.FindingRef) bool { return ref.Cause == cause }
	ids := classes.Where(func(c *pageclass.Class) bool {
		return c.Subject == rules.PageSubject && c.FindFinding(hasCause) != nil
	})
	counts, err := db.ClassCounts(ctx, store.Filter{RunID: runID, Classes: ids})
	for _, count := range counts {
		sections = append(sections, count.Section)
	}
	return sections, err
}

// checkPart refuses a part that has none of the issue's pages, which is most likely mistyped.
func checkPart(ctx context.Context, db *store.Store, issue foundIssue, a report.Acceptance) error {
	settings, err := db.RunSettings(ctx, issue.status.Run)
	if err != nil {
		return err
	} else if a.Segment != "" && !segment.Has(settings.Segments, a.Segment) {
		return query.BadQuery(fmt.Sprintf("%s has no segment %q", issue.site.Name, a.Segment))
	}
	if rule := builtin.Rules().Lookup(a.Rules[0]); a.URL == "" || rule == nil || rule.Readiness || rule.Traffic {
		return nil
	}
	matches := func(url string) bool {
		u, err := weburl.Parse(url)
		return err == nil && weburl.Pattern(a.URL).Matches(u)
	}
	if slices.ContainsFunc(issue.groups, func(g report.SiteGroup) bool { return slices.ContainsFunc(g.URLs, matches) }) {
		return nil
	}
	found, err := db.AnyURLWithCause(ctx, issue.site, a.Cause, matches)
	if err == nil && !found {
		return query.BadQuery(fmt.Sprintf("no URL that has this issue matches %q", a.URL))
	}
	return err
}

// Withdraw ends one of a site's acceptances, and applies that to the site's status.
func Withdraw(ctx context.Context, db *store.Store, name, id, by string) (*report.Acceptance, error) {
	site, err := query.Reader{Store: db}.Site(ctx, name)
	if err != nil {
		return nil, err
	}
	all, err := db.Acceptances(ctx, site.Inventory)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(all, func(a report.Acceptance) bool { return a.ID == id })
	if at < 0 {
		return nil, query.NotFound(fmt.Sprintf("%s has no acceptance %q", site.Name, id))
	}
	if err := db.WithdrawAcceptance(ctx, site.Inventory, all[at], oneLine(by)); err != nil {
		return nil, err
	}
	return &all[at], db.Refresh(ctx, site.Inventory)
}

// Package aggregate turns the candidates of a finished crawl into findings and scores. It decides which URLs are
// intended for indexing or excluded, and whether each issue affects a page, a template or the site.
//
// It reads the pages three times: to learn the site's templates, to count issues, and to decide. It keeps only
// counts and a few hashes of each page, so the result does not depend on the order of the crawl.
package aggregate

import (
	"context"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/templates"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/pkg/finding"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// A PageResult holds the final findings and scores of one page or file.
type PageResult struct {
	rules.Subject
	// Place, Status, ProseWords and History are unset for a file.
	Place              templates.Place
	Status, ProseWords uint32
	// History is for the site's next run.
	History *pb.PageHistory
	// Search and AI are nil if the subject is not scored.
	Search, AI *float64
	Results    []rules.Result
	Class      pageclass.Class
	// Check is nil for a file, and for a page that the inventory is to keep nothing of.
	Check *PageCheck
	// Unfetched is set if the result stands for known URLs that the run did not admit. Subject is the first of them.
	Unfetched *inventory.Cell
}

// Site evaluates a run, and passes each PageResult to keep. The caller adds to the report what the evidence
// does not hold: the Run, the URLs that were never admitted, and the citability of the articles.
func Site(
	ctx context.Context, registry *rules.Registry, evidence Evidence, keep func(PageResult) error,
) (*report.Report, error) {
	start, err := weburl.Parse(evidence.Settings.StartUrl)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(evidence.Settings.Expect, isAcceptance) {
		evidence.Settings = proto.CloneOf(evidence.Settings) // dropSpreadAcceptances changes them
	}
	site, err := newSiteContext(registry, evidence, start)
	if err != nil {
		return nil, err
	}
	pages, err := newPageClassifier(registry, evidence, start)
	if err != nil {
		return nil, err
	}
	pages.site = site
	if err := pages.readOverview(); err != nil {
		return nil, err
	}
	judge := NewURLJudge(registry, evidence.Settings, evidence.Robots())
	unfetched := unfetchedGroups(judge, evidence)
	counts, err := countIssues(ctx, pages, unfetched)
	if err != nil {
		return nil, err
	}
	counts.dropSpreadAcceptances()
	if err := site.finishCounting(); err != nil {
		return nil, err
	}
	e := &evaluation{
		siteContext:  site,
		ctx:          ctx,
		keep:         keep,
		pages:        pages,
		counts:       counts,
		summary:      newSummary(registry, evidence, start, counts),
		scores:       newScoring(registry, evidence.Settings, start),
		limit:        newCauseLimit(counts.affected, evidence.Files),
		articles:     usualArticles{},
		fetchedShare: fetchedShare(counts.pages, unfetched),
	}
	for _, s := range evidence.Settings.Segments {
		summary, scores := newSummary(registry, evidence, start, counts), newScoring(registry, evidence.Settings, start)
		e.segments = append(e.segments, segmentSummary{s.Name, summary, scores})
	}
	e.progress.turns = inventory.NewTurns(evidence.History.GetRotation().GetCursors())
	e.checks = newCheckMaker(pages, counts, e.limit)
	if e.readiness, err = newReadinessEvaluator(site); err != nil {
		return nil, err
	}
	if err := e.addFiles(); err != nil {
		return nil, err
	}
	if err := pages.each(e.addPage); err != nil {
		return nil, err
	}
	for _, g := range unfetched {
		if err := e.addUnfetched(judge, g); err != nil {
			return nil, err
		}
	}
	return e.report()
}

// validateSubject parses a subject's URL, and checks that this version knows the rules of its candidates.
func validateSubject(registry *rules.Registry, url string, candidates []*pb.Candidate) (weburl.URL, error) {
	u, err := parseURL(url)
	if err != nil {
		return u, err
	}
	for _, c := range candidates {
		if registry.Lookup(c.Rule) == nil {
			return u, fmt.Errorf("%w: %s has a finding of the rule %s, which this version does not know",
				ErrEvidence, url, c.Rule)
		}
	}
	return u, nil
}

func parseURL(url string) (weburl.URL, error) {
	u, err := weburl.Parse(url)
	if err != nil {
		return u, fmt.Errorf("%w: %w", ErrEvidence, err)
	}
	return u, nil
}

// Decide grades a candidate whose scope is known.
func Decide(registry *rules.Registry, c *pb.Candidate, scope finding.Scope, wanted bool) rules.Result {
	rule := registry.Lookup(c.Rule)
	result := rules.Result{
		Rule:       c.Rule,
		Grade:      rule.GradeOf(c, scope, wanted),
		Scope:      scope,
		Confidence: rule.Confidence,
		Cause:      c.Fingerprint,
		Observed:   c.Observed,
		Snippet:    c.Snippet,
		Line:       c.Line,
	}
	if c.Undocumented {
		result.Confidence = finding.Directional
	}
	return result
}

// find returns the first candidate of a rule, or nil.
func find(candidates []*pb.Candidate, rule *rules.Rule) *pb.Candidate {
	if i := slices.IndexFunc(candidates, func(c *pb.Candidate) bool { return c.Rule == rule.ID }); i >= 0 {
		return candidates[i]
	}
	return nil
}

// has reports whether any of the rules has a candidate.
func has(candidates []*pb.Candidate, anyOf ...*rules.Rule) bool {
	return slices.ContainsFunc(anyOf, func(rule *rules.Rule) bool { return find(candidates, rule) != nil })
}

// isAnyOf reports whether an id belongs to any of the rules.
func isAnyOf(id string, anyOf ...*rules.Rule) bool {
	return slices.ContainsFunc(anyOf, func(rule *rules.Rule) bool { return rule.ID == id })
}

// isSuppressed reports whether another of the page's candidates is reported in place of c.
func isSuppressed(registry *rules.Registry, c *pb.Candidate, candidates []*pb.Candidate) bool {
	return has(candidates, registry.Lookup(c.Rule).Unless...)
}

// Package judge decides, once a crawl is over, what its candidates amount to: which URLs
// are wanted or excluded, how far each cause reaches, and what the site scores.
//
// It reads the pages twice, first to count and then to decide, and keeps only the counts.
// So the result does not depend on the order of the crawl, nor memory on the size of the site.
package judge

import (
	"errors"
	"fmt"
	"slices"

	"github.com/crawlsight/crawlsight/internal/profile"
	"github.com/crawlsight/crawlsight/internal/report"
	"github.com/crawlsight/crawlsight/internal/rules"
	"github.com/crawlsight/crawlsight/internal/weburl"
	"github.com/crawlsight/crawlsight/pkg/finding"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// ErrEvidence marks evidence that cannot be judged, however often it is read.
var ErrEvidence = errors.New("the results are incomplete or damaged")

// Evidence is everything that the stages found in one run.
type Evidence struct {
	Settings *pb.Settings
	// Pages calls visit for each admitted URL, in the same order every time.
	Pages func(visit func(*Page) error) error
	// Files holds the results for robots.txt and sitemap files.
	Files     []*pb.StageResult
	Redirects map[string]Redirect
	// SitemapURLs counts the distinct pages of the site that its sitemaps list.
	SitemapURLs uint64
}

// A Page is one admitted URL with the results of every page stage.
type Page struct {
	URL, Template string
	// Listed means that it is the start URL, or in the operator's list or a sitemap.
	Listed          bool
	Outcome         pb.Outcome
	Status          uint32
	HTML            bool
	HasSignalHeader bool
	Candidates      []*pb.Candidate
	Access          []*pb.Access
	// MayNeedScripts means that the HTML has scripts and next to no text.
	MayNeedScripts bool
	// RevealedBy is the rendered page in which it was first found, if only scripts link to it there.
	RevealedBy string
	// These are unset unless the page was picked. Of the rendered page's facts, the title, H1 and words are needed.
	Render   pb.RenderOutcome
	Rendered *pb.PageFacts
	Probes   []*pb.Probe
}

// A Redirect is where an admitted URL leads.
type Redirect struct {
	To string
	// Landed means that To gave an answer of its own.
	Listed, Landed bool
}

// A Verdict is the last word on one page or file.
type Verdict struct {
	rules.Subject
	// These three are unset for a file.
	Template, Section string
	Status            uint32
	// Search and AI are nil for what is not scored.
	Search, AI *float64
	Results    []rules.Result
	Profile    profile.Profile
}

// Site judges a run. It passes each Verdict to keep, and returns a report that lacks
// only what the evidence does not hold: the run, and the URLs that were never admitted.
func Site(evidence Evidence, keep func(Verdict) error) (*report.Report, error) {
	start, err := weburl.Parse(evidence.Settings.StartUrl)
	if err != nil {
		return nil, err
	}
	standings := newStandings(evidence, start)
	counts, err := takeCensus(standings)
	if err != nil {
		return nil, err
	}

	summary := newSummary(evidence, start, counts)
	scores := newScoring(evidence.Settings.Environment, start)
	for _, file := range evidence.Files {
		u, err := readable(file.Url, file.Candidates)
		if err != nil {
			return nil, err
		}
		verdict, origin := judgeFile(file, u.Origin(), counts, start)
		markIntended(evidence.Settings.Expect, file.Url, verdict.Results)
		verdict.Profile = fileProfile(verdict)
		scores.addFile(origin, verdict.Results)
		if err := summary.add(verdict, nil); err != nil {
			return nil, err
		}
		if err := keep(verdict); err != nil {
			return nil, err
		}
	}
	err = standings.each(func(s *standing) error {
		ruling := counts.rule(s)
		verdict := Verdict{
			Subject: rules.Subject{Kind: rules.PageSubject, Address: s.URL}, Template: s.Template, Section: s.url.Section(start.Host), Status: s.Status,
			Results: ruling.own, Profile: pageProfile(s, start, ruling.own),
		}
		verdict.Search, verdict.AI = scores.addPage(s, ruling)
		if err := summary.add(verdict, s); err != nil {
			return err
		}
		return keep(verdict)
	})
	if err != nil {
		return nil, err
	}
	return summary.report(scores.scores()), nil
}

// readable parses a subject's URL, and checks that this version knows its candidates' rules.
func readable(url string, candidates []*pb.Candidate) (weburl.URL, error) {
	u, err := weburl.Parse(url)
	if err != nil {
		return u, fmt.Errorf("%w: %w", ErrEvidence, err)
	}
	for _, c := range candidates {
		if rules.Lookup(c.Rule) == nil {
			return u, fmt.Errorf("%w: %s has a finding of the rule %s, which this version does not know", ErrEvidence, url, c.Rule)
		}
	}
	return u, nil
}

// File gives the results for a file on its own, without a crawl.
func File(file *pb.StageResult) []rules.Result {
	var results []rules.Result
	for _, c := range file.Candidates {
		results = append(results, Decide(c, finding.Site, true))
	}
	return results
}

// judgeFile also returns the origin whose pages the file bears on, or "" for all.
func judgeFile(file *pb.StageResult, origin string, counts *census, start weburl.URL) (Verdict, string) {
	verdict := Verdict{Subject: rules.Subject{Kind: rules.SitemapSubject, Address: file.Url}}
	if file.Stage == pb.Stage_STAGE_SITEMAP_FILE {
		verdict.Results = File(file)
		return verdict, ""
	}
	verdict.Kind = rules.RobotsSubject
	// The robots.txt of an origin that only redirects, such as the http:// twin, bears on no page.
	if counts.origins[origin] || origin == start.Origin() {
		verdict.Results = slices.DeleteFunc(File(file), func(r rules.Result) bool {
			return r.Rule == rules.SignalAbsent.ID && counts.sawSignalHeader
		})
	}
	return verdict, origin
}

// Decide grades a candidate whose scope is known.
func Decide(c *pb.Candidate, scope finding.Scope, wanted bool) rules.Result {
	rule := rules.Lookup(c.Rule)
	result := rules.Result{
		Rule: c.Rule, Grade: rule.GradeOf(c, scope, wanted), Scope: scope, Confidence: rule.Confidence,
		Cause: c.Fingerprint, Observed: c.Observed, Snippet: c.Snippet, Line: c.Line,
	}
	if c.Undocumented {
		result.Confidence = finding.Directional
	}
	return result
}

package aggregate

import (
	"cmp"
	"context"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/score"
)

// An evaluation is the last pass over a run, which decides each result.
type evaluation struct {
	*siteContext
	ctx  context.Context
	keep func(PageResult) error

	pages     *pageClassifier
	counts    *issueCounts
	summary   *summary
	scores    *scoring
	segments  []segmentSummary
	limit     causeLimit
	checks    *checkMaker
	readiness *readinessEvaluator
	articles  usualArticles
	progress  rotationProgress
	// fetchedShare is the chance that a known URL had to be in the run.
	fetchedShare float64
}

// record takes a result whose causes are limited. The page is nil for a file.
func (e *evaluation) record(result PageResult, page *classifiedPage) error {
	if err := cmp.Or(e.ctx.Err(), e.summary.add(result, page)); err != nil {
		return err
	}
	for _, s := range e.segmentsWith(page) {
		if err := s.summary.add(result, page); err != nil {
			return err
		}
	}
	return e.keep(result)
}

func (e *evaluation) recordFile(result PageResult) error {
	e.limit.apply(&result)
	return e.record(result, nil)
}

func (e *evaluation) addFiles() error {
	for _, file := range e.evidence.Files {
		result, origin := e.evaluateFile(file, e.counts)
		if result.Kind == rules.OtherSubject && len(result.Results) == 0 && result.Class.Seen == nil {
			continue
		}
		e.scores.addFile(origin, result.Results)
		for _, s := range e.segments {
			s.scores.addFile(origin, result.Results)
		}
		if err := e.recordFile(result); err != nil {
			return err
		}
	}
	return nil
}

func (e *evaluation) addPage(page *classifiedPage) (err error) {
	findings := e.counts.findingsOf(page)
	findings.own = e.readiness.addPage(page, findings.own)
	e.addPreviews(findings.own, rules.FixInput{URL: page.url, Signals: page.Signals(), Assets: page.Assets})
	result := PageResult{
		Subject:    rules.Subject{Kind: rules.PageSubject, Address: page.URL},
		Place:      page.Place,
		ProseWords: page.Facts.GetBody().GetProseWords(),
		Status:     page.Status,
		Results:    findings.own,
		Class:      e.pageClass(page, findings.own),
	}
	count := score.One
	if e.pages.isRecheck(page) {
		count.Share = e.fetchedShare
	}
	scores := e.score(page, findings, count)
	result.Search, result.AI, result.Class.Scored = valueOf(scores.search), valueOf(scores.ai), scores.counted
	result.History = nextHistory(page, findings.own, scores.search, scores.ai)
	result.History.OwnProblems = uint32(ownProblems(e.registry, page, findings.own))
	e.articles.add(page, result.History)
	e.limit.apply(&result)
	if result.Check, err = e.checks.checkOf(page, findings, result); err != nil {
		return err
	}
	e.progress.add(page, result.Check)
	return e.record(result, page)
}

// score adds a page to the scores of the run and of its segments, and returns the page's own.
func (e *evaluation) score(page *classifiedPage, findings pageFindings, count score.Count) pageScores {
	for _, s := range e.segmentsWith(page) {
		s.scores.addPage(page, findings, count)
	}
	return e.scores.addPage(page, findings, count)
}

// addUnfetched adds what needs no request, for known URLs that the run did not admit.
//
// The run's pages are a sample of the URLs that Crawlsight may fetch, and stand for those in the scores.
// The disallowed URLs are in no sample, so they get the share of the scores that they would have had in one.
func (e *evaluation) addUnfetched(judge *URLJudge, g *urlGroup) error {
	findings := e.counts.findingsOf(g.page)
	count := score.Count{Pages: g.Count}
	if g.disallowed {
		count.Share = float64(g.Count) * e.fetchedShare
	}
	e.score(g.page, findings, count)
	results := reported(findings.own)
	e.addPreviews(results, rules.FixInput{URL: g.page.url})
	result := PageResult{
		Subject:   rules.Subject{Kind: rules.PageSubject, Address: g.page.URL},
		Place:     g.Place,
		Results:   results,
		Class:     judge.classOf(g.page, results),
		Unfetched: g.Cell,
	}
	e.limit.apply(&result)
	return e.record(result, g.page)
}

func (e *evaluation) report() (*report.Report, error) {
	readiness, err := e.readiness.finish(e.recordFile)
	if err != nil {
		return nil, err
	}
	r := e.summary.report(e.scores.scores())
	markIntendedCodes(readiness.Codes, r.Groups)
	r.Readiness = readiness
	r.Links = e.evidence.Graph.Summary()
	for _, s := range e.segments {
		r.Segments = append(r.Segments, s.report(e.registry))
	}
	r.Usage = e.facts.Usage
	r.History = e.nextHistory(e.articles, e.progress)
	r.Platforms = append([]string{}, e.facts.Platforms...)
	return r, nil
}

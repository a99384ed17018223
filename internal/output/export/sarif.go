package export

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/analysis/score"
	"github.com/crawlsight/crawlsight/internal/base/safejson"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/output/wording"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

const sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

type object = map[string]any

// writeSARIF writes SARIF 2.1.0 that GitHub's code scanning accepts. Baseline is nil if there is no earlier run.
func writeSARIF(out io.Writer, r *report.Report, all findingStream, baseline sarifBaseline) error {
	issues, err := selectResults(all, maxSARIFResults)
	if err != nil {
		return err
	}
	states, err := baseline.statesOf(issues, r.Run.Site)
	if err != nil {
		return err
	}
	var descriptors []object
	ruleIndexes := map[string]int{}
	for i, rule := range builtin.Rules().All() {
		ruleIndexes[rule.ID] = i
		descriptors = append(descriptors, object{
			"id":                   rule.ID,
			"shortDescription":     message(rule.Title),
			"fullDescription":      message(rule.Explanation),
			"help":                 message(rule.Fix),
			"helpUri":              rule.Source,
			"defaultConfiguration": object{"level": sarifLevel(rule.ID, rule.Status)},
		})
	}
	run := safejson.Compact(object{
		"tool":              object{"driver": object{"name": "Crawlsight", "version": r.Run.Version, "rules": descriptors}},
		"automationDetails": object{"id": "crawlsight/" + r.Run.Name + "/" + r.Run.ID},
		"invocations": []object{{
			"executionSuccessful": true,
			"startTimeUtc":        r.Run.StartedAt.Format(time.RFC3339),
			"endTimeUtc":          r.Run.FinishedAt.Format(time.RFC3339),
		}},
		"properties": object{
			"site":          r.Run.Site,
			"truncated":     r.Run.Truncated,
			"searchScore":   r.Scores.Search.Value,
			"aiScore":       r.Scores.AI.Value,
			"partial":       r.Scores.Unread() > score.MaxUnread,
			"unreadPercent": r.Scores.Unread(),
		},
	})
	const opening = `{"$schema":%q,"version":"2.1.0","runs":[%s,"results":[`
	if _, err := fmt.Fprintf(out, opening, sarifSchema, bytes.TrimSuffix(run, []byte("}"))); err != nil {
		return err
	}
	separator := "\n"
	sampled := sampledIssues(r)
	for _, issue := range issues {
		for _, f := range issue.kept {
			result := sarifResult(f, r.Run.Site, issue, sampled[keyOf(f)])
			result["ruleIndex"] = ruleIndexes[f.ID]
			if states != nil {
				result["baselineState"] = states[fingerprintOf(f, r.Run.Site)]
			}
			if _, err := fmt.Fprintf(out, "%s%s", separator, safejson.Compact(result)); err != nil {
				return err
			}
			separator = ",\n"
		}
	}
	_, err = io.WriteString(out, "\n]}]}\n")
	return err
}

var sarifKinds = map[finding.Status]string{
	finding.Fail:         "fail",
	finding.Warn:         "fail",
	finding.ManualReview: "review",
	finding.NeedsAPI:     "open",
}

func sarifLevel(id string, status finding.Status) string {
	switch {
	case !status.IsProblem():
		return "none"
	case builtin.Rules().IsReadiness(id):
		return "note"
	case status == finding.Fail:
		return "error"
	}
	return "warning"
}

type issueKey struct {
	rule, cause, intended string
	status                finding.Status
}

func keyOf(f finding.Finding) issueKey { return issueKey{f.ID, f.Cause, f.Intended, f.Status} }

// sampledIssues returns the issues that only some pages were checked for. Their results say so.
// Otherwise a reader who counts the results would take the number for a total.
func sampledIssues(r *report.Report) map[issueKey]report.Group {
	sampled := map[issueKey]report.Group{}
	for _, c := range r.Causes() {
		if c.Sample != nil {
			sampled[keyOf(c.Example)] = c.Group
		}
	}
	return sampled
}

func sarifResult(f finding.Finding, site string, issue *sarifIssue, sampled report.Group) object {
	summary := f.Title + ". " + f.Evidence.Observed
	properties := object{
		"url":       f.Location.URL,
		"severity":  f.Severity,
		"scope":     f.Scope,
		"cause":     f.Cause,
		"snippet":   f.Evidence.Snippet,
		"reproduce": f.Verification.Reproduce,
	}
	if sampled.Sample != nil {
		summary += " Seen in a sample: " + wording.PageCount(sampled) + "."
		properties["sample"] = sampled.Sample
	}
	if len(issue.kept) < issue.count {
		summary += fmt.Sprintf(" Only %s of this issue's %s are listed.",
			text.Number(len(issue.kept)), text.Count(issue.count, "result"))
		properties["resultsOfIssue"] = issue.count
	}
	hash := fmt.Sprintf("%016x", fingerprintOf(f, site))
	result := object{
		"ruleId":              f.ID,
		"kind":                sarifKinds[f.Status],
		"level":               sarifLevel(f.ID, f.Status),
		"message":             message(summary),
		"locations":           sarifLocations(f.Location.URL, f.Location.Line),
		"partialFingerprints": object{"crawlsight/v1": hash, "primaryLocationLineHash": hash + ":1"},
		"properties":          properties,
	}
	if f.Location.Resource != "" {
		result["locations"] = sarifLocations(f.Location.URL, 0)
		result["relatedLocations"] = sarifLocations(f.Location.Resource, f.Location.Line)
	}
	if f.Intended != "" {
		result["suppressions"] = []object{{"kind": "external", "justification": f.Intended}}
	}
	return result
}

// sarifEscapes keeps text from being read as a link or a placeholder.
var sarifEscapes = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")

func message(text string) object { return object{"text": sarifEscapes.Replace(text)} }

// sarifLocations gives a URL as a relative path that starts with the host, since GitHub refuses any other scheme
// than its checkout's. It also wants a line.
func sarifLocations(url string, line int) []object {
	_, path, _ := strings.Cut(url, "://")
	path = looseInPath.ReplaceAllStringFunc(path, func(part string) string {
		if len(part) == 3 && part[0] == '%' {
			return part
		}
		return "%" + strings.ReplaceAll(fmt.Sprintf("% X", part), " ", "%")
	})
	place := object{"artifactLocation": object{"uri": path}, "region": object{"startLine": max(1, line)}}
	return []object{{"physicalLocation": place}}
}

// looseInPath matches an escape, or a character that RFC 3986 does not allow in every segment of a relative path.
var looseInPath = regexp.MustCompile(`%[0-9A-Fa-f]{2}|[^-A-Za-z0-9._~!$&'()*+,;=@/]`)

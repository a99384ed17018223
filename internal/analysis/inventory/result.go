package inventory

import (
	"encoding/binary"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/templates"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/pkg/finding"
)

// A ResultID is a hash of a Result.
type ResultID uint64

// A Result is what a check found, without anything that is specific to one page. It is stored as JSON,
// so fields may only be added.
//
// It leaves out what robots.txt says, and has a verdict for either state of the sitemaps. So it stays true
// when those change.
type Result struct {
	IfListed   Verdict `json:"if_listed"`
	IfUnlisted Verdict `json:"if_unlisted"`
	// Class is the page as the check saw it, for diffs. Rules is equal for checks that applied the same rules.
	Class pageclass.Class `json:"class"`
	Rules uint64          `json:"rules"`
	// Measured holds the parts that were measured on the page itself, and not inferred from others.
	Measured Parts  `json:"measured,omitempty"`
	Facts    []Fact `json:"facts,omitempty"`
	// Kind and Template may differ from those that were guessed from the URL. They are empty in old results.
	Kind     templates.Kind `json:"kind,omitempty"`
	Template string         `json:"template,omitempty"`
	// Section is set only if the page's markup names its section, and its URL does not.
	Section string `json:"section,omitempty"`
	// HeldSearch and HeldAI are the page's scores before it was broken or hidden, if that has just happened.
	HeldSearch *HeldScore `json:"held_search,omitempty"`
	HeldAI     *HeldScore `json:"held_ai,omitempty"`
}

// ID hashes the result. It runs for every page, and JSON would be too slow.
func (r *Result) ID(buffer []byte) (ResultID, []byte) {
	key := r.IfUnlisted.appendKey(r.IfListed.appendKey(r.Class.AppendKey(buffer[:0])))
	key = append(binary.LittleEndian.AppendUint64(key, r.Rules), byte(r.Measured))
	for _, f := range r.Facts {
		key = append(append(key, f.Kind...), byte(f.Part))
		for _, token := range f.Crawlers {
			key = append(append(key, token...), 0)
		}
	}
	key = append(append(append(key, r.Kind...), r.Template...), r.Section...)
	if r.HeldSearch != nil || r.HeldAI != nil {
		key = fmt.Append(key, r.HeldSearch, r.HeldAI)
	}
	return ResultID(xxh3.Hash(key)), key
}

func (v *Verdict) appendKey(key []byte) []byte {
	add := func(fields ...string) {
		for _, field := range fields {
			key = append(append(key, field...), 0)
		}
	}
	flag := strconv.FormatBool
	add("\n", string(v.Response), flag(v.Wanted), flag(v.Excluded), flag(v.Unread), v.DeadEnd, flag(v.IsOutage))
	for _, f := range v.Findings {
		add(f.Rule, f.Cause, string(f.Status), string(f.Axis), string(f.Confidence), f.Intended, flag(f.Inferred), f.Agent)
		key = append(key, byte(f.Severity), byte(f.Part))
	}
	return key
}

// Place corrects the place that was guessed for a URL with what its check has shown.
func (r *Result) Place(u weburl.URL, guess templates.Place) templates.Place {
	place := guess
	if r.Template != "" {
		place.Kind, place.Template = r.Kind, r.Template
	}
	// A short slug passes for a front, and so for a section of its own.
	folder := strings.TrimSuffix(u.Path, "/")
	if place.Kind.IsStory() && !guess.Kind.IsStory() && strings.HasSuffix(guess.Section, folder+"/") && folder != "" {
		place.Section = strings.TrimSuffix(guess.Section, path.Base(folder)+"/")
	}
	if r.Section != "" && place.Section == "/" {
		place.Section = r.Section
	}
	return place
}

// A HeldScore is an earlier score, with the rules that capped it.
type HeldScore struct {
	Value float64  `json:"value"`
	Caps  []string `json:"caps,omitempty"`
}

// Verdict returns the verdict for a URL that a sitemap lists, or that none does.
func (r *Result) Verdict(listed bool) Verdict {
	if listed {
		return r.IfListed
	}
	return r.IfUnlisted
}

// A Verdict is all that a page's scores depend on, apart from robots.txt and the site's other files.
type Verdict struct {
	Response Response  `json:"response"`
	Findings []Finding `json:"findings,omitempty"`
	Wanted   bool      `json:"wanted,omitempty"`
	Excluded bool      `json:"excluded,omitempty"`
	// Unread means that a page may exist and was not served, and that the owner has not said that this is intended.
	Unread bool `json:"unread,omitempty"`
	// DeadEnd is the rule by which a URL that should serve a page does not. IsOutage means that its neighbours do not.
	DeadEnd  string `json:"dead_end,omitempty"`
	IsOutage bool   `json:"is_outage,omitempty"`
}

// A Response is what a URL turned out to be.
type Response string

// The kinds of response.
const (
	HTMLPage   Response = "html"
	UnreadPage Response = "unread" // disallowed for Crawlsight, blocked, or without a response
	OtherFile  Response = "file"   // served, and not HTML
	NoPage     Response = "none"   // a redirect, an error, or a placeholder such as a soft 404
)

// A Finding is a finding without its evidence.
type Finding struct {
	Rule  string `json:"rule"`
	Cause string `json:"cause,omitempty"`
	rules.Grade
	Axis       finding.Axis       `json:"axis"`
	Confidence finding.Confidence `json:"confidence"`
	Intended   string             `json:"intended,omitempty"`
	// Agent is the simulated user agent, if the finding is about one.
	Agent string `json:"agent,omitempty"`
	// Part is the part of the result that it belongs to. It is 0 for a finding that needs no request.
	Part Parts `json:"part,omitempty"`
	// Inferred means that it was found on similar pages. It counts in the scores, and is not reported.
	Inferred bool `json:"inferred,omitempty"`
}

// IsReported is false for a pass, and for a finding that is only inferred.
func (f Finding) IsReported() bool { return !f.Inferred && f.Status != finding.Pass }

// IsFailing reports whether the page has a failure that the owner has not accepted.
func (v Verdict) IsFailing() bool {
	return slices.ContainsFunc(v.Findings, func(f Finding) bool {
		return f.Status == finding.Fail && f.Intended == "" && !f.Inferred
	})
}

// Results holds Results by their ids.
type Results map[ResultID]*Result

// Verdict puts together the latest result of each part. It returns false for URLs that have no result.
func (rs Results) Verdict(key CellKey) (Verdict, bool) {
	fetched := rs[key.Fetch]
	if fetched == nil {
		return Verdict{}, false
	}
	v := fetched.Verdict(key.Listed)
	ofPart := func(result *Result, part Parts) []Finding {
		if result == nil || part != Fetch && v.Response != HTMLPage {
			return nil
		}
		findings := slices.Clone(result.Verdict(key.Listed).Findings)
		return slices.DeleteFunc(findings, func(f Finding) bool { return f.Part != part })
	}
	// An excluded page has only the finding that says so, whichever part that came from.
	if !v.Excluded {
		v.Findings = slices.Concat(
			ofPart(fetched, Fetch), ofPart(rs[rs.renderOf(key)], Render), ofPart(rs[key.Probe], Probe),
		)
	}
	return v, true
}

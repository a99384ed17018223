package rules

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/intent"
	"github.com/crawlsight/crawlsight/internal/model/runconfig"
	"github.com/crawlsight/crawlsight/internal/version"
	"github.com/crawlsight/crawlsight/pkg/finding"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// Result is a finding without its rule's text. It is what is stored for each page.
type Result struct {
	Rule string
	Grade
	Scope             finding.Scope
	Confidence        finding.Confidence
	Cause             string
	Observed, Snippet string
	Line              uint32
	FixPreview        string
	// Intended is the owner's reason, if an expect entry covers the result.
	Intended string
}

// OtherCauses replaces the fingerprint of a rule's remaining issues, when there are too many to report separately.
const OtherCauses = "0000000000000000"

// A Subject is what a Result is about.
type Subject struct {
	Kind SubjectKind
	// Address is a URL or, for LocalRobots, a path.
	Address string
}

// SubjectKind tells pages from files.
type SubjectKind string

// The kinds of Subject.
const (
	PageSubject    SubjectKind = "page"
	RobotsSubject  SubjectKind = "robots.txt"
	SitemapSubject SubjectKind = "sitemap"
	// OtherSubject is any other file of the site, such as a licence.
	OtherSubject SubjectKind = "other"
	// SiteSubject is the site as a whole. Its address is the file that the finding is about, which need not exist.
	SiteSubject SubjectKind = "site"
	LocalRobots SubjectKind = "file"
)

// Flags returns the command-line flags that are needed to reproduce a run's findings. It leaves out secrets.
func Flags(settings *pb.Settings) (flags string) {
	defaults := runconfig.Defaults()
	if settings.IgnoreRobots {
		flags += " --ignore-robots"
	}
	if settings.UserAgent != version.UserAgent() {
		flags += " --user-agent " + text.ShellWord(settings.UserAgent)
	}
	if signing := settings.Signing; signing != nil {
		flags += ` --sign-key "$CRAWLSIGHT_SIGN_KEY" --sign-agent ` + text.ShellWord(signing.Agent)
		if !signing.Legacy {
			flags += " --sign-form dictionary"
		}
	}
	if !runconfig.IsOn(settings.Render) {
		flags += " --render off"
	} else if limit := settings.Limits.RenderTime.AsDuration(); limit != defaults.Limits.RenderTime.AsDuration() {
		flags += " --max-render-time " + limit.String()
	}
	if !runconfig.IsOn(settings.UaDiff) {
		flags += " --ua-diff off"
	} else if !slices.Equal(settings.ProbeAgents, defaults.ProbeAgents) {
		flags += " --ua " + text.ShellWord(strings.Join(settings.ProbeAgents, ","))
	}
	if !settings.Discovery {
		flags += noDiscovery
	}
	if settings.SiteType != "" {
		flags += " --site-type " + settings.SiteType
	}
	for _, d := range settings.Policy {
		flags += " --policy " + text.ShellWord(intent.Format(d))
	}
	if settings.AsOf != nil {
		flags += " --as-of " + settings.AsOf.AsTime().Format(time.DateOnly)
	}
	if settings.Source != nil {
		flags += " --source " + text.ShellWord(settings.Source.Folder)
	}
	return flags
}

// noDiscovery is the default for `crawlsight check`, so Finding leaves it out of that command.
const noDiscovery = " --discovery off"

// advice returns the recommendation for a result with this status. It is usually the rule's Fix.
func (r *Rule) advice(status finding.Status) string {
	switch {
	case status == finding.NeedsAPI && r.FixIfUnmeasured != "":
		return r.FixIfUnmeasured
	case r.Traffic:
		return r.Fix
	case r.Readiness && (status == finding.Pass || status == finding.NotApplicable):
		return NothingToDo
	case r.Readiness && status == finding.NeedsAPI && r.Status != finding.NeedsAPI:
		return FixAndRetry
	case !r.Readiness && r.Status == finding.Pass && status != finding.Pass:
		return FixAndRetry // the pass could not be confirmed
	}
	return r.Fix
}

// Finding adds the rule's text to a result. site is the run's start URL, and flags is what Flags returned for the run.
func (reg *Registry) Finding(r Result, about Subject, site, flags string) (finding.Finding, error) {
	rule := reg.Lookup(r.Rule)
	if rule == nil {
		return finding.Finding{}, fmt.Errorf("the rule %s is unknown to this version of Crawlsight", r.Rule)
	}
	f := finding.Finding{
		ID:             rule.ID,
		Module:         rule.Module(),
		Title:          rule.Title,
		Status:         r.Status,
		Severity:       r.Severity,
		Scope:          r.Scope,
		Cause:          r.Cause,
		Location:       about.location(int(r.Line)),
		Evidence:       finding.Evidence{Observed: r.Observed, Snippet: r.Snippet},
		Expected:       rule.Expected,
		Recommendation: rule.advice(r.Status),
		Fixable:        rule.Fixable,
		FixPreview:     r.FixPreview,
		Verification: finding.Verification{
			Method:    rule.Method,
			Assertion: fmt.Sprintf("The output has %s with status %s.", rule.ID, r.Status),
			Reproduce: rule.reproduceCommand(about, site, flags),
		},
		Impact: finding.Impact{
			Axis:       rule.Axis(),
			Confidence: r.Confidence,
			Magnitude:  magnitude(r.Severity),
			Rationale:  rule.Explanation,
		},
		DocRef:   []string{rule.Source},
		Intended: r.Intended,
	}
	if r.FixPreview == "" {
		f.Fixable = finding.Advisory
	}
	if rule.Verify != nil {
		f.Verification.Assertion, f.Verification.Reproduce = rule.Verify(about)
	}
	return f, nil
}

// location places a finding. For a page, a line is always a line of its robots.txt.
func (s Subject) location(line int) finding.Location {
	if s.Kind == LocalRobots {
		return finding.Location{File: s.Address, Line: line}
	}
	location := finding.Location{URL: s.Address, Line: line}
	if s.Kind == PageSubject && line > 0 {
		if u, err := weburl.Parse(s.Address); err == nil {
			location.Resource = u.WithPath("/robots.txt").String()
		}
	}
	return location
}

// reproduceCommand returns the cheapest command that shows the rule's finding again.
func (r *Rule) reproduceCommand(about Subject, site, flags string) string {
	audit := "crawlsight audit " + text.ShellWord(site)
	if r.NeedsFullAudit || r.OnSite != nil {
		return audit + flags
	}
	switch about.Kind {
	case RobotsSubject, LocalRobots:
		return "crawlsight robots " + text.ShellWord(about.Address)
	case SitemapSubject:
		if r.OnSitemap != nil {
			return audit + " --max-pages 1" + flags
		}
		return audit + flags
	case OtherSubject, SiteSubject:
		return audit + flags
	default:
		return "crawlsight check " + text.ShellWord(about.Address) + strings.Replace(flags, noDiscovery, "", 1)
	}
}

func magnitude(severity int) string {
	switch {
	case severity >= 4:
		return "high"
	case severity == 3:
		return "medium"
	}
	return "low"
}

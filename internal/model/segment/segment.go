// Package segment sorts pages into the groups that a site's owner has named.
package segment

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/pkg/robotstxt"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// Max is how many segments a site may have. Each has a report of its own.
const Max = 30

// FieldNames lists the fields that every page has. Each extraction is a field too.
var FieldNames = []string{"author", "lang", "page_type", "section", "template", "title"}

// Fields returns the values that a page has for a field. A condition may match any of them.
type Fields func(name string) []string

func isURLPattern(pattern string) bool {
	return pattern != "" && weburl.Pattern(pattern).Validate() == nil
}

var (
	pageTypes       = []string{"home", "article", "live", "video", "product", "listing", "other"}
	severalPatterns = regexp.MustCompile(`^(?:/|http).*[,\s]\s*(?:/|https?://)|,\s*\w+=`)
)

func matches(wanted, value string) bool {
	return (value != "" || wanted == "") && robotstxt.Match(strings.ToLower(wanted)+"$", strings.ToLower(value))
}

// Validate rejects a pattern that could never match.
func Validate(pattern string, extractions []*pb.Extraction) error {
	if severalPatterns.MatchString(pattern) {
		return fmt.Errorf("%q looks like several patterns; write them as a list, as in [/sport/, lang=de]", pattern)
	}
	if isURLPattern(pattern) {
		if at := strings.IndexAny(pattern, `\^|`); at >= 0 || strings.Contains(pattern, ".*") {
			return fmt.Errorf(`%q looks like a regular expression; a pattern has only "*" and a final "$"`, pattern)
		}
		return nil
	}
	field, value, isCondition := cutCondition(pattern)
	fields := slices.Clone(FieldNames)
	for _, e := range extractions {
		fields = append(fields, e.Name)
	}
	switch {
	case !isCondition:
		return fmt.Errorf("%q is neither a URL pattern such as /sport/ nor a condition such as lang=de*", pattern)
	case !slices.Contains(fields, field):
		return fmt.Errorf("%q names no field; the fields are %s", pattern, text.List(fields))
	case strings.HasPrefix(value, "=") || strings.HasPrefix(value, `"`) && strings.HasSuffix(value, `"`):
		return fmt.Errorf(`%q needs only one "=", and no quotes around its value`, pattern)
	case field == "page_type" && !slices.ContainsFunc(pageTypes, func(name string) bool { return matches(value, name) }):
		return fmt.Errorf("%q matches no page type; they are %s", pattern, text.List(pageTypes))
	}
	return nil
}

func cutCondition(pattern string) (field, value string, isCondition bool) {
	field, value, isCondition = strings.Cut(pattern, "=")
	return strings.TrimSpace(field), strings.TrimSpace(value), isCondition
}

// URLPatterns returns the patterns that need only a page's URL.
func URLPatterns(segments []*pb.Segment) (patterns []string) {
	for _, s := range segments {
		for _, pattern := range s.Patterns {
			if isURLPattern(pattern) {
				patterns = append(patterns, pattern)
			}
		}
	}
	return patterns
}

// Of returns the names of a page's segments, in their own order. Fields is nil if only the URL is known.
func Of(segments []*pb.Segment, u weburl.URL, fields Fields) (names []string) {
	isMet := func(pattern string) bool {
		if isURLPattern(pattern) {
			return weburl.Pattern(pattern).Matches(u)
		}
		field, wanted, _ := cutCondition(pattern)
		return fields != nil && slices.ContainsFunc(fields(field), func(value string) bool { return matches(wanted, value) })
	}
	for _, s := range segments {
		if slices.ContainsFunc(s.Patterns, isMet) {
			names = append(names, s.Name)
		}
	}
	return names
}

// Known returns the segments of a URL that was not fetched now: those of its URL, and those that its fields put it in
// at its last check.
func Known(segments []*pb.Segment, u weburl.URL, atLastCheck []string) (names []string) {
	byURL := Of(segments, u, nil)
	for _, s := range segments {
		hasCondition := slices.ContainsFunc(s.Patterns, func(pattern string) bool { return !isURLPattern(pattern) })
		if slices.Contains(byURL, s.Name) || hasCondition && slices.Contains(atLastCheck, s.Name) {
			names = append(names, s.Name)
		}
	}
	return names
}

// Has reports whether one of the segments has a name.
func Has(segments []*pb.Segment, name string) bool {
	return slices.ContainsFunc(segments, func(s *pb.Segment) bool { return s.Name == name })
}

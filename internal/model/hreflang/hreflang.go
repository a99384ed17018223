// Package hreflang checks the codes by which a page names its versions in other languages.
package hreflang

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/language"
)

// FirstProblem takes the code of each of a page's distinct links, and any URL among them that is not absolute.
// It returns a sentence about the first problem, and the code that has it, if one does.
func FirstProblem(codes []string, relativeURL string) (sentence, code string) {
	for i, code := range codes {
		if problem := Problem(code); problem != "" {
			return fmt.Sprintf("The code %q %s.", code, problem), code
		}
		if slices.ContainsFunc(codes[:i], func(other string) bool { return strings.EqualFold(other, code) }) {
			return fmt.Sprintf("The code %q is given for more than one URL.", code), code
		}
	}
	if relativeURL != "" {
		return fmt.Sprintf("The URL %q lacks its scheme or its host.", relativeURL), ""
	}
	return "", ""
}

// Problem says why Google does not accept a code, or returns "". A code is a language of ISO 639-1,
// which a script of ISO 15924 and a region of ISO 3166-1 may follow.
func Problem(code string) string {
	if strings.EqualFold(code, "x-default") {
		return ""
	}
	if strings.Contains(code, "_") {
		return "has an underscore in place of a hyphen"
	}
	first, rest, hasRest := strings.Cut(code, "-")
	if _, err := language.ParseBase(first); err != nil || len(first) != 2 {
		return "does not start with a two-letter language of ISO 639-1"
	}
	if script, region, hasRegion := strings.Cut(rest, "-"); len(script) == 4 {
		if _, err := language.ParseScript(script); err != nil {
			return "has no script of ISO 15924"
		}
		rest, hasRest = region, hasRegion
	}
	if hasRest && !isCountry(rest) {
		return "has no two-letter region of ISO 3166-1"
	}
	return ""
}

// isCountry is false for a code that is only reserved, such as UK or EU.
func isCountry(code string) bool {
	region, err := language.ParseRegion(code)
	return err == nil && len(code) == 2 && region.IsCountry() && region.Canonicalize() == region &&
		!strings.EqualFold(code, "UN")
}

// IsAbsolute reports whether a link's URL has its scheme and its host, as Google requires.
func IsAbsolute(href string) bool {
	scheme, _, _ := strings.Cut(href, "://")
	return strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https")
}

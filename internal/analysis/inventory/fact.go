package inventory

import "slices"

// A Fact is something that a check saw, and that an engine's answer depends on. Findings alone are not enough,
// because they report one fault once, and leave out what is no fault.
type Fact struct {
	Kind FactKind `json:"kind"`
	// Crawlers holds the tokens that it applies to. It is empty if it applies to all.
	Crawlers []string `json:"crawlers,omitempty"`
	Part     Parts    `json:"part"`
}

// A FactKind is what a check saw. Its values are stored.
type FactKind string

// The kinds of fact.
const (
	// Recorded is on every check that has facts. Checks by earlier versions have none.
	Recorded       FactKind = "recorded"
	Redirects      FactKind = "redirects"
	LooksLikeShell FactKind = "shell"
	OtherCanonical FactKind = "canonical"
	Noindex        FactKind = "noindex"
	Nosnippet      FactKind = "nosnippet"
	ShortSnippet   FactKind = "short_snippet"
	// Rendered means that a browser has shown all that the page's scripts add.
	Rendered FactKind = "rendered"
	// Probed means that a request with the crawlers' user agents gave a result for the page itself.
	// ProbedAlike means that such requests did for other pages of its template.
	Probed      FactKind = "probed"
	ProbedAlike FactKind = "probed_alike"
	// Prerendered and NoPageForAgent say what those requests got instead of what Crawlsight got.
	Prerendered    FactKind = "prerendered"
	NoPageForAgent FactKind = "no_page_for_agent"
)

// AppliesTo reports whether the fact is about any of some crawlers.
func (f Fact) AppliesTo(tokens ...string) bool {
	return f.Crawlers == nil || slices.ContainsFunc(tokens, func(t string) bool { return slices.Contains(f.Crawlers, t) })
}

// Facts puts together the facts of the latest result of each part.
func (rs Results) Facts(key CellKey) (facts []Fact) {
	add := func(id ResultID, part Parts) {
		if result := rs[id]; result != nil {
			facts = append(facts, slices.DeleteFunc(slices.Clone(result.Facts), func(f Fact) bool { return f.Part != part })...)
		}
	}
	add(key.Fetch, Fetch)
	add(rs.renderOf(key), Render)
	add(key.Probe, Probe)
	return facts
}

// IsShell reports whether the HTML of a result looks like an app shell.
func (rs Results) IsShell(id ResultID) bool { return rs[id].has(LooksLikeShell) }

// renderOf returns 0 if the page's HTML has become an app shell since its render, or has ceased to be one.
func (rs Results) renderOf(key CellKey) ResultID {
	fetched, rendered := rs[key.Fetch], rs[key.Render]
	if fetched.has(Recorded) && rendered.has(Recorded) && fetched.has(LooksLikeShell) != rendered.has(LooksLikeShell) {
		return 0
	}
	return key.Render
}

func (r *Result) has(kind FactKind) bool {
	return r != nil && slices.ContainsFunc(r.Facts, func(f Fact) bool { return f.Kind == kind })
}

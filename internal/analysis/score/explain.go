package score

// An Explanation shows how a page's score follows from its findings.
type Explanation struct {
	// Raw is the weighted mean of the parts. Value is lower if one of Caps applies.
	Value float64  `json:"value"`
	Raw   float64  `json:"raw"`
	Caps  []string `json:"caps,omitempty"`
	Parts []Part   `json:"parts"`
}

// A Part is one category of a page's score.
type Part struct {
	Name string `json:"name"`
	// Value is nil if nothing was measured, and the category is then left out.
	Value    *float64  `json:"value"`
	Weight   float64   `json:"weight"`
	Findings []Finding `json:"findings"`
}

// Explain returns nil if the findings give the page no score.
func (a Axis) Explain(findings []Finding, environment string) *Explanation {
	page := a.Page(findings, environment)
	if !page.Scored {
		return nil
	}
	e := &Explanation{Value: page.Value, Raw: page.Raw, Caps: page.Caps}
	for _, c := range a.categories {
		part := Part{Name: c.name, Weight: c.weight, Findings: a.findingsIn(c, findings)}
		if value, isMeasured := page.categories[c.name]; isMeasured {
			part.Value = &value
		}
		e.Parts = append(e.Parts, part)
	}
	return e
}

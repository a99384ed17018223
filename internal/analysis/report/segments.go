package report

import (
	"fmt"
	"slices"

	"github.com/crawlsight/crawlsight/internal/base/text"
)

// A Segment is the parts of a report that are worked out again for the pages of one segment.
type Segment struct {
	Name      string    `json:"name"`
	Scores    Scores    `json:"scores"`
	Coverage  Coverage  `json:"coverage"`
	Access    []Access  `json:"access"`
	Rendering Rendering `json:"rendering"`
	Probing   Probing   `json:"probing"`
	Groups    []Group   `json:"groups"`
}

// NoSegment means that a run was not given a segment.
type NoSegment struct {
	report *Report
	name   string
}

func (e NoSegment) Error() string {
	var names []string
	for _, s := range e.report.Segments {
		names = append(names, s.Name)
	}
	if names == nil {
		return fmt.Sprintf(`run %s has no segments; they are set under "segments:" in the config file`, e.report.Run.ID)
	}
	return fmt.Sprintf("run %s has no segment %q; it has %s", e.report.Run.ID, e.name, text.List(names))
}

// Only returns the report of one segment, or the report itself if the name is empty or the run was not scored.
// It leaves out what is known only for the site as a whole.
func (r *Report) Only(name string) (*Report, error) {
	if name == r.Run.Segment || r.Run.State != Done {
		return r, nil
	}
	at := slices.IndexFunc(r.Segments, func(s Segment) bool { return s.Name == name })
	if at < 0 {
		return nil, NoSegment{r, name}
	}
	only, s := *r, r.Segments[at]
	only.Whole, only.Run.Segment = r, name
	only.Scores, only.Coverage, only.Access, only.Groups = s.Scores, s.Coverage, s.Access, s.Groups
	only.Rendering, only.Probing = s.Rendering, s.Probing
	only.Coverage.SitemapsSkipped = r.Coverage.SitemapsSkipped
	only.Status, only.Readiness, only.Traffic, only.Links, only.Segments = nil, nil, nil, nil, nil
	return &only, nil
}

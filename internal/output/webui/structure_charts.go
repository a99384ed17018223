package webui

import (
	"fmt"
	"math"
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/linkgraph"
	"github.com/crawlsight/crawlsight/internal/base/text"
)

// A sectionMap draws a site's sections on an ellipse, with the links between them. Its centre is at 0,0.
type sectionMap struct {
	Nodes []sectionNode
	Edges []sectionEdge
}

type sectionNode struct {
	linkgraph.Section
	X, Y, Radius float64
	// LabelX and LabelY are outside the ellipse. Anchor is the label's text-anchor.
	LabelX, LabelY float64
	Anchor         string
}

type sectionEdge struct {
	Path, Label string
	Width       float64
}

// newSectionMap returns nil unless there are two sections to connect.
func newSectionMap(sections []linkgraph.Section) *sectionMap {
	if len(sections) < 2 {
		return nil
	}
	const (
		width, height        = 250, 150
		minRadius, maxRadius = 5, 30
		maxEdgeWidth         = 10
		labelGap             = 8
	)
	m := &sectionMap{}
	mostPages, mostLinks := 1, 1
	for i, s := range sections {
		mostPages = max(mostPages, s.Pages)
		mostLinks = max(mostLinks, slices.Max(slices.Delete(slices.Clone(s.LinksTo), i, i+1)))
	}
	for i, s := range sections {
		sin, cos := math.Sincos(math.Pi + 2*math.Pi*float64(i)/float64(len(sections)))
		n := sectionNode{Section: s, X: math.Round(width * cos), Y: math.Round(height * sin), Anchor: "middle"}
		n.Radius = math.Round(max(minRadius, maxRadius*math.Sqrt(float64(s.Pages)/float64(mostPages))))
		n.LabelX = n.X + math.Round((n.Radius+labelGap)*cos)
		n.LabelY = n.Y + math.Round((n.Radius+2*labelGap)*sin)
		if cos > 0.1 {
			n.Anchor = "start"
		} else if cos < -0.1 {
			n.Anchor = "end"
		}
		m.Nodes = append(m.Nodes, n)
	}
	for i, from := range m.Nodes {
		for j, to := range m.Nodes {
			if links := from.LinksTo[j]; i != j && links > 0 {
				// Each line bends to its left, so the two directions stay apart.
				bendX := (from.X+to.X)/3 + (to.Y-from.Y)/10
				bendY := (from.Y+to.Y)/3 - (to.X-from.X)/10
				m.Edges = append(m.Edges, sectionEdge{
					Path:  fmt.Sprintf("M%.0f %.0f Q%.0f %.0f %.0f %.0f", from.X, from.Y, bendX, bendY, to.X, to.Y),
					Label: text.Count(links, "link") + " from " + readable(from.Name) + " to " + readable(to.Name),
					Width: math.Round(10*max(0.6, maxEdgeWidth*math.Sqrt(float64(links)/float64(mostLinks)))) / 10,
				})
			}
		}
	}
	return m
}

// shareClass shades a cell by its share of its row, in quarters.
func shareClass(count, total int) string {
	if count == 0 {
		return "unprobed"
	}
	return fmt.Sprint("checked-", 4*count/total)
}

// share returns a fraction as a percentage with two significant digits, since one page has very little PageRank.
func share(fraction float64) string {
	if fraction <= 0 {
		return "0%"
	}
	return fmt.Sprintf("%.*f%%", max(0, 1-int(math.Floor(math.Log10(100*fraction)))), 100*fraction)
}

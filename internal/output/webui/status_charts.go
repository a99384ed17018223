package webui

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/output/wording"
)

// maxYearColumns fits a laptop's screen. Earlier years share one column.
const maxYearColumns = 12

// A coverageGrid is the checked share of each section and year.
type coverageGrid struct {
	Columns []string
	Rows    []coverageRow
}

type coverageRow struct {
	Section string
	Total   coverageCell
	Cells   []coverageCell
}

type coverageCell report.CoverageCell

func (c *coverageCell) add(other report.CoverageCell) {
	c.Known += other.Known
	c.Checked += other.Checked
	c.Disallowed += other.Disallowed
}

// Text is the checked share.
func (c coverageCell) Text() string {
	switch {
	case c.Known == 0:
		return "–"
	case c.Disallowed == c.Known:
		return "Disallowed"
	}
	return wording.Percent(c.Checked, c.Known)
}

// Class shades the cell by quarters.
func (c coverageCell) Class() string {
	switch {
	case c.Known == 0:
		return "unprobed"
	case c.Disallowed == c.Known:
		return "shut most"
	case c.Checked == 0:
		return "unknown"
	}
	return fmt.Sprint("checked-", 4*c.Checked/c.Known)
}

// Label gives the counts.
func (c coverageCell) Label() string {
	checked := text.Number(c.Checked) + " of " + text.Count(c.Known, "URL") + " checked"
	return wording.Join("; ", checked, wording.CountIfAny(c.Disallowed, "disallowed for Crawlsight"))
}

func newCoverageGrid(cells []report.CoverageCell) (grid coverageGrid) {
	hasYear := map[int]bool{}
	for _, c := range cells {
		hasYear[c.Year] = true
	}
	isUndated := hasYear[0]
	delete(hasYear, 0)
	years := slices.Sorted(maps.Keys(hasYear))
	merged := max(0, len(years)-maxYearColumns)
	years = years[merged:]
	for _, year := range years {
		grid.Columns = append(grid.Columns, strconv.Itoa(year))
	}
	if merged > 0 {
		grid.Columns[0] = "To " + grid.Columns[0]
	}
	if isUndated && len(years) > 0 {
		grid.Columns = append(grid.Columns, "No date")
	}
	for _, c := range cells { // they are sorted by section
		if len(grid.Rows) == 0 || grid.Rows[len(grid.Rows)-1].Section != c.Section {
			grid.Rows = append(grid.Rows, coverageRow{Section: c.Section, Cells: make([]coverageCell, len(grid.Columns))})
		}
		row := &grid.Rows[len(grid.Rows)-1]
		row.Total.add(c)
		column, _ := slices.BinarySearch(years, c.Year)
		if c.Year == 0 {
			column = len(years)
		}
		if column < len(row.Cells) {
			row.Cells[column].add(c)
		}
	}
	return grid
}

// An issueChart is one issue's counts after each of a site's runs. Its coordinates are from 0 to 100.
type issueChart struct {
	// Interval is the outline of the estimates' intervals. The others are lines.
	Interval, Estimate, Measured string
	Label                        string
}

// newIssueChart returns nil unless there are two statuses to compare.
func newIssueChart(issue wording.SiteIssue, statuses []*report.Status) *issueChart {
	if len(statuses) < 2 {
		return nil
	}
	groups := make([]report.SiteGroup, len(statuses))
	highest := 1
	for i, status := range statuses {
		if at := slices.IndexFunc(status.Groups, func(g report.SiteGroup) bool {
			return g.ID == issue.ID && g.Cause == issue.Cause && g.Status == issue.Status && g.Intended == ""
		}); at >= 0 {
			groups[i] = status.Groups[at]
		}
		highest = max(highest, groups[i].Estimate.High, groups[i].Pages)
	}
	c := &issueChart{Label: fmt.Sprintf("From an estimated %s to %s over %s",
		text.Number(groups[0].Estimate.Value), text.Number(issue.Estimate.Value), text.Count(len(groups), "run"))}
	var lows string
	for i, g := range groups {
		point := func(count int) string {
			return fmt.Sprintf("%.1f,%.1f ", 100*float64(i)/float64(len(groups)-1), 100-100*float64(count)/float64(highest))
		}
		c.Interval += point(g.Estimate.High)
		lows = point(g.Estimate.Low) + lows // the outline returns along the lower bounds
		c.Estimate += point(g.Estimate.Value)
		c.Measured += point(g.Pages)
	}
	c.Interval += lows
	return c
}

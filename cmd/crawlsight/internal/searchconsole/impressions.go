package searchconsole

import (
	"context"
	"fmt"
	"math"
	"net/url"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/gsc"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
)

const (
	// rowsPerPage is the most that one response may have.
	rowsPerPage = 25_000
	// dailyRowLimit is the most rows that Google gives for a day and a search type.
	dailyRowLimit = 50_000
)

// searchTypes are Search, with AI Overviews and AI Mode, and Discover.
var searchTypes = []string{"web", "discover"}

// pacific is the zone of the API's dates.
var pacific = time.FixedZone("PST", -8*60*60)

type analyticsQuery struct {
	StartDate  string   `json:"startDate"`
	EndDate    string   `json:"endDate"`
	Dimensions []string `json:"dimensions"`
	Type       string   `json:"type"`
	Scope      string   `json:"scope"`
	RowLimit   int      `json:"rowLimit"`
	StartRow   int      `json:"startRow"`
}

type analyticsRow struct {
	Keys        []string `json:"keys"`
	Impressions float64  `json:"impressions"`
}

// Impressions returns each page's impressions in generative AI features, over the days up to yesterday.
// It returns nothing after an error, since a part would pass for the whole.
func (c *Client) Impressions(ctx context.Context, days int, now time.Time) (gsc.Export, error) {
	export := gsc.Export{Pages: map[string]uint64{}}
	today := now.In(pacific)
	path := "/webmasters/v3/sites/" + url.QueryEscape(c.Property.Name) + "/searchAnalytics/query"
	for _, searchType := range searchTypes {
		query := analyticsQuery{
			StartDate:  today.AddDate(0, 0, -days).Format(time.DateOnly),
			EndDate:    today.AddDate(0, 0, -1).Format(time.DateOnly),
			Dimensions: []string{"page"},
			Type:       searchType,
			Scope:      "generativeAi",
			RowLimit:   rowsPerPage,
		}
		// Only a page without rows is documented to be the last.
		for query.StartRow < gsc.MaxPages/len(searchTypes) {
			var page struct {
				Rows []analyticsRow `json:"rows"`
			}
			if err := c.post(ctx, path, query, &page); err != nil {
				return gsc.Export{}, fmt.Errorf("reading the impressions in %s: %w", searchType, err)
			} else if len(page.Rows) == 0 {
				break
			}
			addRows(export.Pages, page.Rows)
			query.StartRow += len(page.Rows)
		}
		export.Truncated = export.Truncated || query.StartRow >= dailyRowLimit
	}
	return export, nil
}

func addRows(pages map[string]uint64, rows []analyticsRow) {
	for _, row := range rows {
		if len(row.Keys) == 0 {
			continue
		}
		// A link into an app is no page of the site.
		if u, err := weburl.Parse(row.Keys[0]); err == nil && !u.TooLong() {
			pages[u.String()] += uint64(math.Round(max(0, row.Impressions)))
		}
	}
}

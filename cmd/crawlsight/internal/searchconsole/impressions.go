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

// The search types. Web is Search, with AI Overviews and AI Mode.
const (
	webSearch = "web"
	discover  = "discover"
)

var searchTypes = []string{webSearch, discover}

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
//
// The exception is a 400 for the first request for Discover, which a property without Discover data can get.
// Google has accepted the same query for Search by then, so Discover is left out with a note.
func (c *Client) Impressions(ctx context.Context, days int, now time.Time) (gsc.Export, error) {
	export := gsc.Export{Pages: map[string]uint64{}}
	today := now.In(pacific)
	for _, searchType := range searchTypes {
		query := analyticsQuery{
			StartDate:  today.AddDate(0, 0, -days).Format(time.DateOnly),
			EndDate:    today.AddDate(0, 0, -1).Format(time.DateOnly),
			Dimensions: []string{"page"},
			Type:       searchType,
			Scope:      "generativeAi",
			RowLimit:   rowsPerPage,
		}
		rows, err := c.addImpressions(ctx, query, export.Pages)
		switch {
		case searchType == discover && rows == 0 && isBadRequest(err):
			export.Notes = append(export.Notes, fmt.Sprintf("Only Search was imported. For Discover, %v", err))
		case err != nil:
			return gsc.Export{}, fmt.Errorf("reading the impressions in %s: %w", searchType, err)
		case rows >= dailyRowLimit:
			export.Truncated = true
		}
	}
	return export, nil
}

// addImpressions adds a query's rows to pages. It returns how many rows it has read, also after an error.
func (c *Client) addImpressions(ctx context.Context, query analyticsQuery, pages map[string]uint64) (int, error) {
	path := "/webmasters/v3/sites/" + url.QueryEscape(c.Property.Name) + "/searchAnalytics/query"
	for query.StartRow < gsc.MaxPages/len(searchTypes) {
		var response struct {
			Rows []analyticsRow `json:"rows"`
		}
		if err := c.post(ctx, path, query, &response); err != nil {
			return query.StartRow, err
		}
		// Only a response without rows is documented to be the last.
		if len(response.Rows) == 0 {
			break
		}
		addRows(pages, response.Rows)
		query.StartRow += len(response.Rows)
	}
	return query.StartRow, nil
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

package searchconsole

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/crawlsight/crawlsight/internal/analysis/gsc"
	"github.com/crawlsight/crawlsight/internal/base/retry"
)

const (
	// DailyInspections is Google's quota for one property.
	DailyInspections = 2000
	// inspectionInterval keeps below its other quota, of 600 a minute.
	inspectionInterval = 110 * time.Millisecond
	// An inspection takes some seconds.
	parallelInspections = 10
	// maxFailures ends a sample if Google fails for URL after URL.
	maxFailures = 5
)

// Inspect asks for Google's verdict on some URLs. After an error it still returns those that it has got, in order.
func (c *Client) Inspect(ctx context.Context, urls []string, progress func(done int)) ([]gsc.Inspection, error) {
	inspections := make([]gsc.Inspection, len(urls))
	var mu sync.Mutex
	var done, failures int
	var firstErr error
	// Requests in flight are not cancelled, since they have been charged to the quota.
	group, starting := errgroup.WithContext(ctx)
	group.SetLimit(parallelInspections)
	for i, url := range urls {
		if i > 0 && retry.Sleep(starting, inspectionInterval) != nil {
			break
		}
		group.Go(func() (err error) {
			if starting.Err() != nil {
				return nil
			}
			inspections[i], err = c.inspect(ctx, url)
			mu.Lock()
			defer mu.Unlock()
			if err == nil {
				done++
				progress(done)
				return nil
			}
			failures++
			firstErr = cmp.Or(firstErr, fmt.Errorf("inspecting %s: %w", url, err))
			if errors.Is(err, ErrQuota) {
				return err
			} else if failures >= maxFailures {
				return firstErr
			}
			return nil
		})
	}
	err := group.Wait()
	return slices.DeleteFunc(inspections, func(i gsc.Inspection) bool { return i.URL == "" }),
		cmp.Or(ctx.Err(), err, firstErr)
}

func (c *Client) inspect(ctx context.Context, url string) (gsc.Inspection, error) {
	var response struct {
		InspectionResult struct {
			IndexStatusResult struct {
				Verdict, CoverageState, RobotsTxtState, PageFetchState, IndexingState, GoogleCanonical string

				LastCrawlTime *time.Time
			}
		}
	}
	request := map[string]string{"inspectionUrl": url, "siteUrl": c.Property.Name}
	if err := c.post(ctx, "/v1/urlInspection/index:inspect", request, &response); err != nil {
		return gsc.Inspection{}, err
	}
	status := response.InspectionResult.IndexStatusResult
	if status.LastCrawlTime != nil && status.LastCrawlTime.Unix() <= 0 {
		status.LastCrawlTime = nil
	}
	return gsc.Inspection{
		URL:         url,
		InspectedAt: time.Now().UTC().Truncate(time.Millisecond),
		Property:    c.Property.Name,
		Verdict:     status.Verdict,
		Coverage:    status.CoverageState,
		RobotsTxt:   status.RobotsTxtState,
		PageFetch:   status.PageFetchState,
		Indexing:    status.IndexingState,
		Canonical:   status.GoogleCanonical,
		CrawledAt:   status.LastCrawlTime,
	}, nil
}

package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/crawlsight/crawlsight/cmd/crawlsight/internal/config"
	"github.com/crawlsight/crawlsight/cmd/crawlsight/internal/searchconsole"
	"github.com/crawlsight/crawlsight/internal/analysis/gsc"
	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/base/textfile"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/store"
)

// maxDays is the 16 months that Search Console keeps.
const maxDays = 486

// gscAPI is the part of `gsc` that calls the Search Console API.
type gscAPI struct {
	*app
	property, keyFile, endpoint string
	days, sample                uint
	client                      *searchconsole.Client
}

func (a *app) newGSCAPI(cmd *cobra.Command) *gscAPI {
	g := &gscAPI{app: a}
	flags := cmd.Flags()
	flags.StringVar(&g.property, "property", "",
		"read this `property` from the API, such as sc-domain:example.com or https://www.example.com/")
	flags.StringVar(&g.keyFile, "service-account", "",
		"JSON key `file` of a user of the property (default: $GOOGLE_APPLICATION_CREDENTIALS)")
	flags.UintVar(&g.days, "days", 28, "number of days of impressions to read from the API")
	flags.UintVar(&g.sample, "inspect", 100, "number of URLs to ask Google about; its quota is 2,000 a day")
	flags.StringVar(&g.endpoint, "gsc-endpoint", searchconsole.DefaultEndpoint, "`URL` of the API")
	return g
}

func (g *gscAPI) connect(ctx context.Context) error {
	keyFile := cmp.Or(g.keyFile, os.Getenv("GOOGLE_APPLICATION_CREDENTIALS"))
	property, err := searchconsole.ParseProperty(g.property)
	switch {
	case g.property == "":
		return badInputf("name the file that Search Console has exported, or a --property to read from its API")
	case err != nil:
		return badInputf("--property: %w", err)
	case keyFile == "":
		return badInputf("--property needs --service-account, the JSON key of a user of the property")
	case g.days < 1 || g.days > maxDays:
		return badInputf("--days must be from 1 to %d", maxDays)
	case g.sample > searchconsole.DailyInspections:
		return badInputf("--inspect cannot pass Google's daily quota of %s", text.Number(searchconsole.DailyInspections))
	}
	key, err := textfile.Read(keyFile, g.stdin, config.MaxBytes)
	if err != nil {
		return badInputf("--service-account: %w", err)
	}
	if g.client, err = searchconsole.New(ctx, []byte(key), property, g.endpoint); err != nil {
		return badInputf("%s: %w", keyFile, err)
	}
	return nil
}

// impressions takes the zero URL if no site is named.
func (g *gscAPI) impressions(ctx context.Context, site weburl.URL) (gsc.Export, error) {
	if err := g.connect(ctx); err != nil {
		return gsc.Export{}, err
	}
	g.status.Status("Reading the impressions of %s", g.client.Property.Name)
	export, err := g.client.Impressions(ctx, int(g.days), time.Now())
	if len(export.Pages) == 0 {
		export.Pages = gsc.NoImpressions(cmp.Or(site, g.client.Property.Home))
	}
	if export.Truncated {
		export.Notes = append(export.Notes, "The API gives at most 50,000 rows for a day, so some pages may be missing.")
	}
	return export, err
}

// inspectSample adds Google's verdicts to the result. After an error, it has those that Google has given.
func (g *gscAPI) inspectSample(ctx context.Context, db *store.Store, siteName string, result *gscResult) error {
	if g.sample == 0 {
		return nil
	}
	property := g.client.Property
	site, err := query.Reader{Store: db}.Site(ctx, cmp.Or(siteName, property.Home.Host))
	if errors.As(err, new(query.NotFound)) {
		result.Notes = append(result.Notes, fmt.Sprintf("No URL was inspected: %v. --site names another.", err))
		return nil
	} else if err != nil {
		return err
	}
	// Google does not say when its day begins.
	used, err := db.CountInspections(ctx, property.Name, time.Now().Add(-24*time.Hour))
	if err != nil {
		return err
	}
	size := min(int(g.sample), max(0, searchconsole.DailyInspections-used))
	if size < int(g.sample) {
		result.Notes = append(result.Notes, "The daily quota leaves "+text.Count(size, "inspection")+".")
	}
	if size == 0 {
		return nil
	}
	ours, err := db.URLsToInspect(ctx, site, property.Pattern(), size)
	if err != nil {
		return err
	} else if len(ours) == 0 {
		result.Notes = append(result.Notes, "No URL was inspected: "+site.Name+" has no checked URL in the property.")
	}
	var urls []string
	for _, line := range ours {
		urls = append(urls, line.URL)
	}
	googles, err := g.client.Inspect(ctx, urls, func(done int) {
		g.status.Status("Google has inspected %d of %s", done, text.Count(len(urls), "URL"))
	})
	for _, i := range googles {
		our := ours[slices.Index(urls, i.URL)]
		result.Inspections = append(result.Inspections, gsc.Sampled{
			Comparison: gsc.Compare(i, our.Answer, our.Step), Answer: our.Answer, Reason: our.Reason,
		})
	}
	// They have cost quota, so Ctrl-C does not lose them.
	return errors.Join(err, db.AddInspections(context.WithoutCancel(ctx), googles))
}

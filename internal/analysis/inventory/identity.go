// Package inventory describes all that is known of a site's URLs, and plans which of them a run fetches.
//
// The store streams a Record for each URL. A Reader turns that into an Entry, which a Census counts and a Planner
// ranks. docs/inventory.md describes the result.
package inventory

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/crawlsight/crawlsight/internal/analysis/score"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/version"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// SiteID names the inventory that a run belongs to. It is the start URL's host, followed by any variant.
func SiteID(settings *pb.Settings) string {
	return strings.TrimSpace(weburl.FromString(settings.StartUrl).Host + " " + variantOf(settings))
}

// variantOf tells apart the runs to which one host may serve different pages. It is empty for anonymous runs
// in production.
func variantOf(settings *pb.Settings) string {
	var words []string
	if settings.Environment != score.Production {
		words = append(words, settings.Environment)
	}
	if client := clientOf(settings); client != "" {
		words = append(words, fmt.Sprintf("client %08x", uint32(xxh3.HashString(client))))
	}
	return strings.Join(words, ", ")
}

// clientOf returns what sets a run's requests apart from an anonymous Crawlsight's, or "".
func clientOf(settings *pb.Settings) string {
	var names, values []string
	for _, header := range settings.Headers {
		names = append(names, strings.ToLower(header.Name))
		values = append(values, header.Value)
	}
	for _, secret := range settings.UrlSecrets {
		name, value, _ := strings.Cut(secret, "=")
		names = append(names, "?"+name)
		values = append(values, value)
	}
	slices.Sort(names)
	slices.Sort(values)
	switch {
	case names == nil:
	case settings.SiteName != "":
		// An entry of a sites file stays the same client when its token is renewed.
		names = append(names, settings.SiteName)
	default:
		// Sixteen bits tell two accounts apart, and are too few to recover a password from.
		names = append(names, fmt.Sprint(uint16(xxh3.HashString(fmt.Sprint(values)))))
	}
	if product, _, _ := strings.Cut(settings.UserAgent, "/"); product != version.Token {
		names = append(names, settings.UserAgent)
	}
	return strings.Join(names, "\n") + settings.Signing.GetAgent()
}

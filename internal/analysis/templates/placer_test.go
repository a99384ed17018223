package templates_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/crawlsight/crawlsight/internal/analysis/templates"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
)

func TestAPlacerAgreesWithItsModel(t *testing.T) {
	folders := []string{"", "world/", "2026/05/04/", "tag/", "video/", "product/", "docs/", "de/", "page/", "article/"}
	words := []string{"ferry", "ferry-sinks-in-a-storm", "live", "blog", "video", "123456", "2026-05-04", "7", "%C3%A9"}
	rapid.Check(t, func(t *rapid.T) {
		folder := strings.Join(rapid.SliceOfN(rapid.SampledFrom(folders), 0, 2).Draw(t, "folder"), "")
		var urls []weburl.URL
		for range 40 {
			leaf := strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), 1, 5).Draw(t, "words"), "-")
			end := rapid.SampledFrom([]string{"", "", "/", ".html", ".pdf", "/2", "?page=2"}).Draw(t, "end")
			u, err := weburl.Parse("https://example.com/" + folder + leaf + end)
			if err != nil {
				t.Fatal(err)
			}
			urls = append(urls, u)
		}
		slices.SortFunc(urls, func(a, b weburl.URL) int { return strings.Compare(a.String(), b.String()) })
		learner := templates.NewLearner("example.com")
		for _, u := range urls {
			learner.Add(u, templates.Hints{})
		}
		placer := templates.Placer{Model: learner.Model()}
		for _, u := range urls {
			if got, want := placer.Place(u), placer.Model.Place(u, templates.Hints{}); got != want {
				t.Fatalf("%s: got %+v, want %+v", u, got, want)
			}
		}
	})
}

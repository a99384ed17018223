package segment_test

import (
	"fmt"
	"testing"

	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/segment"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

func TestWhichPagesAPatternMatches(t *testing.T) {
	u, _ := weburl.Parse("https://example.com/sport/2026/derby?page=2")
	fields := func(name string) []string {
		return map[string][]string{"author": {"Ann Lee", "Bo Ek"}, "lang": {"de-AT", "de"}, "tier": {""}}[name]
	}
	for pattern, want := range map[string]bool{
		"/sport/": true, "/*/2026/": true, "/*?page=": true, "https://example.com/sport": true,
		"/2026/": false, "/sport/$": false,
		"author=bo ek": true, "author = Ann*": true, "author=Ann": false,
		"lang=de": true, "lang=en": false,
		"tier=": true, "tier=*": false, "title=": false,
	} {
		if got := segment.Of([]*pb.Segment{{Patterns: []string{pattern}}}, u, fields) != nil; got != want {
			t.Errorf("%s: got %v", pattern, got)
		}
	}
}

func TestAnUnfetchedURLKeepsOnlyTheSegmentsThatItsFieldsGaveIt(t *testing.T) {
	u, _ := weburl.Parse("https://example.com/sport/derby")
	segments := []*pb.Segment{
		{Name: "sport", Patterns: []string{"/sport/"}},
		{Name: "edited", Patterns: []string{"/news/"}},
		{Name: "german", Patterns: []string{"lang=de"}},
		{Name: "french", Patterns: []string{"lang=fr"}},
	}
	if got := segment.Known(segments, u, []string{"edited", "german", "removed"}); fmt.Sprint(got) != "[sport german]" {
		t.Errorf("got %q", got)
	}
}

package inventory_test

import (
	"testing"

	"github.com/crawlsight/crawlsight/internal/analysis/inventory"
	"github.com/crawlsight/crawlsight/internal/testenv"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

func TestWhichRunsShareAnInventory(t *testing.T) {
	type edit = func(*pb.Settings)
	plain := func(*pb.Settings) {}
	withCookie := func(name, value string) edit {
		return func(s *pb.Settings) { s.SiteName, s.Headers = name, []*pb.Header{{Name: "Cookie", Value: value}} }
	}
	for name, c := range map[string]struct {
		a, b   edit
		shared bool
	}{
		"another start page":  {plain, func(s *pb.Settings) { s.StartUrl = "http://example.com/sport/" }, true},
		"a list":              {plain, func(s *pb.Settings) { s.ListOnly = true }, true},
		"a sweep":             {plain, func(s *pb.Settings) { s.SiteName = "courier" }, true},
		"a renewed token":     {withCookie("members", "a=1"), withCookie("members", "a=2"), true},
		"another host":        {plain, func(s *pb.Settings) { s.StartUrl = "https://fr.example.com/" }, false},
		"staging":             {plain, func(s *pb.Settings) { s.Environment = "staging" }, false},
		"a cookie":            {plain, withCookie("", "a=1"), false},
		"two accounts":        {withCookie("", "a=1"), withCookie("", "a=2"), false},
		"two entries":         {withCookie("members", "a=1"), withCookie("trial", "a=1"), false},
		"another user agent":  {plain, func(s *pb.Settings) { s.UserAgent = "Googlebot/2.1" }, false},
		"a signed user agent": {plain, func(s *pb.Settings) { s.Signing = &pb.Signing{Agent: "https://a.example"} }, false},
	} {
		a, b := testenv.Settings("https://example.com/"), testenv.Settings("https://example.com/")
		c.a(a)
		c.b(b)
		if a, b := inventory.SiteID(a), inventory.SiteID(b); (a == b) != c.shared {
			t.Errorf("%s: %q and %q", name, a, b)
		}
	}
}

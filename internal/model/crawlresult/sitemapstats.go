package crawlresult

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/hreflang"
	"github.com/crawlsight/crawlsight/pkg/sitemap"
)

// timeZoneSlack allows for a date that was written in another time zone than it is read in.
const timeZoneSlack = 24 * time.Hour

// SitemapStats summarises all the entries of one sitemap, whatever the page budget.
type SitemapStats struct {
	// At is when the file was read.
	At time.Time
	// OnSite counts the listed pages that are on the audited site.
	OnSite int
	// These count the entries that have each problem.
	OffSite, WithSession, ManyImages             CountWithExample
	BadDate, FutureDate, OldNews, IncompleteNews CountWithExample
	// OddNewsLanguage counts the entries whose language is given, but not as Google News asks.
	OddNewsLanguage CountWithExample
	// BadHreflang counts the entries with a hreflang link that Google ignores.
	BadHreflang CountWithExample
	// NewsProblem says what is wrong with IncompleteNews.First.
	NewsProblem string
	// News counts the entries with a news element.
	News       int
	NewestNews time.Time
	// Dated counts the pages with a lastmod. Earliest and Latest are the range of those dates.
	Dated            CountWithExample
	Earliest, Latest time.Time
	ListsHome        bool
}

// CountWithExample is a count of entries, with the first of them.
type CountWithExample struct {
	Count int
	First sitemap.Entry
}

func (s *CountWithExample) addIf(condition bool, entry sitemap.Entry) {
	if !condition {
		return
	}
	s.Count++
	if s.Count == 1 {
		s.First = entry
	}
}

// Add counts an entry, whose parsed URL is u.
func (s *SitemapStats) Add(u weburl.URL, entry sitemap.Entry, onSite bool) {
	if entry.Lastmod != "" {
		s.addLastmod(entry)
	}
	if entry.IsSitemap {
		return
	}
	s.OffSite.addIf(!onSite, entry)
	if onSite {
		s.OnSite++
		s.ListsHome = s.ListsHome || u.IsHome()
	}
	s.WithSession.addIf(u.SessionParameter() != "", entry)
	s.ManyImages.addIf(entry.Images > sitemap.MaxImages, entry)
	s.BadHreflang.addIf(HreflangProblem(entry) != "", entry)
	if news := entry.News; news != nil {
		s.News++
		published := sitemap.ParseDate(news.Published)
		if published.After(s.NewestNews) {
			s.NewestNews = published
		}
		problem := newsProblem(news)
		s.OldNews.addIf(!published.IsZero() && s.At.Sub(published) > sitemap.MaxNewsAge+timeZoneSlack, entry)
		s.IncompleteNews.addIf(problem != "", entry)
		s.OddNewsLanguage.addIf(hasOddLanguage(news), entry)
		if s.NewsProblem == "" {
			s.NewsProblem = problem
		}
	}
}

func (s *SitemapStats) addLastmod(entry sitemap.Entry) {
	date, isW3C := sitemap.ParseW3CDate(entry.Lastmod)
	if !isW3C {
		date = sitemap.ParseDate(entry.Lastmod)
	}
	// Generators write the Unix epoch, or earlier, when they have no date.
	s.BadDate.addIf(!isW3C || date.Unix() <= 0, entry)
	s.FutureDate.addIf(date.Sub(s.At) > timeZoneSlack, entry)
	if entry.IsSitemap || date.Unix() <= 0 {
		return
	}
	s.Dated.addIf(true, entry)
	if s.Earliest.IsZero() || date.Before(s.Earliest) {
		s.Earliest = date
	}
	if date.After(s.Latest) {
		s.Latest = date
	}
}

var newsLanguage = regexp.MustCompile(`^(?:[a-z]{2,3}|zh-cn|zh-tw)$`)

func newsProblem(news *sitemap.News) string {
	switch {
	case news.Repeated:
		return "has more than one news element"
	case news.Name == "":
		return "lacks the publication's name"
	case news.Language == "":
		return "lacks a language such as en or zh-cn"
	case !sitemap.IsW3CDate(news.Published) || len(news.Published) < len(time.DateOnly):
		return "lacks a publication_date in the W3C format"
	case news.Title == "":
		return "lacks its title"
	}
	return ""
}

func hasOddLanguage(news *sitemap.News) bool {
	return news.Language != "" && !newsLanguage.MatchString(strings.ToLower(news.Language))
}

// HreflangProblem describes the first of an entry's hreflang links that Google ignores, or returns "".
func HreflangProblem(entry sitemap.Entry) string {
	var codes []string
	var relative string
	for i, alternate := range entry.Alternates {
		if !slices.Contains(entry.Alternates[:i], alternate) {
			codes = append(codes, alternate.Hreflang)
		}
		if relative == "" && !hreflang.IsAbsolute(alternate.Href) {
			relative = alternate.Href
		}
	}
	problem, _ := hreflang.FirstProblem(codes, relative)
	return problem
}

package aggregate

import (
	"slices"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/boundaryrules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/sitemaprules"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/usagerules"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/pkg/finding"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// SiteWide grades the candidates of a file, which all have site scope.
func SiteWide(registry *rules.Registry, candidates []*pb.Candidate) (results []rules.Result) {
	for _, c := range candidates {
		results = append(results, Decide(registry, c, finding.Site, true))
	}
	return results
}

// evaluateFile returns a file's result, and the origin whose pages the file affects, or "" for every origin.
func (s *siteContext) evaluateFile(file *pb.StageResult, counts *issueCounts) (result PageResult, origin string) {
	u := weburl.FromString(file.Url)
	candidates := slices.Clone(file.Candidates)
	if private := s.unadmittedPrivate[file.Url]; private != nil {
		candidates = append(candidates, boundaryrules.ListsPrivate(private))
	}
	result.Address = file.Url
	switch file.Stage {
	case pb.Stage_STAGE_SITEMAP_FILE:
		result.Kind = rules.SitemapSubject
		if s.wasNewsSitemap(file) && s.facts.Listing.HasNoNews() || s.facts.Listing.HasStartedAnew() {
			sitemaprules.ExcuseEmpty(candidates)
		}
	case pb.Stage_STAGE_SITE_FILE:
		result.Kind = rules.OtherSubject
	default:
		result.Kind = rules.RobotsSubject
		origin = u.Origin()
		candidates = s.robotsCandidates(candidates, origin, counts)
	}
	result.Results = SiteWide(s.registry, candidates)
	MarkIntended(s.registry, s.evidence.Settings, file.Url, result.Results)
	s.addPreviews(result.Results, rules.FixInput{URL: u})
	result.Class = s.fileClass(result, file)
	return result, origin
}

func (s *siteContext) robotsCandidates(candidates []*pb.Candidate, origin string, counts *issueCounts) []*pb.Candidate {
	isStart := origin == s.facts.Start.Origin()
	// The robots.txt of an origin that only redirects, such as the site's http:// origin, affects no page.
	if !isStart && !counts.origins[origin] {
		return nil
	}
	if isStart && s.facts.Policy != nil {
		candidates = append(candidates, s.registry.Site(&s.facts)...)
	}
	return slices.DeleteFunc(candidates, func(c *pb.Candidate) bool {
		return c.Rule == usagerules.SignalAbsent.ID && counts.sawSignalHeader
	})
}

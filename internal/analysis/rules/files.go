package rules

import (
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/crawlsight/crawlsight/internal/model/crawlresult"
	"github.com/crawlsight/crawlsight/internal/model/robotspolicy"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// RobotsFile checks a robots.txt file.
func (reg *Registry) RobotsFile(policy *robotspolicy.Policy) *pb.StageResult {
	onRobots := func(r *Rule) hook[*robotspolicy.Policy] { return r.OnRobots }
	return &pb.StageResult{
		Url:        policy.URL(),
		Stage:      pb.Stage_STAGE_ROBOTS_FILE,
		ObservedAt: timestamppb.Now(),
		Robots:     policy.Snapshot,
		Candidates: run(reg, policy, pb.Basis_BASIS_UNSPECIFIED, onRobots),
	}
}

// SitemapFile checks a sitemap file. A guessed path such as /sitemap.xml gives no candidates if it has no sitemap.
func (reg *Registry) SitemapFile(visit *crawlresult.SitemapVisit) *pb.StageResult {
	result := &pb.StageResult{Url: visit.Found.Url, Stage: pb.Stage_STAGE_SITEMAP_FILE, ObservedAt: timestamppb.Now()}
	if visit.Found.NamedBy != "" || visit.Format != "" {
		onSitemap := func(r *Rule) hook[*crawlresult.SitemapVisit] { return r.OnSitemap }
		result.Candidates = run(reg, visit, pb.Basis_BASIS_UNSPECIFIED, onSitemap)
		recentNews := visit.News - visit.OldNews.Count
		result.Sitemap = &pb.SitemapCounts{Pages: uint32(max(0, visit.OnSite-recentNews))}
		if visit.NewestNews.Unix() > 0 {
			result.Sitemap.NewestNews = timestamppb.New(visit.NewestNews)
		}
		if result.Sitemap.Pages > 0 && !visit.Earliest.IsZero() {
			result.Sitemap.Earliest = timestamppb.New(visit.Earliest)
		}
	}
	return result
}

// SiteFile checks any other file of the site, such as a licence.
func (reg *Registry) SiteFile(file *pb.SiteFile) *pb.StageResult {
	onFile := func(r *Rule) hook[*pb.SiteFile] { return r.OnFile }
	return &pb.StageResult{
		Url:        file.Url,
		Stage:      pb.Stage_STAGE_SITE_FILE,
		ObservedAt: timestamppb.Now(),
		File:       file,
		Candidates: run(reg, file, pb.Basis_BASIS_UNSPECIFIED, onFile),
	}
}

package rules

// The vendors' documentation that rules cite as their Source.
const (
	DocRobotsSpec    = "https://developers.google.com/crawling/docs/robots-txt/robots-txt-spec"
	DocRFC9309       = "https://www.rfc-editor.org/rfc/rfc9309"
	DocRobotsMeta    = "https://developers.google.com/search/docs/crawling-indexing/robots-meta-tag"
	DocJavaScript    = "https://developers.google.com/search/docs/crawling-indexing/javascript/javascript-seo-basics"
	DocHTTPErrors    = "https://developers.google.com/search/docs/crawling-indexing/http-network-errors"
	DocURLStructure  = "https://developers.google.com/search/docs/crawling-indexing/url-structure"
	DocSiteMoves     = "https://developers.google.com/search/docs/crawling-indexing/site-move-with-url-changes"
	DocGoogleBots    = "https://developers.google.com/crawling/docs/crawlers-fetchers/google-common-crawlers"
	DocBingBots      = "https://www.bing.com/webmasters/help/which-crawlers-does-bing-use-8c184ec0"
	DocOpenAIBots    = "https://developers.openai.com/api/docs/bots"
	DocContentSignal = "https://contentsignals.org/"
	DocSitemaps      = "https://www.sitemaps.org/protocol.html"

	DocGooglebot        = "https://developers.google.com/search/docs/crawling-indexing/googlebot"
	DocVerifyGoogle     = "https://developers.google.com/crawling/docs/crawlers-fetchers/verify-google-requests"
	DocSpam             = "https://developers.google.com/search/docs/essentials/spam-policies"
	DocDynamicRendering = "https://developers.google.com/search/docs/crawling-indexing/javascript/dynamic-rendering"
	DocCanonical        = "https://developers.google.com/search/docs/crawling-indexing/consolidate-duplicate-urls"
	DocArticle          = "https://developers.google.com/search/docs/appearance/structured-data/article"
	DocTitles           = "https://developers.google.com/search/docs/appearance/title-link"
	DocPaywall          = "https://developers.google.com/search/docs/appearance/structured-data/paywalled-content"
	DocBuildSitemap     = "https://developers.google.com/search/docs/crawling-indexing/sitemaps/build-sitemap"
	DocNewsSitemap      = "https://developers.google.com/search/docs/crawling-indexing/sitemaps/news-sitemap"
	DocBlockIndexing    = "https://developers.google.com/search/docs/crawling-indexing/block-indexing"
	DocKeepPrivate      = "https://developers.google.com/search/docs/crawling-indexing/control-what-you-share"
	DocCrawlBudget      = "https://developers.google.com/crawling/docs/crawl-budget"

	DocPayPerCrawl = "https://developers.cloudflare.com/ai-crawl-control/features/pay-per-crawl/what-is-pay-per-crawl/"
)

// The specifications that the agent-readiness rules cite.
const (
	DocGraders      = "https://is-agentic.com/methodology"
	DocLLMS         = "https://llmstxt.org/"
	DocARD          = "https://github.com/ards-project/ard-spec"
	DocSkills       = "https://github.com/cloudflare/agent-skills-discovery-rfc"
	DocUCP          = "https://github.com/Universal-Commerce-Protocol/ucp"
	DocOrganization = "https://developers.google.com/search/docs/appearance/structured-data/organization"
	DocAIFeatures   = "https://developers.google.com/search/docs/appearance/ai-features"
	DocARIA         = "https://www.w3.org/TR/using-aria/"
)

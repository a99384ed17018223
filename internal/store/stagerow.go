package store

import (
	"cmp"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/aggregate"
	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/base/enum"
	"github.com/crawlsight/crawlsight/internal/model/crawlresult"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// A stageRow holds what the views and the dashboard show of one stage's result.
type stageRow struct {
	runKey
	URL        string `ch:"url"`
	Stage      string `ch:"stage"`
	Precedence uint64 `ch:"precedence"`
	Template   string `ch:"template"`
	// HasResultRow is false only for rows from before migration 11.
	HasResultRow bool `ch:"has_result_row"`

	Source         string     `ch:"source"`
	Referrer       string     `ch:"referrer"`
	Outcome        string     `ch:"outcome"`
	Reason         string     `ch:"reason"`
	FetchedAt      time.Time  `ch:"fetched_at"`
	Status         uint16     `ch:"status"`
	ContentType    string     `ch:"content_type"`
	RedirectTo     string     `ch:"redirect_to"`
	FirstByteMS    uint32     `ch:"first_byte_ms"`
	BodyBytes      uint64     `ch:"body_bytes"`
	Truncated      bool       `ch:"truncated"`
	IsHTML         bool       `ch:"is_html"`
	Title          string     `ch:"title"`
	H1             string     `ch:"h1"`
	Lead           string     `ch:"lead"`
	Canonical      string     `ch:"canonical"`
	Words          uint32     `ch:"words"`
	TextHash       uint64     `ch:"text_hash"`
	JSONLDTypes    []string   `ch:"json_ld_types"`
	Directives     []string   `ch:"directives"`
	NoindexFor     []string   `ch:"noindex_for"`
	NosnippetFor   []string   `ch:"nosnippet_for"`
	NosnippetShare float32    `ch:"nosnippet_share"`
	CanonicalTo    string     `ch:"canonical_to"`
	Forwards       bool       `ch:"forwards"`
	Paywalled      bool       `ch:"paywalled"`
	Published      *time.Time `ch:"published"`
	Modified       *time.Time `ch:"modified"`

	Author         string            `ch:"author"`
	Lang           string            `ch:"lang"`
	Description    string            `ch:"description"`
	ArticleSection string            `ch:"article_section"`
	Extracted      map[string]string `ch:"extracted"`
	Headers        map[string]string `ch:"headers"`

	candidateColumns
	accessColumns
	renderColumns
	probeColumns
	backoffColumns
}

func (r RunRows) stageRow(result *pb.StageResult) stageRow {
	row := stageRow{
		runKey:        r.key,
		URL:           result.Url,
		Stage:         enum.Stages.Name(result.Stage),
		Template:      result.Template,
		Precedence:    precedenceOf(result),
		HasResultRow:  true,
		FetchedAt:     result.ObservedAt.AsTime(),
		NoindexFor:    result.NoindexFor,
		NosnippetFor:  result.NosnippetFor,
		accessColumns: columnsOfAccess(result.Access),
		probeColumns:  columnsOfProbes(result.Probes),
	}
	if result.Stage == pb.Stage_STAGE_PROBE || result.Stage == pb.Stage_STAGE_SITEMAP_FILE {
		row.candidateColumns = columnsOfCandidates(result.Candidates)
	}
	if result.Page != nil {
		row.setResponse(result.Page)
	}
	if result.Render != nil {
		row.setRender(result.Render)
	}
	row.Assets = aggregate.AssetsOf(result)
	return row
}

func (row *stageRow) setResponse(page *pb.PageFetched) {
	row.Source = enum.Sources.Name(page.Discovered.GetSource())
	row.Referrer = page.Discovered.GetReferrer()
	row.Outcome = enum.Outcomes.Name(page.Outcome)
	row.Reason = page.Reason
	row.Status = uint16(page.Status)
	row.ContentType = page.ContentType
	row.RedirectTo = crawlresult.RedirectTarget(page)
	row.FirstByteMS = uint32(page.FirstByte.AsDuration().Milliseconds())
	row.BodyBytes = page.BodyBytes
	row.Truncated = page.Truncated
	row.backoffColumns = columnsOfBackoffs(page.Backoffs)
	row.Directives = rules.QuotedDirectives(page)
	row.CanonicalTo = crawlresult.Canonical(page)
	row.Published = storableTime(page.Facts.GetPublished())
	row.Modified = modifiedOf(page)
	row.Extracted, row.Headers = page.Extracted, page.KeptHeaders
	if page.Facts != nil {
		row.setFacts(page.Facts)
	}
}

func modifiedOf(page *pb.PageFetched) *time.Time {
	return storableTime(cmp.Or(page.Facts.GetModified(), page.Facts.GetPublished(), page.LastModified))
}

func (row *stageRow) setFacts(facts *pb.PageFacts) {
	row.IsHTML = true
	row.Title = facts.Title
	row.H1 = facts.H1
	row.Lead = facts.Lead
	row.Author, row.Lang = facts.Author, facts.Lang
	row.Description, row.ArticleSection = facts.Description, facts.Section
	row.Canonical = facts.Canonical
	row.Forwards = facts.Forwards
	row.Paywalled = facts.Paywall.GetClosed()
	row.Words = facts.Words
	row.TextHash = facts.TextHash
	row.JSONLDTypes = facts.JsonLd.GetTypes()
	row.NosnippetShare = float32(facts.NosnippetGoogle.GetTextShare())
}

package store

import (
	"context"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/crawlsight/crawlsight/internal/base/enum"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// fillResultRows is migration 12. Before it, scoring read columns of stage_results. It rebuilds whole results from
// those columns for the runs that have not ended, so that they can be resumed and scored.
// It is written in Go because SQL cannot encode protobuf.
func (s *Store) fillResultRows(ctx context.Context) error {
	// The query below is slow to plan, and a new database has nothing to convert.
	if runs, err := scalar[uint64](ctx, s.conn, "SELECT count() FROM run_log"); err != nil || runs == 0 {
		return err
	}
	// A resultRow also has the columns that later migrations add.
	type rowAt12 struct {
		RunID      string   `ch:"run_id"`
		URL        string   `ch:"url"`
		Stage      string   `ch:"stage"`
		Precedence uint64   `ch:"precedence"`
		IsRedirect bool     `ch:"is_redirect"`
		PointsTo   string   `ch:"points_to"`
		Licenses   []string `ch:"licenses"`
		Result     []byte   `ch:"result"`
	}
	results := rowBuffer[rowAt12]{conn: s.conn, table: "result_rows"}
	err := scan(Streaming(ctx), s.conn, func(old *oldStageRow) error {
		result, err := old.result()
		if err != nil {
			return err
		}
		r, err := newResultRow(old.RunID, result)
		if err != nil {
			return err
		}
		return results.add(ctx, rowAt12{
			r.RunID, r.URL, r.Stage, r.Precedence, r.IsRedirect, r.PointsTo, r.Licenses, r.Result,
		})
	}, `
		WITH unfinished AS (SELECT run_id FROM run_log FINAL WHERE state IN ('crawling', 'interrupted'))
		SELECT * EXCEPT file_key
		FROM (
			SELECT *, (run_id, url, toString(stage)) AS file_key
			FROM stage_results FINAL
			WHERE run_id IN unfinished AND NOT has_result_row
		) AS result
		LEFT JOIN (
			SELECT (run_id, replaceOne(url, '#survey', ''), if(kind = 'survey', 'survey', 'site_file')) AS file_key,
				toString(kind) AS file_kind, toString(state) AS file_state, reason AS file_reason, body AS file_body
			FROM file_log FINAL
			WHERE run_id IN unfinished
			UNION ALL
			SELECT (run_id, url, 'robots_file'), '', toString(state), reason, body
			FROM robots_log FINAL
			WHERE run_id IN unfinished
		) AS file USING file_key`)
	if err != nil {
		return err
	}
	return results.flush(ctx)
}

// An oldStageRow is a row of stage_results, with the columns that are no longer written and the file it describes.
type oldStageRow struct {
	stageRow
	ContentSignal  []string `ch:"content_signal"`
	MayNeedScripts bool     `ch:"may_need_scripts"`
	IsArticle      bool     `ch:"is_article"`
	Platforms      []string `ch:"platforms"`
	ReplyLink      string   `ch:"reply_link"`
	Features       uint16   `ch:"features"`
	SignalNames    []string `ch:"signals.name"`
	SignalValues   []string `ch:"signals.value"`
	SignalQuotes   []string `ch:"signals.quote"`

	Unmeasured   []bool    `ch:"candidates.unmeasured"`
	Undocumented []bool    `ch:"candidates.undocumented"`
	Bases        []string  `ch:"candidates.basis"`
	SiteWide     []bool    `ch:"candidates.site_wide"`
	Observed     []string  `ch:"candidates.observed"`
	Snippets     []string  `ch:"candidates.snippet"`
	Lines        []uint32  `ch:"candidates.line"`
	Credits      []float32 `ch:"candidates.credit"`

	FileKind   string `ch:"file_kind"`
	FileState  string `ch:"file_state"`
	FileReason string `ch:"file_reason"`
	FileBody   []byte `ch:"file_body"`
}

func (old *oldStageRow) result() (*pb.StageResult, error) {
	result := &pb.StageResult{
		Url: old.URL, Stage: enum.Stages.Value(old.Stage), ObservedAt: timestamppb.New(old.FetchedAt),
		Template: old.Template, NoindexFor: old.NoindexFor, NosnippetFor: old.NosnippetFor,
		Candidates: old.candidates(), BlockedAssets: old.Assets,
	}
	for i, c := range result.Candidates {
		c.Unmeasured = old.Unmeasured[i]
		c.Undocumented = old.Undocumented[i]
		c.Basis = enum.Bases.Value(old.Bases[i])
		c.SiteWide = old.SiteWide[i]
		c.Observed = old.Observed[i]
		c.Snippet = old.Snippets[i]
		c.Line = old.Lines[i]
		c.Credit = old.Credits[i]
	}
	for i, crawlers := range old.Crawlers {
		result.Access = append(result.Access, &pb.Access{
			Crawlers: crawlers, Allowed: old.Allowed[i], Certain: old.Certain[i],
			Via: old.Via[i], Line: old.AccessLines[i], Rule: old.AccessRules[i],
		})
	}
	for i, agent := range old.Agents {
		result.Probes = append(result.Probes, &pb.Probe{
			Agent: agent, Outcome: enum.ProbeOutcomes.Value(old.ProbeOutcomes[i]), Status: uint32(old.ProbeStatuses[i]),
			Title: old.ProbeTitles[i], H1: old.ProbeH1s[i], Words: old.ProbeWords[i],
			Wall: &pb.Wall{Kind: enum.WallKinds.Value(old.Walls[i]), Vendor: old.Vendors[i]},
		})
	}
	switch result.Stage {
	case pb.Stage_STAGE_ELIGIBILITY:
		result.Page = old.page()
	case pb.Stage_STAGE_RENDER:
		result.Render = &pb.PageRendered{
			Outcome:  enum.RenderOutcomes.Value(old.Outcome),
			Rendered: &pb.PageFacts{Title: old.Title, H1: old.H1, Words: old.Words},
		}
	case pb.Stage_STAGE_ROBOTS_FILE:
		file := RobotsFile{URL: old.URL, State: old.FileState, Reason: old.FileReason, Body: string(old.FileBody)}
		result.Robots = file.snapshot()
	case pb.Stage_STAGE_SITE_FILE:
		result.File = &pb.SiteFile{
			Url: old.URL, Check: enum.Checks.Value(old.FileKind), State: enum.FileStates.Value(old.FileState),
			Reason: old.FileReason, Body: old.FileBody,
		}
	case pb.Stage_STAGE_SURVEY:
		result.Survey = &pb.Survey{}
		return result, proto.Unmarshal(old.FileBody, result.Survey)
	default:
	}
	return result, nil
}

func (old *oldStageRow) page() *pb.PageFetched {
	page := &pb.PageFetched{
		Discovered:      &pb.UrlDiscovered{Url: old.URL, Source: enum.Sources.Value(old.Source), Referrer: old.Referrer},
		Outcome:         enum.Outcomes.Value(old.Outcome),
		Status:          uint32(old.Status),
		RedirectTo:      old.RedirectTo,
		CanonicalHeader: old.CanonicalTo,
		ContentSignal:   old.ContentSignal,
		Platforms:       old.Platforms,
		ReplyLink:       old.ReplyLink,
	}
	if old.IsHTML {
		page.Facts = old.minimalFacts()
		page.IsStory = old.hasFeature("story")
	}
	for i, name := range old.SignalNames {
		value := old.SignalValues[i]
		tag := &pb.MetaTag{Name: strings.TrimPrefix(name, "meta "), Content: value, Source: old.SignalQuotes[i]}
		switch name {
		case "Content-Signal", "paywall": // both have a column
		case "X-Robots-Tag":
			page.XRobotsTag = append(page.XRobotsTag, value)
		case "Content-Usage":
			page.ContentUsage = append(page.ContentUsage, value)
		case "TDM-Reservation":
			page.TdmReservation = append(page.TdmReservation, value)
		case "license":
			page.Licenses = append(page.Licenses, value)
		case "tdm-reservation":
			page.Facts.TdmReservation = tag
		case "inline license":
			page.Facts.InlineLicense = value
		default:
			page.Facts.RobotsMeta = append(page.Facts.RobotsMeta, tag)
		}
	}
	return page
}

// hasFeature reads one bit of the features column.
func (old *oldStageRow) hasFeature(name string) bool {
	bits := []string{
		"html", "content", "controls", "fields", "json-ld", "rich types", "product", "price", "cart", "webmcp",
		"login form", "local business", "story", "known markup",
	}
	return old.Features&(1<<slices.Index(bits, name)) != 0
}

// minimalFacts returns just enough facts to derive the same columns again.
func (old *oldStageRow) minimalFacts() *pb.PageFacts {
	oneIf := func(condition bool) uint32 {
		if condition {
			return 1
		}
		return 0
	}
	facts := &pb.PageFacts{
		Title: old.Title, H1: old.H1, Words: old.Words, TextHash: old.TextHash, Forwards: old.Forwards,
		Scripts:         oneIf(old.MayNeedScripts),
		NosnippetGoogle: &pb.NosnippetCoverage{TextShare: float64(old.NosnippetShare)},
		Paywall:         &pb.Paywall{Closed: old.Paywalled},
		HasCart:         old.hasFeature("cart"),
		HasWebMcp:       old.hasFeature("webmcp"),
		Controls: &pb.Controls{
			All:         oneIf(old.hasFeature("controls")),
			Fields:      oneIf(old.hasFeature("fields")),
			HasPassword: old.hasFeature("login form"),
		},
		JsonLd: &pb.JsonLd{
			Valid:        oneIf(old.hasFeature("json-ld")),
			Incomplete:   !old.hasFeature("known markup"),
			SellsProduct: old.hasFeature("product"),
			HasPrice:     old.hasFeature("price"),
		},
	}
	if !old.hasFeature("content") {
		facts.ClientRedirect = "a redirect"
	}
	if old.hasFeature("rich types") {
		facts.JsonLd.Types = old.JSONLDTypes
	}
	if old.hasFeature("local business") {
		facts.JsonLd.Identity = &pb.Identity{Kind: pb.IdentityKind_IDENTITY_KIND_LOCAL_BUSINESS, HasAddress: true}
	}
	if old.IsArticle {
		facts.Article = &pb.Article{}
	}
	if old.Published != nil {
		facts.Published = timestamppb.New(*old.Published)
	}
	return facts
}

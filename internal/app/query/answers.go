package query

import (
	"context"
	"fmt"

	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/pkg/bots"
)

// AnswersQuery requests the URLs of a site with one engine's answers.
type AnswersQuery struct {
	StatusQuery
	Engine  string `query:"engine" default:"google-search" maxLength:"100" doc:"The id of an engine, such as chatgpt"`
	Answer  string `query:"answer" enum:"yes,limited,no,unknown"`
	Layer   string `query:"layer" enum:"allowed,served,readable,index,quote" doc:"Apply answer to this step alone"`
	Step    string `query:"step" enum:"allowed,served,readable,index,quote" doc:"The step that decides the answer"`
	Cause   string `query:"cause" maxLength:"100" doc:"The cause that decides the answer"`
	Section string `query:"section" maxLength:"10000" doc:"A heat map section, such as /news/, or its name in any case"`
	Segment string `query:"segment" maxLength:"200"`
	Search  string `query:"q" maxLength:"10000" doc:"A part of the URL, in any case"`
	After   string `query:"after" maxLength:"10000" doc:"The next field of an earlier response"`
}

// Answers is a part of the list of a site's URLs that are intended for indexing, as they are known now.
type Answers struct {
	Site   string             `json:"site"`
	Engine bots.Engine        `json:"engine"`
	URLs   []store.AnswerLine `json:"urls"`
	Next   string             `json:"next,omitempty"`
}

// Answers lists the URLs that match a query.
func (r Reader) Answers(ctx context.Context, query AnswersQuery) (*Answers, error) {
	engine, isKnown := bots.LookupEngine(query.Engine)
	if !isKnown {
		var ids []string
		for _, e := range bots.Engines() {
			ids = append(ids, e.ID)
		}
		return nil, BadQuery(fmt.Sprintf("there is no engine %q; there are %s", query.Engine, text.List(ids)))
	}
	site, err := r.Site(ctx, query.Name)
	if err != nil {
		return nil, err
	}
	lines, err := r.Store.Answers(ctx, site, store.AnswerFilter{
		Engine: engine.ID, Answer: query.Answer, Layer: query.Layer, Step: query.Step, Cause: query.Cause,
		Section: query.Section, Segment: query.Segment, Search: searchWords(query.Search), After: query.After,
	}, r.pageSize()+1)
	list := &Answers{Site: site.Name, Engine: engine}
	list.URLs = append([]store.AnswerLine{}, lines[:min(len(lines), r.pageSize())]...)
	if len(lines) > len(list.URLs) {
		list.Next = list.URLs[len(list.URLs)-1].URL
	}
	return list, err
}

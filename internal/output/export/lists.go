package export

import (
	"cmp"
	"context"
	"io"
	"strings"
	"time"

	"github.com/crawlsight/crawlsight/internal/app/query"
	"github.com/crawlsight/crawlsight/internal/output/tabular"
)

// A List says how to write all the parts of a paged query's result as rows.
type List[In, Out any] struct {
	columns string
	rows    func(ctx context.Context, part Out, add func(...any)) error
	// next changes a query to ask for the part after this one. It reports whether there is one.
	next func(q *In, part Out) bool
}

// WriteCSV writes a part that has been read, and all that follow it.
func (l List[In, Out]) WriteCSV(
	ctx context.Context, out io.Writer, q In, part Out, read func(context.Context, In) (Out, error),
) error {
	w := tabular.New("csv", out)
	err := w.Columns(strings.Fields(l.columns))
	add := func(values ...any) {
		if err == nil {
			err = w.Row(values)
		}
	}
	for err == nil {
		if rowsErr := l.rows(ctx, part, add); rowsErr != nil || err != nil {
			return cmp.Or(err, rowsErr)
		}
		if !l.next(&q, part) {
			return w.Close()
		}
		part, err = read(ctx, q)
	}
	return err
}

func nextPage(paged *query.Paged, paging query.Paging) bool {
	paged.Page = paging.Page + 1
	return paging.More
}

func nextAfter(after *string, next string) bool {
	*after = next
	return next != ""
}

// orNil leaves the cell of a zero time empty.
func orNil(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t
}

// Sites has a row for each site.
var Sites = List[query.SitesQuery, *query.Sites]{
	"name url search ai open_alerts",
	func(_ context.Context, part *query.Sites, add func(...any)) error {
		for _, s := range part.Sites {
			add(s.Name, s.URL, s.Scores.Search.After, s.Scores.AI.After, len(s.OpenAlerts))
		}
		return nil
	},
	func(q *query.SitesQuery, part *query.Sites) bool { return nextPage(&q.Paged, part.Paging) },
}

// Runs has a row for each of a site's runs.
var Runs = List[query.HistoryQuery, *query.History]{
	"run started_at state pages search ai failures warnings",
	func(_ context.Context, part *query.History, add func(...any)) error {
		for _, r := range part.Runs {
			if r.Recheck == nil {
				add(r.ID, r.StartedAt, string(r.State), r.Pages, r.Search, r.AI, r.Failures, r.Warnings)
			}
		}
		return nil
	},
	func(q *query.HistoryQuery, part *query.History) bool { return nextPage(&q.Paged, part.Paging) },
}

// Answers has a row for each URL.
var Answers = List[query.AnswersQuery, *query.Answers]{
	"url engine answer step basis reason id cause intended checked_at last_visit",
	func(_ context.Context, part *query.Answers, add func(...any)) error {
		for _, u := range part.URLs {
			add(u.URL, part.Engine.ID, u.Answer, u.Step, u.Basis, u.Reason, u.Rule, u.Cause, u.Intended,
				u.CheckedAt, u.LastVisit)
		}
		return nil
	},
	func(q *query.AnswersQuery, part *query.Answers) bool { return nextAfter(&q.After, part.Next) },
}

// Articles has a row for each watched article.
var Articles = List[query.ArticlesQuery, *query.Articles]{
	"url title status published_at seen_at checked_at",
	func(_ context.Context, part *query.Articles, add func(...any)) error {
		for _, a := range part.Articles {
			add(a.URL, a.Title, string(a.Status), orNil(a.PublishedAt), a.SeenAt, orNil(a.CheckedAt))
		}
		return nil
	},
	func(q *query.ArticlesQuery, part *query.Articles) bool { return nextPage(&q.Paged, part.Paging) },
}

// Alerts has a row for each alert.
var Alerts = List[query.AlertsQuery, *query.Alerts]{
	"raised_at site kind title state",
	func(_ context.Context, part *query.Alerts, add func(...any)) error {
		for _, a := range part.Alerts {
			add(a.RaisedAt, a.Site, string(a.Kind), a.Title, a.State)
		}
		return nil
	},
	func(q *query.AlertsQuery, part *query.Alerts) bool { return nextPage(&q.Paged, part.Paging) },
}

// Issues has a row for each of a run's issues.
var Issues = List[query.OverviewQuery, *query.Overview]{
	"id cause title status severity pages example observed snippet fix intended first_seen",
	func(_ context.Context, part *query.Overview, add func(...any)) error {
		for _, c := range part.Causes {
			f := c.Example
			add(c.ID, f.Cause, f.Title, string(c.Status), c.Severity, c.Pages, f.Location.URL,
				f.Evidence.Observed, f.Evidence.Snippet, f.Recommendation, f.Intended, orNil(c.FirstSeen))
		}
		return nil
	},
	func(q *query.OverviewQuery, part *query.Overview) bool { return nextPage(&q.Paged, part.Paging) },
}

// Engines has a row for each engine and section.
var Engines = List[query.EnginesQuery, *query.Engines]{
	"section engine yes limited no unknown inferred intended",
	func(_ context.Context, part *query.Engines, add func(...any)) error {
		for i, section := range part.Sections {
			for _, row := range part.Rows {
				t := row.Cells[i]
				add(section.Name, row.Engine, t.Yes, t.Limited, t.No, t.Unknown, t.Inferred+t.InferredNo, t.Intended)
			}
		}
		return nil
	},
	func(q *query.EnginesQuery, part *query.Engines) bool { return nextPage(&q.Paged, part.Paging) },
}

// Crawlers has a row for each crawler and section.
var Crawlers = List[query.HeatMapQuery, *query.HeatMap]{
	"section crawler allowed blocked unknown probed walled",
	func(_ context.Context, part *query.HeatMap, add func(...any)) error {
		for i, section := range part.Sections {
			for _, row := range part.Crawlers {
				c := row.Cells[i]
				add(section.Name, row.Token, c.Allowed, c.Blocked, c.Unknown, c.Probed, c.Walled)
			}
		}
		return nil
	},
	func(q *query.HeatMapQuery, part *query.HeatMap) bool { return nextPage(&q.Paged, part.Paging) },
}

const pageColumns = "url title status outcome search ai failures warnings"

// addPages ends the list with the known URLs that the run did not fetch.
func addPages(ctx context.Context, part *query.Pages, add func(...any)) error {
	for _, p := range part.Pages {
		add(p.URL, p.Title, p.Status, p.Outcome, p.Search, p.AI, p.Failures, p.Warnings)
	}
	if part.Next != "" || part.Unfetched == nil {
		return nil
	}
	return part.Unfetched.Each(ctx, part.Unfetched.Total, func(url string) error {
		add(url, "", nil, "not_fetched", nil, nil, nil, nil)
		return ctx.Err()
	})
}

func addCausePages(ctx context.Context, part *query.CausePages, add func(...any)) error {
	for _, r := range part.Requested {
		add(r.URL, "", nil, "in_logs", nil, nil, nil, nil)
	}
	return addPages(ctx, &part.Pages, add)
}

func nextOfCause(n *query.Narrowing, paged *query.Paged, part *query.CausePages) bool {
	if part.Paging != nil {
		return nextPage(paged, *part.Paging)
	}
	n.Before = ""
	return nextAfter(&n.After, part.Next)
}

// Pages has a row for each of a run's pages.
var Pages = List[query.PagesQuery, *query.Pages]{
	pageColumns, addPages,
	func(q *query.PagesQuery, part *query.Pages) bool {
		q.Before = ""
		return nextAfter(&q.After, part.Next)
	},
}

// CausePages has a row for each page of a run's issue.
var CausePages = List[query.CauseQuery, *query.CausePages]{
	pageColumns, addCausePages,
	func(q *query.CauseQuery, part *query.CausePages) bool {
		return nextOfCause(&q.Narrowing, &q.Paged, part)
	},
}

// SiteCausePages is CausePages for a site's last run that has the issue.
var SiteCausePages = List[query.SiteCauseQuery, *query.CausePages]{
	pageColumns, addCausePages,
	func(q *query.SiteCauseQuery, part *query.CausePages) bool {
		return nextOfCause(&q.Narrowing, &q.Paged, part)
	},
}

// Links has a row for each link to a URL, or from it.
var Links = List[query.LinksQuery, *query.Links]{
	"url anchor kind rel position by_script status",
	func(_ context.Context, part *query.Links, add func(...any)) error {
		for _, l := range part.Links {
			add(l.URL, l.Anchor, l.Kind, l.Rel, l.Position, l.ByScript, l.Status)
		}
		return nil
	},
	func(q *query.LinksQuery, part *query.Links) bool { return nextPage(&q.Paged, part.Paging) },
}

// Orphans has a row for each orphan.
var Orphans = List[query.StructureQuery, *query.Structure]{
	"url",
	func(_ context.Context, part *query.Structure, add func(...any)) error {
		for _, url := range part.Orphans {
			add(url)
		}
		return nil
	},
	func(q *query.StructureQuery, part *query.Structure) bool { return nextPage(&q.Paged, part.Paging) },
}

// ChangedPages has a row for each page of a change.
var ChangedPages = List[query.ChangeQuery, *query.ChangedPages]{
	"url kind id title",
	func(_ context.Context, part *query.ChangedPages, add func(...any)) error {
		for _, url := range part.URLs {
			add(url, string(part.Change.Kind), part.Change.ID, part.Change.Title)
		}
		return nil
	},
	func(q *query.ChangeQuery, part *query.ChangedPages) bool { return nextAfter(&q.After, part.Next) },
}

package webui

import (
	"fmt"
	"html"
	"html/template"
	"maps"
	"net/url"
	"reflect"
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
)

// setParams sets name and value pairs in a query. A zero value removes the parameter.
func setParams(query url.Values, pairs []any) url.Values {
	for i := 0; i+1 < len(pairs); i += 2 {
		name, value := pairs[i].(string), pairs[i+1]
		query.Del(name)
		if !reflect.ValueOf(value).IsZero() {
			query.Set(name, fmt.Sprint(value))
		}
	}
	return query
}

func hrefAttribute(u url.URL) template.HTMLAttr {
	return template.HTMLAttr(`href="` + html.EscapeString(u.String()) + `"`)
}

// href returns the href attribute for a dashboard path and its query parameters. The name "#" sets the fragment.
func href(path string, pairs ...any) template.HTMLAttr {
	path, rawQuery, _ := strings.Cut(path, "?")
	query, _ := url.ParseQuery(rawQuery) // runPath has written it
	query = setParams(query, pairs)
	fragment := query.Get("#")
	query.Del("#")
	return hrefAttribute(url.URL{Path: path, RawQuery: query.Encode(), Fragment: fragment})
}

// runPath returns the path of one of a run's pages. It stays within the run's segment.
func runPath(run report.Run, rest ...string) string {
	path := "/runs/" + run.ID
	for _, segment := range rest {
		path += "/" + segment
	}
	if run.Segment != "" {
		path += "?segment=" + url.QueryEscape(run.Segment)
	}
	return path
}

// With returns the href attribute for this page with some parameters changed. It resets the paging.
func (p Page) With(pairs ...any) template.HTMLAttr {
	query := setParams(p.URL.Query(), append([]any{"page", "", "after", "", "before", ""}, pairs...))
	return hrefAttribute(url.URL{Path: p.URL.Path, RawQuery: query.Encode()})
}

// Param returns one of the page's parameters.
func (p Page) Param(name string) string { return p.URL.Query().Get(name) }

// An Option is a choice in a select element.
type Option struct {
	Value, Label string
	Selected     bool
}

// Options returns the choices for a parameter, from value and label pairs.
func (p Page) Options(name string, pairs ...string) (options []Option) {
	for i := 0; i+1 < len(pairs); i += 2 {
		options = append(options, Option{pairs[i], pairs[i+1], p.Param(name) == pairs[i]})
	}
	return options
}

// Download returns the href attribute of this page's list as a file, with the same filters.
func (p Page) Download() template.HTMLAttr {
	query := setParams(p.URL.Query(), []any{"page", "", "after", "", "before", ""})
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	path := p.URL.Path
	if path == "/" {
		path = "/sites"
	}
	return hrefAttribute(url.URL{Path: "/api/v1/csv" + path, RawQuery: query.Encode()})
}

// SiteCausePath returns the path of an issue in the last run of a site that has it. The site may be given by a run.
func SiteCausePath(site, rule, cause string) string {
	return "/site/causes/" + rule + "/" + cause + "?name=" + url.QueryEscape(site)
}

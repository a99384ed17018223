package ingest

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
	"github.com/crawlsight/crawlsight/internal/model/urlscope"
)

// maxLoggedHosts bounds the memory that made-up Host headers can take.
const maxLoggedHosts = 1000

// A hostFilter separates the site's lines from the lines of a server's other sites.
type hostFilter struct {
	site weburl.URL
	// twin is the same site with www, or without.
	twin    weburl.URL
	aliases []string
	// logged is keyed by the host as the log spells it.
	logged map[string]*loggedHost

	siteLines, twinLines, otherLines uint64
}

type loggedHost struct {
	host  string // the site's or the twin's host, or "" for another site
	lines uint64
}

func newHostFilter(site weburl.URL, aliases []string) *hostFilter {
	h := &hostFilter{site: site, aliases: aliases, logged: map[string]*loggedHost{}}
	if twin, exists := urlscope.Twin(site); exists {
		h.twin = twin
	}
	return h
}

// match counts a line, and returns the site's or the twin's host. The host is empty if the line has none.
func (h *hostFilter) match(logged []byte) (host string, isOfSite bool) {
	if len(logged) == 0 {
		h.siteLines++
		return "", true
	}
	s := h.logged[string(logged)]
	if s == nil {
		s = &loggedHost{host: h.resolve(string(logged))}
		if len(h.logged) < maxLoggedHosts {
			h.logged[string(logged)] = s
		}
	}
	s.lines++
	switch s.host {
	case "":
		h.otherLines++
	case h.site.Host:
		h.siteLines++
	default:
		h.twinLines++
	}
	return s.host, s.host != ""
}

// resolve ignores the port, which often belongs to a server behind the public one.
func (h *hostFilter) resolve(logged string) string {
	name := strings.TrimSuffix(strings.ToLower(weburl.URL{Host: logged}.Hostname()), ".")
	isAlias := slices.ContainsFunc(h.aliases, func(alias string) bool { return strings.EqualFold(alias, name) })
	switch {
	case name == h.site.Hostname() || isAlias:
		return h.site.Host
	case name == h.twin.Hostname():
		return h.twin.Host
	}
	return ""
}

func (h *hostFilter) hasOnlyOthers() bool { return h.otherLines > 0 && h.siteLines+h.twinLines == 0 }

// topOthers returns the other sites' hosts that have the most lines.
func (h *hostFilter) topOthers() (names []string) {
	const maxNames = 3
	byLines := func(a, b string) int {
		return cmp.Or(cmp.Compare(h.logged[b].lines, h.logged[a].lines), cmp.Compare(a, b))
	}
	for _, name := range slices.SortedFunc(maps.Keys(h.logged), byLines) {
		if h.logged[name].host == "" && len(names) < maxNames {
			names = append(names, text.Clip(name, 100))
		}
	}
	return names
}

package webui

// This file makes a site's URLs, sections and text readable.

import (
	"cmp"
	"strings"

	"github.com/crawlsight/crawlsight/internal/analysis/report"
	"github.com/crawlsight/crawlsight/internal/analysis/templates"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/base/weburl"
)

// escapeControl spells out the characters that would hide or reorder a part of the evidence.
func escapeControl(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		lines[i] = text.EscapeControl(line)
	}
	return strings.Join(lines, "\n")
}

// shortURL returns a URL without the run's own origin, and with percent-encoded letters decoded.
func shortURL(run report.Run, address string) string {
	if path, onSite := strings.CutPrefix(address, run.Site+"/"); onSite {
		address = "/" + path
	}
	const maxRunes = 200
	return elideMiddle(maxRunes, readable(address))
}

// readable decodes percent-encoded letters. The result still works as a filter value.
func readable(address string) string { return text.EscapeControl(weburl.Readable(address)) }

// elideMiddle shortens s in the middle, since similar names tend to differ at their ends.
func elideMiddle(maxRunes int, s string) string {
	if letters := []rune(s); len(letters) > maxRunes {
		return string(letters[:maxRunes/2-1]) + "…" + string(letters[len(letters)-maxRunes/2:])
	}
	return s
}

// columnName returns the heading of a section in the heat map.
// It drops the slashes, so that a right-to-left name reads in its own direction.
func columnName(section string) string {
	const maxRunes = 28
	return cmp.Or(elideMiddle(maxRunes, strings.Trim(shortURL(report.Run{}, section), "/")), "Top level")
}

func originOf(address string) (string, error) {
	u, err := weburl.Parse(address)
	return u.Origin(), err
}

func templateName(run report.Run, template string) string {
	_, host, _ := strings.Cut(run.Site, "://")
	return readable(templates.Label(template, host))
}

func listTemplates(paths []string) string {
	var names []string
	for _, path := range paths {
		names = append(names, templates.Label(path, ""))
	}
	return readable(text.List(names))
}

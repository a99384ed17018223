package webui

// This file lays out a page before and after rendering, and a file before and after a fix.

import (
	"strings"

	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/base/text"
	"github.com/crawlsight/crawlsight/internal/store"
)

// A renderRow is one part of a page, before and after rendering.
type renderRow struct {
	Name, Raw, Rendered string
	Differs             bool
}

func compareRender(raw *store.Facts, render *store.Render) (parts []renderRow) {
	texts := func(f *store.Facts) []string {
		types := strings.Join(f.JSONLDTypes, ", ")
		directives := escapeControl(strings.Join(f.Directives, "\n"))
		return []string{f.Title, f.H1, f.Lead, text.Count(f.Words, "word"), f.Canonical, types, directives}
	}
	before, after := texts(raw), texts(raw)
	if render != nil && render.Facts != nil {
		after = texts(render.Facts)
	}
	for i, name := range []string{"Title", "H1", "Lead", "Main text", "Canonical", "JSON-LD", "Directives"} {
		parts = append(parts, renderRow{name, before[i], after[i], before[i] != after[i]})
	}
	return parts
}

// diffLines returns the lines of a unified diff without its headers.
// If preview is a whole new file, every line is added.
func diffLines(preview string) (lines []diff.Line) {
	_, hunks, isDiff := strings.Cut(preview, "\n@@")
	hunks = "@@" + hunks
	if !isDiff {
		hunks = "+" + strings.ReplaceAll(strings.TrimSpace(preview), "\n", "\n+")
	}
	for line := range strings.Lines(hunks) {
		if line = strings.TrimRight(line, "\r\n"); line != "" && strings.ContainsAny(line[:1], "+- ") {
			lines = append(lines, diff.Line{Op: line[:1], Text: line[1:]})
		}
	}
	return lines
}

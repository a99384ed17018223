//go:build conformance

package robotstxt_test

import (
	"strings"
	"testing"

	"github.com/crawlsight/crawlsight/internal/testenv/corpus"
	"github.com/crawlsight/crawlsight/pkg/robotstxt"
)

func TestConformanceWithGooglesCases(t *testing.T) {
	cases := corpus.Records[struct {
		Group, URL, Agent string
		Robots            []byte `json:"robots_base64"`
		Allowed           bool
	}](t, "robots-google.jsonl")
	for _, c := range cases {
		// Google's matcher takes the path as it is given, without escaping it.
		_, afterScheme, _ := strings.Cut(c.URL, "://")
		path := ""
		if start := strings.IndexAny(afterScheme, "/?;"); start >= 0 {
			path, _, _ = strings.Cut("/"+strings.TrimPrefix(afterScheme[start:], "/"), "#")
		}
		if got := robotstxt.Parse(c.Robots).Group(c.Agent).Check(path); got.Allowed != c.Allowed {
			t.Errorf("%s: %q for %s: got %+v in %q", c.Group, c.Agent, c.URL, got, c.Robots)
		}
	}
	t.Logf("%d verdicts", len(cases))
}

func TestConformanceWithGoogleOnRealFiles(t *testing.T) {
	files := corpus.Records[struct {
		File    string
		Paths   []string
		Allowed map[string]string
	}](t, "robots-real.jsonl")
	verdicts := 0
	for _, f := range files {
		file := robotstxt.Parse(corpus.Read(t, corpus.Glob(t, "robots-real/"+f.File)[0]))
		for agent, digits := range f.Allowed {
			group := file.Group(agent)
			for i, path := range f.Paths {
				if got := group.Check(path); got.Allowed != (digits[i] == '1') {
					t.Errorf("%s: %s for %s: got %+v", f.File, agent, path, got)
				}
				verdicts++
			}
		}
	}
	t.Logf("%d verdicts in %d files", verdicts, len(files))
}

package bots

import (
	"cmp"
	_ "embed"
	"slices"
	"sync"

	"go.yaml.in/yaml/v3"
)

// An Engine is a search engine or an AI assistant, as people know it.
type Engine struct {
	ID   string `json:"id"   yaml:"id"`
	Name string `json:"name" yaml:"name"`
	// Crawler fetches its pages. Token is its name in robots.txt and in directives, which is usually the same.
	Crawler string `json:"crawler" yaml:"crawler"`
	Token   string `json:"token"   yaml:"token"`
	// UserFetcher fetches a page when a user asks about it.
	UserFetcher string `json:"user_fetcher,omitempty" yaml:"user_fetcher"`
	// RunsScripts is false unless its operator documents that the crawler runs JavaScript.
	RunsScripts bool `json:"runs_scripts" yaml:"runs_scripts"`
	// Answers means that it writes answers from pages, and does not only list them.
	Answers  bool     `json:"answers"            yaml:"answers"`
	Snippets Snippets `json:"snippets,omitempty" yaml:"snippets"`
}

// Snippets says what nosnippet means to an engine. It is empty if its operator does not document that.
type Snippets string

// The values of Snippets.
const (
	SnippetsRequired Snippets = "required" // it cannot use the page
	SnippetsOptional Snippets = "optional" // it lists or cites the page without its text
)

//go:embed engines.yaml
var builtinEngines []byte

// Engines returns the engines in the order of reports. The caller must not change them.
var Engines = sync.OnceValue(func() (engines []Engine) {
	if err := yaml.Unmarshal(builtinEngines, &engines); err != nil {
		panic("bots: the built-in engines are invalid: " + err.Error())
	}
	for i, e := range engines {
		engines[i].Token = cmp.Or(e.Token, e.Crawler)
	}
	return engines
})

// LookupEngine finds an engine by its id.
func LookupEngine(id string) (Engine, bool) {
	if at := slices.IndexFunc(Engines(), func(e Engine) bool { return e.ID == id }); at >= 0 {
		return Engines()[at], true
	}
	return Engine{}, false
}

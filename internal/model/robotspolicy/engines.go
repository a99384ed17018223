package robotspolicy

import (
	"time"

	"github.com/crawlsight/crawlsight/pkg/directive"
)

// An Engine is a search crawler whose operator documents page directives.
type Engine struct {
	Token string
	// Names lists the names that directives can address the engine by, its own first.
	Names                                  []string
	readsMaxSnippet, readsUnavailableAfter bool
}

// The engines.
var (
	Google = Engine{Token: Googlebot, Names: []string{Googlebot}, readsMaxSnippet: true, readsUnavailableAfter: true}
	Bing   = Engine{Token: Bingbot, Names: []string{Bingbot, "msnbot"}, readsMaxSnippet: true}
	Apple  = Engine{Token: "Applebot", Names: []string{"Applebot"}}

	// GoogleNews obeys what a page tells Googlebot, and what it tells Google News alone.
	GoogleNews = Engine{
		Token:                 GooglebotNews,
		Names:                 []string{GooglebotNews, Googlebot},
		readsMaxSnippet:       true,
		readsUnavailableAfter: true,
	}

	// Engines lists the engines that fetch pages themselves.
	Engines = []Engine{Google, Bing, Apple}
	// DirectiveReaders lists every engine that directives can address.
	DirectiveReaders = []Engine{Google, GoogleNews, Bing, Apple}
)

// Effect returns what a page's directives tell the engine at a time.
func (e Engine) Effect(sources []directive.Source, at time.Time) directive.Effect {
	if !e.readsUnavailableAfter {
		at = time.Time{}
	}
	effect := directive.For(sources, at, e.Names...)
	if !e.readsMaxSnippet {
		effect.MaxSnippet = nil
		effect.SnippetChars = 0
	}
	return effect
}

// EffectOn returns what a page's directives tell any crawler. One whose operator documents none gets them as written.
func EffectOn(token string, sources []directive.Source, at time.Time) directive.Effect {
	for _, e := range DirectiveReaders {
		if e.Token == token {
			return e.Effect(sources, at)
		}
	}
	return directive.For(sources, time.Time{}, token)
}

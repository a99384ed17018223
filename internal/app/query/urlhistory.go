package query

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/crawlsight/crawlsight/internal/analysis/pageclass"
	"github.com/crawlsight/crawlsight/internal/analysis/rules/builtin"
	"github.com/crawlsight/crawlsight/internal/app/diff"
	"github.com/crawlsight/crawlsight/internal/store"
	"github.com/crawlsight/crawlsight/pkg/bots"
)

// maxPastChecks is how far back a URL's history goes.
const maxPastChecks = 200

// An Event is one check of a URL, with what had changed since the checks before it.
type Event struct {
	At  time.Time `json:"at"`
	Run string    `json:"run"`
	// First marks the oldest check that is stored. It has the issues of that time.
	First  bool        `json:"first,omitempty"`
	Fields []NewValue  `json:"fields,omitempty"`
	Found  []IssueName `json:"found,omitempty"`
	Gone   []IssueName `json:"gone,omitempty"`
}

// A NewValue is a part of a page that has changed.
type NewValue struct {
	Name   string `json:"name"`
	Before string `json:"before"`
	After  string `json:"after"`
}

// An IssueName identifies an issue.
type IssueName struct {
	Rule  string `json:"rule"`
	Cause string `json:"cause"`
	Title string `json:"title"`
}

func eventsOf(checks []store.PastCheck) []Event {
	events := []Event{}
	var timeline diff.Timeline
	last := map[string]string{}
	for i, check := range checks {
		found, gone := timeline.Next(&check.Class)
		event := Event{At: check.At.UTC(), Run: check.RunID, First: i == 0, Found: namesOf(found), Gone: namesOf(gone)}
		for _, field := range fieldsOf(check) {
			if before, wasSeen := last[field.Name]; wasSeen && before != field.After {
				event.Fields = append(event.Fields, NewValue{field.Name, before, field.After})
			}
			last[field.Name] = field.After
		}
		if event.First || len(event.Fields)+len(found)+len(gone) > 0 {
			events = append(events, event)
		}
	}
	slices.Reverse(events)
	return events
}

// fieldsOf returns the parts of a page that a check has seen, in After.
func fieldsOf(check store.PastCheck) (fields []NewValue) {
	add := func(name, value string) { fields = append(fields, NewValue{Name: name, After: value}) }
	if check.Status != 0 {
		add("Response", strings.TrimSpace(fmt.Sprint(check.Status, " ", check.RedirectTo)))
	}
	if check.IsHTML && check.Status/100 == 2 {
		add("Title", check.Title)
		add("Canonical", check.Canonical)
		add("Directives", strings.Join(check.Directives, "\n"))
	}
	if check.Class.Saw(pageclass.Robots) {
		var blocked []string
		for _, engine := range bots.Engines() {
			if v := check.Class.Verdict(engine.Token); v.Certain && !v.Allowed && !slices.Contains(blocked, engine.Token) {
				blocked = append(blocked, engine.Token)
			}
		}
		add("Disallowed for", strings.Join(blocked, ", "))
	}
	return fields
}

func namesOf(refs []pageclass.FindingRef) (names []IssueName) {
	for _, ref := range refs {
		name := IssueName{ref.Rule, ref.Cause, ref.Rule}
		if rule := builtin.Rules().Lookup(ref.Rule); rule != nil {
			name.Title = rule.Title
		}
		names = append(names, name)
	}
	return names
}

package bots_test

import (
	"strings"
	"testing"

	"github.com/crawlsight/crawlsight/pkg/bots"
)

func TestExtendAddsAndReplaces(t *testing.T) {
	builtin := bots.Builtin()
	table, err := builtin.Extend([]byte("crawlers:\n- {token: PartnerBot, class: retrieval}\n- {token: gptbot, class: other}"))
	if err != nil {
		t.Fatal(err)
	}
	partner, _ := table.Lookup("partnerbot")
	replaced, _ := table.Lookup("GPTBot")
	original, _ := builtin.Lookup("GPTBot")
	if len(table.Bots) != len(builtin.Bots)+1 || partner.Obeys != bots.Unknown || replaced.Class != bots.Other || original.Class != bots.Training {
		t.Errorf("got %+v and %+v, and the original became %+v", partner, replaced, original)
	}
	if !strings.HasPrefix(table.Version, builtin.Version+"+") {
		t.Errorf("the version is %q", table.Version)
	}
}

func TestExtendNamesTheMistake(t *testing.T) {
	for document, want := range map[string]string{
		"":                                      "no crawlers",
		"crawlers: [{token: A B, class: user}]": "only letters",
		"crawlers: [{token: A, class: robot}]":  `class is "robot"`,
		"crawlers: [{token: A, kind: user}]":    "kind",
		"crawlers: [{token: A, class: user, obeys: yes}]":                        "obeys",
		"crawlers: [{token: A, class: user}, {token: a, class: user}]":           "twice",
		`crawlers: [{token: A, class: user, user_agent: "a\nb"}]`:                "one line",
		"crawlers: [{token: A, class: user, control_only: true, user_agent: a}]": "sends no requests",
	} {
		if _, err := bots.Builtin().Extend([]byte(document)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %q", document, err, want)
		}
	}
}

func TestEachUserAgentNamesItsCrawler(t *testing.T) {
	for _, bot := range bots.Builtin().Bots {
		fetches := !bot.ControlOnly && !bot.Legacy
		if named := strings.Contains(strings.ToLower(bot.UserAgent), strings.ToLower(bot.Token)); named != fetches {
			t.Errorf("%s has the user agent %q", bot.Token, bot.UserAgent)
		}
	}
}

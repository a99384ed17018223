package alert

import (
	"strings"

	"github.com/crawlsight/crawlsight/internal/base/text"
)

const (
	// These are Slack's limits, in characters.
	headerLimit  = 150
	sectionLimit = 3000

	maxSections = 20
)

var slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// slackText escapes what Slack reads as a link or a mention, and stays within a limit.
func slackText(s string, limit int) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		lines[i] = text.EscapeControl(line)
	}
	return text.Clip(slackEscapes.Replace(strings.Join(lines, "\n")), limit)
}

// slackMessage puts the site's text only into plain_text objects, which Slack neither formats nor links.
func slackMessage(a *Alert) map[string]any {
	type object = map[string]any
	plain := func(s string, limit int) object {
		return object{"type": "plain_text", "text": slackText(s, limit), "emoji": false}
	}
	heading := a.Site + ": " + a.Title
	blocks := []object{{"type": "header", "text": plain(heading, headerLimit)}}
	for _, detail := range a.Details[:min(len(a.Details), maxSections)] {
		blocks = append(blocks, object{"type": "section", "text": plain(detail, sectionLimit)})
	}
	footer := []object{plain(a.reference(), sectionLimit)}
	if a.Link != "" {
		link := "<" + slackEscapes.Replace(a.Link) + "|Open in Crawlsight>"
		footer = append(footer, object{"type": "mrkdwn", "text": link})
	}
	return object{
		"text":         slackText(heading, sectionLimit),
		"mrkdwn":       false,
		"unfurl_links": false,
		"unfurl_media": false,
		"blocks":       append(blocks, object{"type": "context", "elements": footer}),
	}
}

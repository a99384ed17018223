package georules

import (
	"fmt"

	"github.com/crawlsight/crawlsight/internal/analysis/rules"
	"github.com/crawlsight/crawlsight/internal/base/text"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

var perPageRules = []*Rule{contentWithoutScripts, redirectHygiene, metadataComplete, tokenBudget, documentStructure}

// The GEO catalogue's thresholds.
const (
	minTextChars   = 500
	minTextPercent = 5
	maxTextChars   = 100_000
)

func skipsHeading(o *pb.Outline) bool { return o.GetSkipTo() > 0 && !o.SkipIsBesideArticle }

func describeSkippedHeading(o *pb.Outline) string {
	if !skipsHeading(o) {
		return ""
	}
	return fmt.Sprintf("An H%d follows an H%d: %q.", o.SkipTo, o.SkipFrom, text.Clip(o.SkipText, 80))
}

var contentWithoutScripts = &Rule{
	Rule: rules.Rule{
		ID:     "GEO-A01",
		Title:  "Text in the raw HTML",
		Grade:  geoError,
		Method: rules.ByDOM,

		Explanation: "Most AI agents read the HTML as it is served, without running JavaScript. A page fails if it has " +
			"under 500 characters of text outside its navigation, banner, footer and sidebars. Graders also take off " +
			"credit if the first heading is not an H1, if a heading level is skipped, or if text is under 5% of the " +
			"markup. The estimated scores do the same, but no finding is raised here. GEO-U01 reports on headings.",
		Expected: "The HTML has at least 500 characters of text.",
		Fix:      "Serve the text in the HTML.",
		Source:   rules.DocGraders,

		OnContent: onPage(hasContent, func(c *rules.Content) *pb.Candidate {
			chars := bodyCharacters(c.Facts)
			if chars >= minTextChars {
				return nil
			}
			detail := fmt.Sprintf("Its HTML has %d.", chars)
			if c.Facts.Scripts == 0 {
				detail += " It has no scripts that could add more."
			}
			return shortfall(0, []string{"under 500 characters of main text"}, detail)
		}),
	},
	appliesTo:     hasContent,
	gradersCredit: creditForRawText,
}

func bodyCharacters(f *pb.PageFacts) uint32 {
	return max(f.Volume.GetMainText(), f.Volume.GetBodyText())
}

func creditForRawText(f *pb.PageFacts) float64 {
	isDiluted := 100*uint64(f.Volume.GetAllText()) < minTextPercent*uint64(f.Volume.GetMarkup())
	switch o := f.Outline; {
	case bodyCharacters(f) < minTextChars:
		return 0
	case o.GetH1S() == 0:
		return 1.0 / 3
	case o.FirstLevel != 1, o.SkipTo > 0, isDiluted:
		return 2.0 / 3
	}
	return 1
}

var redirectHygiene = &Rule{
	Rule: rules.Rule{
		ID:     "GEO-A03",
		Title:  "Server-side redirects",
		Grade:  geoWarning,
		Method: rules.ByDOM,

		Explanation: "An agent without a browser does not follow a redirect by meta refresh, Refresh header or " +
			"script. A script redirect counts only on a page with almost no text.",
		Expected: "Every redirect is an HTTP 301, 302, 307 or 308.",
		Fix:      "Replace the client-side redirect with a redirect on the server.",
		Source:   "https://developers.google.com/search/docs/crawling-indexing/301-redirects",

		OnContent: onPage(isHTML, func(c *rules.Content) *pb.Candidate {
			if c.Facts.ClientRedirect == "" {
				return nil
			}
			return &pb.Candidate{Observed: "The page redirects on the client, not by HTTP.", Snippet: c.Facts.ClientRedirect}
		}),
	},
	appliesTo: isHTML,
}

var metadataComplete = &Rule{
	Rule: rules.Rule{
		ID:     "GEO-A06",
		Title:  "Page metadata",
		Grade:  geoWarning,
		Method: rules.ByDOM,

		Explanation: "Agents use a page's canonical link, language, og:image and og:type to name, attribute and preview " +
			"it. A page with only some of the four partly meets this.",
		Expected: "Every page has a canonical link, a lang attribute on its html element, og:image and og:type.",
		Fix:      "Add what is missing to the template's head.",
		Source:   "https://ogp.me/",

		OnContent: onPage(hasContent, func(c *rules.Content) *pb.Candidate {
			missing := appendIf(nil, c.Facts.Canonical == "" && c.CanonicalHeader == "", "no canonical link")
			missing = appendIf(missing, c.Facts.Lang == "", "no lang")
			missing = appendIf(missing, !c.Facts.HasOgImage, "no og:image")
			missing = appendIf(missing, c.Facts.OgType == "", "no og:type")
			if len(missing) == 4 {
				return shortfall(0, missing, "")
			}
			return shortfall(0.5, missing, "")
		}),
	},
	appliesTo: hasContent,
}

var tokenBudget = &Rule{
	Rule: rules.Rule{
		ID:     "GEO-A18",
		Title:  "Page size in tokens",
		Grade:  geoNote,
		Method: rules.ByDOM,

		Explanation: "An agent truncates or drops a page of more than about 25,000 tokens. " +
			"This is reported above 100,000 characters of text, including navigation.",
		Expected: "No page has more than 100,000 characters of text.",
		Fix:      "Split the page, and link to its parts from a table of contents.",
		Source:   rules.DocGraders,

		OnContent: onPage(hasContent, func(c *rules.Content) *pb.Candidate {
			if c.Facts.Volume.GetAllText() <= maxTextChars {
				return nil
			}
			return rules.Observed("The page has %s characters of text.", text.Number(c.Facts.Volume.AllText))
		}),
	},
	appliesTo: hasContent,
}

var documentStructure = &Rule{
	Rule: rules.Rule{
		ID:     "GEO-U01",
		Title:  "Document structure",
		Grade:  geoWarning,
		Method: rules.ByDOM,

		Explanation: "A browsing agent navigates by the accessibility tree, which needs one main landmark, one H1, and " +
			"headings in order. Headings in navigation, sidebars and the footer do not count. On an article's page, a " +
			"level that is skipped outside the article lowers only the estimated scores. " +
			"A page with either a main landmark or an H1 partly meets this.",
		Expected: "Every page has a main element, one H1 and no skipped heading level.",
		Fix:      "Wrap the content in <main>, keep one H1, and go down one heading level at a time.",
		Source:   "https://www.w3.org/WAI/tutorials/page-structure/",

		OnContent: onPage(hasContent, func(c *rules.Content) *pb.Candidate {
			o := c.Facts.Outline
			problems := structureProblems(o, skipsHeading(o))
			return shortfall(float32(structureCredit(o, problems)), problems, describeSkippedHeading(o))
		}),
	},
	appliesTo: hasContent,
	gradersCredit: func(f *pb.PageFacts) float64 {
		return structureCredit(f.Outline, structureProblems(f.Outline, f.Outline.GetSkipTo() > 0))
	},
}

func structureProblems(o *pb.Outline, skips bool) []string {
	problems := appendIf(nil, !o.GetHasMain(), "no main landmark")
	problems = appendIf(problems, o.GetH1S() == 0, "no H1")
	problems = appendIf(problems, o.GetH1S() > 1, "more than one H1")
	return appendIf(problems, skips, "a skipped heading level")
}

func structureCredit(o *pb.Outline, problems []string) float64 {
	if !o.GetHasMain() && o.GetH1S() == 0 {
		return 0
	}
	return float64(3-len(problems)) / 3
}

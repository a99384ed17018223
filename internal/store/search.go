package store

import (
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"github.com/crawlsight/crawlsight/pkg/robotstxt"
)

// A condition is a part of a WHERE clause. Its format has "$%d" where the value goes.
type condition struct{ format, value string }

// sql returns the condition for a query that passes the value as its nth argument.
func (c condition) sql(n int) string { return fmt.Sprintf(c.format, n) }

// urlContains searches the column url for words, ignoring case and percent-encoding.
func urlContains(words string) condition {
	words = strings.TrimSpace(words)
	plain, err := url.PathUnescape(words)
	if err == nil && strings.ContainsFunc(plain, func(r rune) bool { return r > unicode.MaxASCII }) {
		return condition{"positionCaseInsensitiveUTF8(decodeURLComponent(url), $%d) > 0", plain}
	}
	// Encoding the words is several times faster than decoding the column.
	escaped := robotstxt.Escape(strings.ReplaceAll(words, " ", "%20"))
	return condition{"positionCaseInsensitive(url, $%d) > 0", escaped}
}

// inSection matches a section as the heat map shows it, such as "/news/", or its name in any case, such as "News".
func inSection(section string) condition {
	section = strings.TrimSpace(section)
	first, _, _ := strings.Cut(section, "/")
	startsWithSlashOrHost := first == "" || strings.ContainsAny(first, ".:")
	isExact := startsWithSlashOrHost && strings.HasSuffix(section, "/")
	plain, err := url.PathUnescape(section)
	if err != nil {
		plain = section
	}
	if section == "" || isExact {
		return condition{"decodeURLComponent(section) = $%d", plain}
	}
	// A section that only the pages' markup names has no slashes around it.
	const wrapped = "concat('/', decodeURLComponent(section), '/')"
	return condition{"positionCaseInsensitiveUTF8(" + wrapped + ", $%d) > 0", "/" + strings.Trim(plain, "/") + "/"}
}

// andAll returns the conditions that have a value, each after an AND, and adds their values to a query's arguments.
func andAll(args []any, conditions ...condition) (clause string, all []any) {
	for _, c := range conditions {
		if c.value != "" {
			args = append(args, c.value)
			clause += " AND " + c.sql(len(args))
		}
	}
	return clause, args
}

package ipranges

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/html"

	"github.com/crawlsight/crawlsight/internal/base/text"
)

// No operator holds a wider block, so a wider range is a mistake that would verify other people's addresses.
const (
	widestIPv4 = 8
	widestIPv6 = 16
)

// parse reads a list in JSON, or in a web page that shows the JSON.
// One bad entry rejects the whole list, since a partial list would make real crawlers look spoofed.
func parse(document string) (_ *List, err error) {
	document = strings.TrimSpace(strings.TrimPrefix(document, "\uFEFF"))
	switch {
	case document == "":
		return nil, errors.New("it is empty")
	case document[0] == '<':
		if document, err = codeBlock(document); err != nil {
			return nil, err
		}
	}
	var published struct {
		CreationTime any
		Prefixes     []json.RawMessage
	}
	err = json.Unmarshal([]byte(document), &published)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("it is not valid JSON: line %d: %w", 1+strings.Count(document[:syntax.Offset], "\n"), err)
	} else if err != nil || len(published.Prefixes) == 0 {
		return nil, errors.New(`it lists no ranges, as {"prefixes": [{"ipv4Prefix": "192.0.2.0/24"}]} does`)
	}
	var prefixes []netip.Prefix
	for i, entry := range published.Prefixes {
		found, err := parseEntry(entry)
		if err != nil {
			quoted := text.EscapeControl(text.Clip(strings.Join(strings.Fields(string(entry)), " "), 100))
			return nil, fmt.Errorf("entry %d, %s, %w", i+1, quoted, err)
		}
		prefixes = append(prefixes, found...)
	}
	return &List{Prefixes: Merge(prefixes), Created: parseTime(fmt.Sprint(published.CreationTime))}, nil
}

// codeBlock returns the list that a page shows as code, which is how Amazon publishes.
func codeBlock(page string) (string, error) {
	root, err := html.Parse(strings.NewReader(page))
	if err != nil {
		return "", err
	}
	var lists []string
	for node := range root.Descendants() {
		if node.Type != html.ElementNode || node.Data != "pre" && node.Data != "code" {
			continue
		}
		code := textOf(node)
		start, end := strings.Index(code, "{"), strings.LastIndex(code, "}")
		if 0 <= start && start < end && strings.Contains(code, `"prefixes"`) {
			lists = append(lists, code[start:end+1])
		}
	}
	lists = slices.Compact(lists) // a <code> in a <pre> is found twice
	switch len(lists) {
	case 0:
		return "", errors.New("it is a web page without a list")
	case 1:
		return lists[0], nil
	}
	return "", errors.New("it is a web page with more than one list")
}

func textOf(element *html.Node) string {
	var all strings.Builder
	for node := range element.Descendants() {
		if node.Type == html.TextNode {
			all.WriteString(strings.ReplaceAll(node.Data, "\u00a0", " "))
		}
	}
	return all.String()
}

func parseEntry(entry json.RawMessage) (prefixes []netip.Prefix, err error) {
	var keys struct {
		IPv4Prefix, IPv6Prefix string
		AmazonIPv4             string `json:"ip_prefix"`
		AmazonIPv6             string `json:"ipv6_prefix"`
	}
	err = json.Unmarshal(entry, &keys)
	values := []string{keys.IPv4Prefix, keys.IPv6Prefix, keys.AmazonIPv4, keys.AmazonIPv6}
	values = slices.DeleteFunc(values, func(v string) bool { return v == "" })
	if err != nil || len(values) == 0 {
		return nil, errors.New(`is not of the form {"ipv4Prefix": "…"} or {"ipv6Prefix": "…"}`)
	}
	for _, value := range values {
		prefix, err := parsePrefix(strings.TrimSpace(value))
		if err != nil {
			return nil, err
		}
		prefixes = append(prefixes, prefix)
	}
	return prefixes, nil
}

func parsePrefix(written string) (netip.Prefix, error) {
	if address, err := netip.ParseAddr(written); err == nil {
		written = fmt.Sprintf("%s/%d", address, address.BitLen())
	}
	prefix, err := netip.ParsePrefix(written)
	if err != nil {
		return prefix, errors.New("is neither an address nor a CIDR range")
	}
	if prefix.Addr().Is4In6() && prefix.Bits() >= 96 {
		prefix = netip.PrefixFrom(prefix.Addr().Unmap(), prefix.Bits()-96)
	}
	prefix = prefix.Masked()
	switch first := prefix.Addr(); {
	case prefix.Bits() < widestIPv4 || first.Is6() && prefix.Bits() < widestIPv6:
		return prefix, errors.New("is too wide to be one operator's")
	case !first.IsGlobalUnicast() && !first.IsLoopback():
		return prefix, errors.New("is not an address that a request can come from")
	}
	return prefix, nil
}

// parseTime reads a time without a zone as UTC. It returns the zero time for an unknown format.
func parseTime(written string) time.Time {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateTime, time.DateOnly} {
		if moment, err := time.Parse(layout, written); err == nil {
			return moment.UTC()
		}
	}
	return time.Time{}
}

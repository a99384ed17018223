package pagefacts

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/base/text"
	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// maxDecodedBytes is the largest block whose types are read. Decoding can take fifty times its size.
const maxDecodedBytes = 1 << 20

func isJSONLD(scriptType []byte) bool {
	return strings.HasPrefix(keyword(scriptType), "application/ld+json")
}

// cdataWrapper is what some frameworks put around every script. No search engine says that it rejects it.
var cdataWrapper = regexp.MustCompile(
	`(?s)^\s*(?://|/\*)?\s*<!\[CDATA\[(?:\s*\*/)?(.*?)(?://|/\*)?\s*\]\]>(?:\s*\*/)?\s*$`)

// UnwrapJSONLD returns the text of a JSON-LD block without any CDATA section around it.
func UnwrapJSONLD(block []byte) []byte {
	if wrapped := cdataWrapper.FindSubmatch(block); wrapped != nil {
		return wrapped[1]
	}
	return block
}

// jsonLD reads the text of a JSON-LD block. metadata.element has already counted the block as blank.
func (m *metadata) jsonLD(block []byte) {
	if len(bytes.TrimSpace(block)) == 0 {
		return
	}
	summary := m.facts.JsonLd
	summary.Blank--
	block = UnwrapJSONLD(block)
	var document any
	switch {
	case len(block) <= maxDecodedBytes && json.Unmarshal(block, &document) == nil:
		summary.Valid++
		m.readNodes(document)
		m.graph.read(document, position{nodeRole: topLevel})
	case json.Valid(block):
		summary.Valid++
		m.graph.incomplete = true
	default:
		if summary.Invalid++; summary.Invalid == 1 {
			m.facts.JsonLdError = syntaxErrorIn(block)
		}
	}
}

// errorContext is how many bytes are quoted on each side of a syntax error.
const errorContext = 60

func syntaxErrorIn(block []byte) *pb.JsonLdError {
	syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(block, &json.RawMessage{}))
	if !ok {
		return &pb.JsonLdError{Message: "invalid JSON", Source: quote(bytes.TrimSpace(block))}
	}
	at := min(int(syntax.Offset), len(block))
	around := block[max(0, at-errorContext):min(len(block), at+errorContext)]
	return &pb.JsonLdError{
		Message: strings.ToValidUTF8(syntax.Error(), ""),
		Source:  string(bytes.TrimSpace(bytes.ToValidUTF8(around, nil))),
	}
}

func (m *metadata) readNodes(value any) {
	for _, item := range asList(value) {
		node, _ := item.(map[string]any)
		for _, name := range typesOf(node) {
			name = text.Clip(name, maxTextBytes)
			if types := &m.facts.JsonLd.Types; len(*types) < maxListed && !slices.Contains(*types, name) {
				*types = append(*types, name)
			}
		}
		m.readWork(node)
		if hasType(typesOf(node), "BreadcrumbList") {
			m.sections.readList(node)
		}
		if graph, ok := node["@graph"]; ok {
			m.readNodes(graph)
		}
	}
}

// asList follows JSON-LD in treating a single value as a list of one.
func asList(value any) []any {
	if list, ok := value.([]any); ok {
		return list
	}
	return []any{value}
}

package accesslog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/crawlsight/crawlsight/internal/base/text"
)

// Fields maps the names in FieldNames to keys of a JSON line. A dot steps into an object,
// or is part of a key.
type Fields map[string]string

// FieldNames are the fields that can be mapped. A path may include the query, and request is
// the whole request line.
var FieldNames = []string{
	"time", "address", "forwarded", "method", "host", "path", "query", "request",
	"status", "bytes", "agent", "signature", "signature_input", "signature_agent",
}

// A field is an index into FieldNames, or one of three more fields that are detected but cannot be mapped.
type field int

const (
	fieldTime field = iota
	fieldAddress
	fieldForwarded
	fieldMethod
	fieldHost
	fieldPath
	fieldQuery
	fieldRequest
	fieldStatus
	fieldBytes
	fieldAgent
	fieldSignature
	fieldSignatureInput
	fieldSignatureAgent
	fieldTarget    // path and query as requested, where path may have been rewritten
	fieldDate      // where time is only the time of day
	fieldRequestID // where a log may have several lines for one request
	fieldCount
)

// ParseFields reads pairs such as "time=ts" and "agent=req.headers.ua".
func ParseFields(pairs []string) (Fields, error) {
	if len(pairs) == 0 {
		return nil, nil
	}
	fields := Fields{}
	for _, pair := range pairs {
		name, key, _ := strings.Cut(pair, "=")
		name, key = strings.ToLower(strings.TrimSpace(name)), strings.TrimSpace(key)
		switch {
		case key == "":
			return nil, fmt.Errorf("%q is not NAME=KEY, as in agent=request.ua; the names are %s", pair, text.List(FieldNames))
		case !slices.Contains(FieldNames, name):
			return nil, fmt.Errorf("there is no field %q; the names are %s", name, text.List(FieldNames))
		case fields[name] != "" && fields[name] != key:
			return nil, fmt.Errorf("the field %s is mapped twice, to %q and to %q", name, fields[name], key)
		}
		fields[name] = key
	}
	return fields, nil
}

// missingFields lists the required fields that a log lacks.
func missingFields(has func(field) bool) []field {
	return slices.DeleteFunc([]field{fieldTime, fieldAddress, fieldPath, fieldStatus, fieldAgent}, func(f field) bool {
		return has(f) || f == fieldPath && (has(fieldTarget) || has(fieldRequest))
	})
}

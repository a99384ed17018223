package accesslog

import (
	"bytes"
	"net/http"
	"strings"
	"time"
)

// An Entry is one request. Its text is unescaped, and empty where the log has "-" or nothing.
type Entry struct {
	Time time.Time // in UTC
	// ZoneUnknown means that the line names no time zone, and its format has none. UTC is assumed.
	ZoneUnknown bool
	Status      int // 0 if the client left before the response
	Bytes       uint64

	Peer      []byte // who connected: an address, perhaps with a port, or a host name
	Forwarded []byte // X-Forwarded-For, which anyone can forge; see Proxies.Client
	Method    []byte
	Host      []byte
	Target    []byte // path and query as requested; empty if the request was not for a path
	UserAgent []byte
	RequestID []byte // set only by a log that may have several lines for one request

	headers headerSource
	scratch []byte // backs the values that are not slices of the line
}

// A headerSource finds the current line's request headers on demand, as few lines need them.
type headerSource interface {
	signed() bool
	addHeaders(to http.Header)
}

// Signed reports whether the line has a Signature or Signature-Input header.
func (e *Entry) Signed() bool { return e.headers != nil && e.headers.signed() }

// Header returns a copy of every request header that the line has.
func (e *Entry) Header() http.Header {
	header := http.Header{}
	if e.headers != nil {
		e.headers.addHeaders(header)
	}
	for name, value := range map[string][]byte{"User-Agent": e.UserAgent, "X-Forwarded-For": e.Forwarded} {
		if len(value) > 0 && header[name] == nil {
			header.Set(name, string(value))
		}
	}
	return header
}

// addVariable adds the header that an nginx variable such as http_signature_input stands for.
func addVariable(to http.Header, variable, value []byte) {
	name, ok := strings.CutPrefix(string(variable), "http_")
	value = undash(value)
	if ok && len(value) > 0 {
		to.Add(strings.ReplaceAll(name, "_", "-"), string(value))
	}
}

func (e *Entry) reset() { *e = Entry{scratch: e.scratch[:0]} }

// join concatenates parts in the entry's own memory.
func (e *Entry) join(parts ...[]byte) []byte {
	start := len(e.scratch)
	for _, part := range parts {
		e.scratch = append(e.scratch, part...)
	}
	return e.since(start)
}

// since returns what was appended to scratch, capped so that a caller's append cannot spill.
func (e *Entry) since(start int) []byte { return e.scratch[start:len(e.scratch):len(e.scratch)] }

// setRequest reads a request line, and leaves the entry alone if it is not one.
func (e *Entry) setRequest(request []byte) {
	method, target, ok := cutByte(request, ' ')
	if !ok || !isMethod(method) {
		return
	}
	if last := bytes.LastIndexByte(target, ' '); last >= 0 && bytes.HasPrefix(target[last:], []byte(" HTTP/")) {
		target = target[:last]
	}
	e.Method = method
	e.setTarget(bytes.TrimSpace(target))
}

func isMethod(word []byte) bool {
	for _, c := range word {
		if (c < 'A' || c > 'Z') && c != '-' && c != '_' {
			return false
		}
	}
	return len(word) > 0
}

// setTarget takes a path or an absolute URL, whose host overrides Host (RFC 9112, section 3.2.2).
func (e *Entry) setTarget(target []byte) {
	if len(target) > 0 && target[0] == '/' {
		e.Target = target
		return
	}
	scheme, rest, ok := bytes.Cut(target, []byte("://"))
	if !ok || !bytes.EqualFold(scheme, []byte("http")) && !bytes.EqualFold(scheme, []byte("https")) {
		return
	}
	end := bytes.IndexAny(rest, "/?")
	if end < 0 {
		end = len(rest)
	}
	e.Host = rest[bytes.LastIndexByte(rest[:end], '@')+1 : end]
	e.Target = rest[end:]
	if !bytes.HasPrefix(e.Target, []byte("/")) {
		e.Target = e.join([]byte("/"), e.Target)
	}
}

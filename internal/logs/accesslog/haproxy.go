package accesslog

import (
	"bytes"
	"errors"
	"regexp"
)

var (
	errNotHAProxy = errors.New("the line is not in HAProxy's HTTP format")
	// A URL that a crawler's user agent has does not come first, as a Referer's does.
	typicalAgent = regexp.MustCompile(`^(?:Mozilla/\d|curl/\d|[\w-]*(?i:bot|spider|crawler)[\w-]*/\d)`)
)

// haproxyParser reads what HAProxy logs with `option httplog`:
//
//	[prefix] client:port [time] frontend backend/server timers status bytes … {request headers} "request"
//
// The headers are those that its configuration captures, without their names.
type haproxyParser struct {
	// positions holds the index of each field among the headers, plus one.
	positions [fieldCount]int
	record    record
	headers   []byte
}

// learn finds the headers' positions in the line that has just been parsed. It needs a user agent of a usual form.
// They then hold for the whole file, so that a client cannot pass one header off as another.
func (p *haproxyParser) learn() (hasAgent bool) {
	for i, value := range bytes.Split(p.headers, []byte("|")) {
		_, lastHop := cutLast(value, ',')
		host, _, _ := cutByte(value, ':')
		f := unusedColumn
		switch {
		case typicalAgent.Match(value):
			f = fieldAgent
		case looksLikeAddress(skipSpaces(lastHop)):
			f = fieldForwarded
		case isHostName(host) && bytes.IndexByte(host, '.') > 0:
			f = fieldHost
		}
		if f != unusedColumn && p.positions[f] == 0 {
			p.positions[f] = i + 1
		}
	}
	return p.positions[fieldAgent] != 0
}

func (p *haproxyParser) parse(l line, e *Entry) error {
	// HAProxy escapes quotation marks and braces in all that the client sends.
	head, request, hasRequest := cutByte(l.text, '"')
	head, headers, _ := cutByte(head, '{')
	p.headers, _, _ = cutByte(headers, '}')
	if bytes.IndexByte(p.headers, '{') >= 0 {
		return errCutShort // another line has overwritten the end of this one
	}
	head, afterTime := cutLast(head, ']')
	head, stamp := cutLast(head, '[')
	var words [5][]byte // frontend, backend/server, timers, status and bytes
	for i := range words {
		words[i], afterTime, _ = cutByte(skipSpaces(afterTime), ' ')
	}
	if !hasRequest || bytes.Count(words[2], []byte("/")) != 4 {
		return errNotHAProxy
	}
	request, _, isWhole := cutByte(request, '"')
	if !isWhole {
		return errCutShort
	}

	_, client := cutLast(bytes.TrimSpace(head), ' ')
	address, _ := cutLast(client, ':')
	p.record = record{
		fieldTime: stamp, fieldAddress: address, fieldRequest: e.unescapeHash(request),
		fieldStatus: words[3], fieldBytes: bytes.TrimPrefix(words[4], []byte("+")),
	}
	if string(words[3]) == "-1" {
		p.record[fieldStatus] = noResponse
	}
	for f, position := range p.positions {
		rest := p.headers
		for range position {
			p.record[f], rest, _ = cutByte(rest, '|')
		}
	}
	p.record[fieldAgent] = e.unescapeHash(p.record[fieldAgent])
	return p.record.fill(e)
}

// unescapeHash undoes HAProxy's #HH.
func (e *Entry) unescapeHash(s []byte) []byte {
	return e.rewrite(s, '#', func(to, s []byte) ([]byte, int) {
		if c, ok := hexAfter(s, "#"); ok {
			return append(to, c), len("#HH")
		}
		return append(to, s[0]), 1
	})
}

package accesslog

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"time"
)

var (
	errNotHAProxy = errors.New("the line is not in HAProxy's HTTP format")
	// A URL that a crawler's user agent has does not come first, as a Referer's does.
	typicalAgent = regexp.MustCompile(`^(?:Mozilla/\d|curl/\d|[\w-]*(?i:bot|spider|crawler)[\w-]*/\d)`)
	// A line of `option httplog clf` would pass for the combined format, but its referer and user agent are always
	// empty. The client's port, the milliseconds, the frontend, the backend, the server and five timers follow them.
	haproxyCLF = regexp.MustCompile(`" -?\d+ \+?\d+ "-?" "-?" \d+ \d{3}(?: "[^"]*"){3}(?: [-+]?\d+){5} `)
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
	// hosts and addresses count the lines that have had one at each position.
	hosts, addresses [maxCaptures + 1]int
	voted            int
}

const maxCaptures = 16

// learn finds the user agent's position in the line that has just been parsed. It needs a user agent of a usual form.
func (p *haproxyParser) learn() (hasAgent bool) {
	p.positions[fieldAgent] = 1 + slices.IndexFunc(bytes.Split(p.headers, []byte("|")), typicalAgent.Match)
	return p.positions[fieldAgent] != 0
}

// vote takes the host and the forwarded address to be where most of a file's first lines have had one.
// A single line would not do: a health check lacks them, and a client can pass one header off as another.
func (p *haproxyParser) vote() {
	const votingLines = 10_000
	if p.voted++; p.voted > votingLines {
		return
	}
	for i, rest := 0, p.headers; i < maxCaptures && len(rest) > 0; i++ {
		var value []byte
		value, rest, _ = cutByte(rest, '|')
		_, lastHop := cutLast(value, ',')
		switch host, _, _ := cutByte(value, ':'); {
		case i+1 == p.positions[fieldAgent]:
		case looksLikeAddress(skipSpaces(lastHop)):
			p.addresses[i+1]++
		case isHostName(host) && bytes.IndexByte(host, '.') > 0:
			p.hosts[i+1]++
		}
	}
	// Position 0 has no votes, and stands for none. A Host header may hold an address.
	p.positions[fieldHost] = slices.Index(p.hosts[:], slices.Max(p.hosts[:]))
	addresses := p.addresses
	addresses[p.positions[fieldHost]] = 0
	p.positions[fieldForwarded] = slices.Index(addresses[:], slices.Max(addresses[:]))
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
	if p.positions[fieldAgent] != 0 {
		p.vote()
	}
	for f, position := range p.positions {
		rest := p.headers
		for range position {
			p.record[f], rest, _ = cutByte(rest, '|')
		}
	}
	p.record[fieldAgent] = e.unescapeHash(p.record[fieldAgent])
	err := p.record.fill(e)
	offset, isKnown := zoneOffset(e.Time, head)
	e.Time, e.ZoneUnknown = e.Time.Add(-offset), !isKnown
	return err
}

// zoneOffset returns how far HAProxy's clock, which names no zone, is ahead of UTC. That is known only if syslog has
// put its own time before the line, as in RFC 3339.
func zoneOffset(local time.Time, prefix []byte) (_ time.Duration, isKnown bool) {
	for range 2 { // RFC 5424 has the priority first
		var word []byte
		if word, prefix, _ = cutByte(prefix, ' '); !isISOTime(word) {
			continue
		}
		if logged, ok := parseTime(word); ok {
			return local.Sub(logged).Round(15 * time.Minute), true
		}
	}
	return 0, false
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

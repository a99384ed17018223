package accesslog

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/valyala/fastjson"
)

// Detection gives up after this many lines of no known format. Caddy's own messages count
// only towards the bytes: it may write thousands before the first request.
const (
	maxUnknownLines  = 1000
	maxBufferedBytes = 4 << 20
	lineOverhead     = 64 // bytes that a held line costs beyond its text
)

var (
	jsonArray = regexp.MustCompile(`^\[\s*(?:\{|\]?$)`)
	errorLog  = regexp.MustCompile(`^\d{4}/\d\d/\d\d \d\d:\d\d:\d\d \[[a-z]+\] ` + // nginx
		`|^\[[A-Z][a-z]{2} [A-Z][a-z]{2} [^\]]+\] \[\w*:?\w+\] `) // Apache

	errJSONArray    = errors.New("is a JSON array, not JSON lines; convert it with jq -c '.[]'")
	errIndentedJSON = errors.New("is indented JSON, not JSON lines; convert it with jq -c")
	errOwnMessages  = errors.New("has a server's own messages but no requests; " +
		"Caddy logs requests only for a site with the log directive")
	errNoRequests   = errors.New("has no visitor's request in its first 4 MiB")
	errHAProxyAgent = errors.New("is HAProxy's log, without a user agent to identify crawlers; " +
		"add `capture request header User-Agent len 512` to the frontend")
	errHAProxyCLF = errors.New("is HAProxy's log in the format of `option httplog clf`, which cannot be read; " +
		"use `option httplog` without clf, and `capture request header User-Agent len 512`")
	errCommonLog = errors.New("is in Common Log Format, which has no user agent to identify crawlers; " +
		"log in the combined format")
)

// A detection is a format, and the lines that were read to find it.
type detection struct {
	format   string
	parser   parser
	buffered []line
}

type detector struct {
	fields  Fields
	json    fastjson.Parser
	w3c     *w3cParser
	unknown int
	// diagnosis and hint explain the error if no format is found. A diagnosis comes from a line that
	// records a request, so it takes precedence over a hint.
	diagnosis, hint error
}

func detect(lines *lineReader, fields Fields) (detection, error) {
	d := detector{fields: fields, w3c: newW3CParser()}
	var buffered []line
	var first []byte
	for size := 0; d.unknown < maxUnknownLines && size < maxBufferedBytes; {
		l, err := lines.next()
		if errors.Is(err, io.EOF) {
			if first == nil && d.diagnosis == nil {
				return detection{format: "empty"}, nil
			}
			break
		}
		if err != nil {
			return detection{}, err
		}
		l.text = bytes.Clone(l.text)
		buffered = append(buffered, l)
		size += len(l.text) + lineOverhead
		if first == nil && !l.isComment() {
			// An array's last element would pass for a JSON line.
			first = l.text
			if jsonArray.Match(first) {
				return detection{}, errJSONArray
			}
		}
		if format, p := d.recognize(l); p != nil {
			return detection{format, p, buffered}, nil
		}
	}
	unknown := fmt.Errorf("is not an access log in a known format: it starts with %q; "+
		"`crawlsight logs --help` lists the formats", excerpt(first))
	return detection{}, cmp.Or(d.diagnosis, d.hint, unknown)
}

// recognize returns a fresh parser for the line's format, or notes why there is none.
func (d *detector) recognize(l line) (format string, p parser) {
	d.unknown++
	switch {
	case l.tooLong:
		return "", nil
	case l.isComment():
		return d.recognizeDirective(l)
	}
	switch err := new(combinedParser).parse(l, new(Entry)); {
	case haproxyCLF.Match(l.text):
		d.diagnosis = errHAProxyCLF
		return "", nil
	case err == nil:
		return "combined", new(combinedParser)
	case errors.Is(err, errNoAgent):
		d.diagnosis = errCommonLog
	}
	if d.w3c.parse(l, new(Entry)) == nil {
		return d.w3c.format, newW3CParser()
	}
	if p := new(albParser); p.parse(l, new(Entry)) == nil {
		return alb.format, p
	}
	if p := new(haproxyParser); p.parse(l, new(Entry)) == nil {
		if p.learn() {
			return "haproxy", p
		}
		d.diagnosis = errHAProxyAgent
		return "", nil
	}
	if root, err := d.json.ParseBytes(objectIn(l.text, new(Entry))); err == nil && root.Type() == fastjson.TypeObject {
		return d.recognizeJSON(root)
	}
	switch {
	case errorLog.Match(l.text):
		d.hint = ErrErrorLog
	case string(l.text) == "{":
		d.hint = errIndentedJSON
	}
	return "", nil
}

func (d *detector) recognizeDirective(l line) (format string, p parser) {
	if !d.w3c.readDirective(l.text) {
		return "", nil
	}
	if missing := d.w3c.missing(); len(missing) > 0 {
		d.diagnosis = fmt.Errorf("is a W3C log that lacks a needed column; %s", d.w3c.adviceFor(missing))
		return "", nil
	}
	return d.w3c.format, newW3CParser()
}

func (d *detector) recognizeJSON(root *fastjson.Value) (format string, p parser) {
	candidate := newJSONParser(root, d.fields)
	missing := candidate.missing(root)
	switch {
	case len(missing) == 0:
		return candidate.format, candidate
	case d.fields == nil && isOwnMessage(root):
		d.hint = errOwnMessages
		d.unknown--
	case candidate.isRequest != nil && !candidate.isRequest(root):
		d.hint = errNoRequests
		d.unknown--
	default:
		d.diagnosis = candidate.explainMissing(missing, root)
	}
	return "", nil
}

// ErrErrorLog rejects a server's error log, which often lies beside its access log.
var ErrErrorLog = errors.New("is an error log, not an access log")

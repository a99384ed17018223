package accesslog

import (
	"bytes"
	"errors"
)

var errNoPath = errors.New("the path is missing")

// A record is a line of a format that names its fields. A field that the line lacks is nil.
type record [fieldCount][]byte

func (r *record) fill(e *Entry) error {
	stamp := r[fieldTime]
	if r[fieldDate] != nil && len(stamp) == len("15:04:05") {
		stamp = e.join(r[fieldDate], []byte("T"), stamp)
	}
	var ok bool
	if e.Time, ok = parseTime(stamp); !ok {
		return errTime
	}
	if e.Status, ok = parseStatus(trimZeroFraction(r[fieldStatus])); !ok {
		return errStatus
	}
	if r[fieldAddress] == nil {
		return errPeer
	}
	e.Bytes, _ = number(trimZeroFraction(r[fieldBytes]))
	e.Peer = undash(r[fieldAddress])
	e.Forwarded = undash(r[fieldForwarded])
	e.UserAgent = undash(r[fieldAgent])
	e.Method = undash(r[fieldMethod])
	e.Host = undash(r[fieldHost])
	e.RequestID = r[fieldRequestID]
	return r.fillTarget(e)
}

// trimZeroFraction drops the ".0" that a data frame's export gives every number.
func trimZeroFraction(s []byte) []byte { return bytes.TrimSuffix(s, []byte(".0")) }

// fillTarget prefers what the client sent: nginx's $uri is decoded and rewritten.
func (r *record) fillTarget(e *Entry) error {
	e.setRequest(r[fieldRequest])
	if e.Target != nil {
		return nil
	}
	path := r[fieldPath]
	query := bytes.TrimPrefix(undash(r[fieldQuery]), []byte("?"))
	switch {
	case r[fieldTarget] != nil:
		e.setTarget(r[fieldTarget])
	case bytes.HasPrefix(r[fieldRequest], []byte("/")): // "request":"$request_uri" is a common choice
		e.setTarget(r[fieldRequest])
	case len(path) > 0 && len(query) > 0 && bytes.IndexByte(path, '?') < 0:
		e.setTarget(e.join(path, []byte("?"), query))
	case path == nil && r[fieldRequest] == nil:
		return errNoPath
	default:
		e.setTarget(path)
	}
	return nil
}

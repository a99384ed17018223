package accesslog

import (
	"bytes"
	"errors"
	"strings"
	"unicode"
)

var errNotALB = errors.New("the line is not in the format of an Application Load Balancer")

// albColumns are the first columns of an Application Load Balancer's log. AWS adds new ones at the end.
var albColumns = alb.columnsNamed(strings.Fields("type time elb client:port target:port request_processing_time " +
	"target_processing_time response_processing_time elb_status_code target_status_code received_bytes sent_bytes " +
	"request user_agent"))

// albParser reads values that are separated by spaces, and quoted if they may have any.
type albParser struct{ record record }

func (p *albParser) parse(l line, e *Entry) error {
	p.record = record{}
	// Other formats have as many values before a quoted one, but none starts with a word such as "https" or "h2".
	if kind, _, _ := cutByte(l.text, ' '); bytes.ContainsFunc(kind, isNotInALBType) {
		return errNotALB
	}
	rest, isQuoted := l.text, false
	for _, f := range albColumns {
		var value []byte
		if isQuoted = bytes.HasPrefix(rest, []byte(`"`)); !isQuoted {
			value, rest, _ = cutByte(rest, ' ')
		} else if value, rest, isQuoted = cutQuoted(rest); !isQuoted {
			return errCutShort
		}
		if f != unusedColumn {
			p.record[f] = value
		}
	}
	if !isQuoted {
		return errNotALB
	}
	decodeALB(&p.record, e)
	return p.record.fill(e)
}

func isNotInALBType(r rune) bool { return !unicode.IsLower(r) && !unicode.IsDigit(r) }

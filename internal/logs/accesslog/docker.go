package accesslog

import (
	"bytes"

	"github.com/valyala/fastjson"
)

// A dockerUnwrapper takes a container's own lines out of those of Docker's json-file driver.
type dockerUnwrapper struct {
	json fastjson.Parser
	// pending holds the start of a line, which Docker splits every 16 KiB.
	pending []byte
}

// unwrap returns any other text as it is. It returns nil while a line is not complete.
func (d *dockerUnwrapper) unwrap(text []byte) []byte {
	if !bytes.HasPrefix(text, []byte(`{"log":"`)) {
		return text
	}
	root, err := d.json.ParseBytes(text)
	if err != nil || !root.Exists("stream") {
		return text
	}
	whole := append(d.pending, root.GetStringBytes("log")...) //nolint:gocritic // the next lines set d.pending
	if !bytes.HasSuffix(whole, []byte("\n")) && len(whole) <= maxLineBytes {
		d.pending = whole
		return nil
	}
	d.pending = whole[:0]
	return bytes.TrimSpace(whole)
}

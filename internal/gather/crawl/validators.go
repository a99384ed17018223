package crawl

import (
	"net/http"
	"time"
	"unicode/utf8"

	"github.com/crawlsight/crawlsight/internal/gather/httpclient"
)

const maxValidatorBytes = 200

// Validators make a request conditional. The zero value makes none.
type Validators struct{ ETag, LastModified string }

// NewValidators takes the headers of a response that has just arrived, and keeps those that can be relied on.
func NewValidators(etag, lastModified string) (v Validators) {
	if len(etag) <= maxValidatorBytes && utf8.ValidString(etag) {
		v.ETag = etag
	}
	// A file that was written a moment ago may be written again under the same Last-Modified.
	if modified, err := http.ParseTime(lastModified); err == nil && time.Since(modified) > time.Minute {
		v.LastModified = lastModified
	}
	return v
}

// ValidatorsOf returns none unless the response is a success. It may be nil.
func ValidatorsOf(resp *httpclient.Response) Validators {
	if resp == nil || !resp.OK() || resp.Challenge != nil {
		return Validators{}
	}
	return NewValidators(resp.Header.Get("ETag"), resp.Header.Get("Last-Modified"))
}

// IsUnchanged reports whether the response to a request with these validators is a 304. It may be nil.
func (v Validators) IsUnchanged(resp *httpclient.Response) bool {
	return v != Validators{} && resp != nil && resp.Status == http.StatusNotModified
}

// addTo prefers the ETag, since a file may change twice within the second of its Last-Modified.
func (v Validators) addTo(header http.Header) bool {
	switch {
	case v.ETag != "":
		header.Set("If-None-Match", v.ETag)
	case v.LastModified != "":
		header.Set("If-Modified-Since", v.LastModified)
	default:
		return false
	}
	return true
}

// IfChanged returns a Crawler on the same connections whose requests are conditional.
func (c *Crawler) IfChanged(earlier Validators) *Crawler {
	other := *c
	other.validators = earlier
	return &other
}

package crawl

import (
	"bytes"
	"net/http"
	"strings"
)

const (
	binarySampleBytes = 4096
	// A tenth of the bytes of compressed data are control characters. Text has a few strays at most.
	maxControlPercent = 2
	maxStrayControls  = 4
)

// describeBinary says what a body is if it is not text, as in "gzip data". It returns "" for text in any charset.
func describeBinary(body []byte, contentType string) string {
	body = bytes.TrimPrefix(body, []byte("\uFEFF"))
	sniffed := http.DetectContentType(body)
	switch {
	case strings.HasPrefix(sniffed, "text/"):
		return ""
	case sniffed == "application/x-gzip":
		return "gzip data"
	case bytes.HasPrefix(body, []byte("\x28\xb5\x2f\xfd")):
		return "zstd data"
	case sniffed == "application/pdf":
		return "a PDF file"
	case sniffed != "application/octet-stream":
		if countControls(sampleOf(body)) == 0 {
			return "" // some signatures are plain letters, such as "BM"
		}
		return "binary data (" + sniffed + ")"
	case strings.Contains(strings.ToLower(contentType), "utf-16"):
		return ""
	}

	// One control byte is enough for DetectContentType. NULs may be padding, or UTF-16 that is not declared.
	sample := bytes.ReplaceAll(sampleOf(bytes.TrimLeft(body, "\x00")), []byte{0}, nil)
	hasFewControls := countControls(sample) <= max(maxStrayControls, len(sample)*maxControlPercent/100)
	if len(sample) > 0 && (hasFewControls || firstTag.Match(sample)) {
		return ""
	}
	return "binary data"
}

func sampleOf(body []byte) []byte { return body[:min(len(body), binarySampleBytes)] }

// countControls leaves out white space, and the shifts and escapes of the ISO 2022 charsets.
func countControls(sample []byte) (count int) {
	for _, b := range sample {
		if b < ' ' && strings.IndexByte("\t\n\f\r\x0e\x0f\x1b", b) < 0 {
			count++
		}
	}
	return count
}

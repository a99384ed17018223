package crawl

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
)

func TestBinaryBodiesAreToldFromText(t *testing.T) {
	page := "<meta name=robots content=noindex>"
	for i := range 200 {
		page += fmt.Sprintf("<p>Ferry %d leaves at %d.", i, i*i)
	}
	var gzipped, brotlied bytes.Buffer
	for _, w := range []io.WriteCloser{gzip.NewWriter(&gzipped), brotli.NewWriter(&brotlied)} {
		_, _ = io.WriteString(w, page)
		_ = w.Close()
	}
	wide := func(ascii string) string { return strings.Join(strings.Split(ascii, ""), "\x00") + "\x00" }
	cyrillic := strings.Repeat("\x3f\x04", 200)
	for _, tt := range []struct{ name, body, charset, want string }{
		{"gzip", gzipped.String(), "utf-8", "gzip data"},
		{"gzip after a byte order mark", "\uFEFF" + gzipped.String(), "utf-8", "gzip data"},
		{"gzip after a newline", "\n" + gzipped.String(), "utf-8", "binary data"},
		{"brotli", brotlied.String(), "utf-8", "binary data"},
		{"zstd", "\x28\xb5\x2f\xfd\x04\x00" + page, "utf-8", "zstd data"},
		{"an image", "\x89PNG\r\n\x1a\n\x00\x00", "", "binary data (image/png)"},
		{"a PDF", "%PDF-1.7\n", "", "a PDF file"},
		{"only NULs", strings.Repeat("\x00", 5000), "", "binary data"},

		{"nothing", "", "", ""},
		{"a page", page, "", ""},
		{"stray bytes", "\x00\x01" + page + "\x08", "", ""},
		{"padding", strings.Repeat("\x00", 5000) + page, "", ""},
		{"text that starts like a bitmap", "BMW news" + page, "", ""},
		{"UTF-16 with a byte order mark", "\xff\xfe" + cyrillic, "", ""},
		{"UTF-16 by the header", wide("<meta>") + cyrillic, "UTF-16LE", ""},
		{"UTF-16 that is not declared", wide("<html>") + cyrillic, "", ""},
		{"Shift_JIS", "\x00" + strings.Repeat("\x93\xfa\x96\x7b", 99), "shift_jis", ""},
		{"ISO-2022-JP", "\x00" + strings.Repeat("\x1b$BF|K\\\x1b(B", 99), "iso-2022-jp", ""},
	} {
		if got := describeBinary([]byte(tt.body), "text/html; charset="+tt.charset); got != tt.want {
			t.Errorf("%s: got %q, want %q", tt.name, got, tt.want)
		}
	}
}

package httpclient

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

func TestAStreamMayHaveTrailingBytesButMustBeComplete(t *testing.T) {
	const page = "<title>Tides</title><p>High water is at noon, and low water is at six."
	for name, newWriter := range map[string]func(io.Writer) io.WriteCloser{
		"gzip":        func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) },
		"br":          func(w io.Writer) io.WriteCloser { return brotli.NewWriter(w) },
		"deflate":     func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) },
		"deflate raw": func(w io.Writer) io.WriteCloser { f, _ := flate.NewWriter(w, 6); return f },
		"zstd":        func(w io.Writer) io.WriteCloser { z, _ := zstd.NewWriter(w); return z },
		"zstd without a checksum": func(w io.Writer) io.WriteCloser {
			z, _ := zstd.NewWriter(w, zstd.WithEncoderCRC(false))
			return z
		},
	} {
		coding := strings.Fields(name)[0]
		read := func(body io.Reader) (string, error) {
			decoded, err := decode(io.NopCloser(body), http.Header{"Content-Encoding": {coding}})
			if err != nil {
				return "", err
			}
			defer decoded.Close()
			got, err := io.ReadAll(decoded)
			return string(got), err
		}
		var buffer bytes.Buffer
		w := newWriter(&buffer)
		_, _ = io.WriteString(w, page)
		_ = w.Close()
		stream := buffer.String()

		bodies := map[string]string{stream: page}
		if coding == "gzip" || coding == "zstd" {
			bodies[stream+stream] = page + page
		}
		for body, want := range bodies {
			for _, tail := range []string{"", "\n", "\r\n", "\x00\x00\x00\x00", "<!-- cached by a plug-in -->"} {
				whole, slow := strings.NewReader(body+tail), iotest.OneByteReader(strings.NewReader(body+tail))
				for _, source := range []io.Reader{whole, slow} {
					if got, err := read(source); got != want || err != nil {
						t.Errorf("%s, then %q: got %q, %v", name, tail, got, err)
					}
				}
			}
			for cut := 1; cut <= len(stream)-4; cut++ {
				if _, err := read(strings.NewReader(body[:len(body)-cut])); err == nil {
					t.Errorf("%s: no error without the last %d of %d bytes", name, cut, len(body))
				}
			}
		}
		if _, err := read(strings.NewReader(page)); err == nil {
			t.Errorf("%s: no error for a body that is not encoded", name)
		}
	}
}

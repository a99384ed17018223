package httpclient

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

const acceptEncoding = "gzip, br, zstd"

const (
	maxCodings    = 3
	maxZstdWindow = 32 << 20
)

// decodedBody is a response body with its Content-Encoding undone. Bytes after a complete stream, such as a
// cache plug-in's comment, are ignored. A stream that is cut off is an error.
type decodedBody struct {
	io.Reader
	closers []io.Closer
}

func (d *decodedBody) Close() error {
	for _, c := range slices.Backward(d.closers) {
		_ = c.Close() // a decoder only repeats the error that Read gave
	}
	return nil
}

// decode takes over the body, and closes it on error.
func decode(body io.ReadCloser, header http.Header) (io.ReadCloser, error) {
	d := &decodedBody{Reader: body, closers: []io.Closer{body}}
	listed := strings.ToLower(strings.Join(header.Values("Content-Encoding"), ","))
	codings := strings.FieldsFunc(listed, func(r rune) bool { return r == ',' || r == ' ' })
	for _, coding := range slices.Backward(codings[max(0, len(codings)-maxCodings):]) {
		if err := d.undo(coding); err != nil {
			_ = d.Close()
			return nil, fmt.Errorf("the body is not valid %s: %w", coding, err)
		}
	}
	return d, nil
}

func (d *decodedBody) undo(coding string) error {
	source := bufio.NewReader(d.Reader)
	d.Reader = source
	head, err := source.Peek(1)
	if errors.Is(err, io.EOF) {
		return nil // an empty body has nothing to decode
	}
	if err != nil {
		return err
	}
	var decoder io.ReadCloser
	switch coding {
	case "gzip", "x-gzip":
		decoder, err = newGzipReader(source)
	case "br":
		decoder = io.NopCloser(brotliReader{brotli.NewReader(source)})
	case "zstd":
		decoder, err = newZstdReader(source)
	case "deflate":
		// The standard means zlib, and some servers send the bare stream.
		if head[0]&0x0f == 8 {
			decoder, err = zlib.NewReader(source)
		} else {
			decoder = flate.NewReader(source)
		}
	default:
		return nil // browsers ignore values such as "identity" and "utf-8"
	}
	if err == nil {
		d.Reader = decoder
		d.closers = append(d.closers, decoder)
	}
	return err
}

const gzipMagic = "\x1f\x8b"

// gzipReader reads gzip members until the next bytes do not start one.
type gzipReader struct {
	member *gzip.Reader
	source *bufio.Reader
}

func newGzipReader(source *bufio.Reader) (io.ReadCloser, error) {
	member, err := gzip.NewReader(source)
	if err != nil {
		return nil, err
	}
	member.Multistream(false)
	return io.NopCloser(gzipReader{member, source}), nil
}

func (g gzipReader) Read(p []byte) (int, error) {
	n, err := g.member.Read(p)
	if !errors.Is(err, io.EOF) {
		return n, err
	}
	next, err := g.source.Peek(len(gzipMagic))
	if len(next) == 0 || !strings.HasPrefix(gzipMagic, string(next)) {
		return n, cmp.Or(err, io.EOF)
	}
	if err = g.member.Reset(g.source); errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	g.member.Multistream(false)
	return n, err
}

// brotliReader ends with the brotli stream.
type brotliReader struct{ stream *brotli.Reader }

func (b brotliReader) Read(p []byte) (int, error) {
	n, err := b.stream.Read(p)
	if err != nil && err.Error() == "brotli: excessive input" { // the library does not export this error
		err = io.EOF
	}
	return n, err
}

// zstdPadding follows the body, so that a complete stream always ends in four bytes that do not start a frame.
// Without it, the decoder gives the same error for a trailing newline and for a frame that is cut off.
const zstdPadding = "\xff\xff\xff\xff"

// zstdReader reads zstd frames until the next bytes do not start one.
type zstdReader struct{ io.ReadCloser }

func newZstdReader(source *bufio.Reader) (io.ReadCloser, error) {
	head, _ := source.Peek(zstd.HeaderMaxSize) // a whole body may be shorter
	if err := new(zstd.Header).Decode(head); err != nil {
		return nil, err
	}
	padded := io.MultiReader(source, strings.NewReader(zstdPadding))
	frames, err := zstd.NewReader(padded, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	if err != nil {
		return nil, err
	}
	return zstdReader{frames.IOReadCloser()}, nil
}

func (z zstdReader) Read(p []byte) (int, error) {
	n, err := z.ReadCloser.Read(p)
	switch {
	case errors.Is(err, zstd.ErrMagicMismatch):
		err = io.EOF
	case errors.Is(err, io.EOF): // a frame that was cut off has used up the padding
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"regexp"
	"strings"
	"time"

	"gocloud.dev/blob"
	"golang.org/x/oauth2/google"

	"github.com/crawlsight/crawlsight/internal/base/text"
)

// maxSilence is how long a storage server may leave one call waiting.
const maxSilence = 2 * time.Minute

var errSilent = fmt.Errorf("the server has not responded for %s", maxSilence)

type bucket struct {
	*blob.Bucket
	// root is the URL without its prefix and its options.
	root, prefix string
}

// openBucket needs the program to have registered the scheme's driver.
func openBucket(ctx context.Context, u url.URL) (Source, error) {
	b := &bucket{root: u.Scheme + "://" + u.Host + "/"}
	b.prefix = strings.TrimSuffix(strings.TrimPrefix(u.Path, "/"), "*")
	options := u.Query()
	// Few servers other than Amazon's have a host name for each bucket, or a region.
	if u.Scheme == "s3" && options.Has("endpoint") {
		options.Set("use_path_style", cmp.Or(options.Get("use_path_style"), "true"))
		options.Set("region", cmp.Or(options.Get("region"), os.Getenv("AWS_REGION"), "us-east-1"))
	}
	// The library would print a line for each object that has no checksum.
	if u.Scheme == "s3" && !options.Has("response_checksum_validation") {
		options.Set("response_checksum_validation", "when_required")
	}
	// The library would only print this error, on standard output.
	if u.Scheme == "gs" && os.Getenv("STORAGE_EMULATOR_HOST") == "" {
		if _, err := google.FindDefaultCredentials(ctx); err != nil {
			return nil, fmt.Errorf("cannot open %s: %w", b, err)
		}
	}
	u.Path, u.RawPath = "", ""
	u.RawQuery = options.Encode()
	var err error
	if b.Bucket, err = blob.OpenBucket(ctx, u.String()); err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", b, withoutSecrets(err))
	}
	return b, nil
}

func (b *bucket) String() string { return b.root + b.prefix }

func (b *bucket) Each(ctx context.Context, visit func(File) error) error {
	const pageSize = 1000
	for token := blob.FirstPageToken; len(token) > 0; {
		listing, cancel := context.WithTimeoutCause(ctx, maxSilence, errSilent)
		objects, next, err := b.ListPage(listing, token, pageSize, &blob.ListOptions{Prefix: b.prefix})
		err = explain(listing, err)
		cancel()
		if err != nil {
			return fmt.Errorf("cannot list %s: %w", b, err)
		}
		for _, object := range objects {
			if strings.HasSuffix(object.Key, "/") {
				continue // some consoles make such an object for each folder
			}
			if err := visit(b.file(object)); err != nil {
				return err
			}
		}
		token = next
	}
	return nil
}

func (b *bucket) file(object *blob.ListObject) File {
	return File{
		Name:       b.root + object.Key,
		Version:    fmt.Sprintf("%s %d %d %x", object.Key, object.Size, object.ModTime.UnixNano(), object.MD5),
		ModifiedAt: object.ModTime,
		Open: func(ctx context.Context) (io.ReadCloser, error) {
			ctx, cancel := context.WithCancelCause(ctx)
			silence := time.AfterFunc(maxSilence, func() { cancel(errSilent) })
			defer silence.Stop()
			reader, err := b.NewReader(ctx, object.Key, nil)
			if err != nil {
				defer cancel(nil)
				return nil, explain(ctx, err)
			}
			return &download{reader, silence, cancel, func(err error) error { return explain(ctx, err) }}, nil
		},
	}
}

// A download fails if the server goes silent, however long the whole object takes.
type download struct {
	reader  io.ReadCloser
	silence *time.Timer
	cancel  context.CancelCauseFunc
	explain func(error) error
}

func (d *download) Read(p []byte) (int, error) {
	d.silence.Reset(maxSilence)
	defer d.silence.Stop()
	n, err := d.reader.Read(p)
	if errors.Is(err, io.EOF) {
		return n, io.EOF
	}
	return n, d.explain(err)
}

func (d *download) Close() error {
	defer d.cancel(nil)
	return d.reader.Close()
}

func explain(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return withoutSecrets(err)
}

// noise matches the libraries' own prefixes, and the query of a URL, which with Azure may be a shared access signature.
var noise = regexp.MustCompile(`\?[^\s"]*=[^\s"]*|^blob \(.*?\): |(?:RequestID|HostID): \S*, `)

func withoutSecrets(err error) error {
	if err == nil {
		return nil
	}
	const maxLength = 600
	message := strings.Join(strings.Fields(noise.ReplaceAllString(err.Error(), "")), " ")
	return errors.New(text.Clip(message, maxLength))
}

// Package source lists and opens the log files in a folder, or under a prefix of a bucket.
package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"time"
)

// A File is one version of a log file.
type File struct {
	Name string
	// Version differs between files, and changes with a file's content.
	Version    string
	ModifiedAt time.Time
	Open       func(context.Context) (io.ReadCloser, error)
}

// A Source is a place where log files appear.
type Source interface {
	// Each calls visit for every file that it can list.
	Each(ctx context.Context, visit func(File) error) error
	// String holds no secret.
	String() string
	io.Closer
}

var bucketSchemes = []string{"s3", "gs", "azblob"}

// Check returns an error if a location is malformed. It does not look whether it exists.
func Check(location string) error {
	_, err := bucketURL(location)
	if err == nil && strings.Contains(strings.TrimSuffix(location, "*"), "*") && !strings.Contains(location, "*?") {
		return errors.New("a * can only come last; name a folder, or how the files' names begin")
	}
	return err
}

// bucketURL returns nil for a path.
func bucketURL(location string) (*url.URL, error) {
	if location == "" {
		return nil, errors.New("it is empty")
	} else if !strings.Contains(location, "://") {
		return nil, nil
	}
	u, err := url.Parse(location)
	switch {
	case err != nil || u.Host == "" || !slices.Contains(bucketSchemes, u.Scheme):
		return nil, errors.New("name a folder, or a bucket as s3://BUCKET/PREFIX, gs://… or azblob://…")
	case u.User != nil:
		return nil, fmt.Errorf("the credentials for %s go in the environment, and not in its URL", u.Host)
	}
	return u, nil
}

// Open takes a folder, the beginning of some files' paths, or a bucket's URL. The caller closes the Source.
func Open(ctx context.Context, location string) (Source, error) {
	u, err := bucketURL(location)
	if err != nil {
		return nil, err
	} else if u == nil {
		return folder(strings.TrimSuffix(location, "*")), nil
	}
	return openBucket(ctx, *u)
}

//go:build !nobuckets

package main

// These register the drivers for s3://, gs:// and azblob://. Their SDKs are half of the program's packages,
// so the linters leave them out with the tag nobuckets.
import (
	_ "gocloud.dev/blob/azureblob"
	_ "gocloud.dev/blob/gcsblob"
	_ "gocloud.dev/blob/s3blob"
)

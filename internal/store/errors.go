package store

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2"
)

// IsPermanentOpenError reports whether Open failed for a reason that retrying cannot fix.
func IsPermanentOpenError(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return untrusted || isDenied(err) || errors.Is(err, errNewerSchema) || errors.Is(err, errStaleReads)
}

func isDenied(err error) bool {
	serverErr, ok := errors.AsType[*ServerError](err)
	return ok && slices.Contains(accessErrorCodes, serverErr.Code)
}

func isDuplicateTable(err error) bool {
	const tableAlreadyExists = 57
	exception, ok := errors.AsType[*clickhouse.Exception](err)
	return ok && exception.Code == tableAlreadyExists
}

var accessErrorCodes = []int32{
	164, // READONLY
	192, // UNKNOWN_USER
	193, // WRONG_PASSWORD
	194, // REQUIRED_PASSWORD
	497, // ACCESS_DENIED
	516, // AUTHENTICATION_FAILED
}

// A ServerError is an error that ClickHouse returned, as opposed to a failure to reach it.
type ServerError struct {
	Code    int32
	Message string
}

func (e *ServerError) Error() string { return e.Message }

func isTimeout(err error) bool {
	return errors.Is(err, clickhouse.ErrAcquireConnTimeout) ||
		errors.Is(err, context.DeadlineExceeded) ||
		errors.Is(err, os.ErrDeadlineExceeded)
}

var exceptionNoise = regexp.MustCompile(`(?s)^.*?DB::Exception: | \(version \d.*$| Expected one of: .*$`)

// describe strips an error of the driver's wrapping, which can hold the DSN.
func describe(err error) error {
	if exception, ok := errors.AsType[*clickhouse.Exception](err); ok {
		message, _, _ := strings.Cut(exceptionNoise.ReplaceAllString(exception.Message, ""), "\n")
		return &ServerError{Code: exception.Code, Message: message}
	}
	if errors.Is(err, clickhouse.ErrAcquireConnTimeout) { // the driver's message wrongly advises more connections
		return errors.New("no response in time")
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("no response: %w", request.Err)
	}
	return err
}

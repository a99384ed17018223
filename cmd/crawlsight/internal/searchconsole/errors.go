package searchconsole

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/oauth2"
	"google.golang.org/api/googleapi"

	"github.com/crawlsight/crawlsight/internal/base/text"
)

// ErrQuota means that Google takes no more such requests for now.
var ErrQuota = errors.New("the Search Console API's quota is used up")

func hasReason(err *googleapi.Error, reasons ...string) bool {
	matches := func(item googleapi.ErrorItem) bool { return slices.Contains(reasons, item.Reason) }
	return slices.ContainsFunc(err.Errors, matches)
}

// isRateLimit is for the limits by the second and the minute, which a short wait clears.
func isRateLimit(err *googleapi.Error) bool {
	return hasReason(err, "rateLimitExceeded", "userRateLimitExceeded") ||
		err.Code == http.StatusTooManyRequests && !isQuota(err)
}

func isQuota(err *googleapi.Error) bool { return hasReason(err, "quotaExceeded", "dailyLimitExceeded") }

func isTransient(err error) bool {
	if api, ok := errors.AsType[*googleapi.Error](err); ok {
		return api.Code >= http.StatusInternalServerError || isRateLimit(api)
	}
	if token, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return token.Response.StatusCode >= http.StatusInternalServerError
	}
	return true
}

func (c *Client) explain(err error) error {
	const maxLength = 400
	if token, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return fmt.Errorf("the key of %s was not accepted: %s", c.account, text.Clip(string(token.Body), maxLength))
	}
	api, ok := errors.AsType[*googleapi.Error](err)
	if !ok {
		return fmt.Errorf("cannot use the Search Console API: %w", err)
	}
	message := text.Clip(cmp.Or(api.Message, http.StatusText(api.Code)), maxLength)
	isDisabled := hasReason(api, "accessNotConfigured") || strings.Contains(api.Body, "SERVICE_DISABLED")
	switch {
	case isQuota(api) || isRateLimit(api):
		return fmt.Errorf("%w; try again in 15 minutes, or else tomorrow. Google says: %s", ErrQuota, message)
	case api.Code == http.StatusForbidden && !isDisabled:
		return fmt.Errorf("%s may not read %s; add it as a user of exactly that property. Google says: %s",
			c.account, c.Property.Name, message)
	}
	return &statusError{api.Code, message}
}

// A statusError is an error response of the API that has no more specific explanation.
type statusError struct {
	code    int
	message string
}

func (e *statusError) Error() string {
	return fmt.Sprintf("the Search Console API returned %d: %s", e.code, e.message)
}

func isBadRequest(err error) bool {
	status, ok := errors.AsType[*statusError](err)
	return ok && status.code == http.StatusBadRequest
}

// Package httpstatus classifies HTTP status codes.
package httpstatus

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// IsPermanentRedirect reports whether a status is 301 or 308.
func IsPermanentRedirect(status int) bool {
	return status == http.StatusMovedPermanently || status == http.StatusPermanentRedirect
}

// Line formats a status as "404 Not Found". The result is part of findings' fingerprints.
func Line(status int) string {
	return strings.TrimSpace(fmt.Sprintf("%d %s", status, http.StatusText(status)))
}

// IsDenial reports whether a status blocks this client, and so says nothing about what other clients get.
func IsDenial(status int) bool { return slices.Contains(Denials, status) }

// RequiresAuth reports whether a status is 401 or 403, one of which a private URL must return.
func RequiresAuth(status int) bool {
	return status == http.StatusUnauthorized || status == http.StatusForbidden
}

// IsError reports whether a status says that there is no page to be had, and not just that this client is refused.
func IsError(status int) bool {
	return HasNoContent(status) || status >= http.StatusBadRequest && !IsDenial(status)
}

// HasNoContent reports whether a 2xx status says that there is no page.
func HasNoContent(status int) bool {
	return status == http.StatusNoContent || status == http.StatusResetContent
}

// IsBotDefence reports whether a status is 418 or 999, which have no standard meaning and are sent to turn bots away.
func IsBotDefence(status int) bool { return status == http.StatusTeapot || status == requestDenied }

const requestDenied = 999

// Denials lists the statuses for which IsDenial is true.
var Denials = []int{
	http.StatusUnauthorized,
	http.StatusPaymentRequired,
	http.StatusForbidden,
	http.StatusNotAcceptable,
	http.StatusTeapot,
	http.StatusUnavailableForLegalReasons,
	requestDenied,
}

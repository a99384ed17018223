// Package searchconsole calls Google's Search Console API as a service account.
package searchconsole

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
	"google.golang.org/api/googleapi"

	"github.com/crawlsight/crawlsight/internal/base/retry"
	"github.com/crawlsight/crawlsight/internal/base/text"
)

// DefaultEndpoint is Google's.
const DefaultEndpoint = "https://searchconsole.googleapis.com"

const (
	readOnlyScope    = "https://www.googleapis.com/auth/webmasters.readonly"
	requestTimeout   = 2 * time.Minute
	maxResponseBytes = 64 << 20
	maxAttempts      = 5
)

// A Client asks about one property. It does not use Google's generated client, which lacks the scope for AI features.
type Client struct {
	Property Property
	endpoint string
	account  string
	http     *http.Client
	// firstPause is the wait before a request's second attempt. Each later wait is twice as long.
	firstPause time.Duration
}

// New takes the JSON key of a service account.
func New(ctx context.Context, key []byte, property Property, endpoint string) (*Client, error) {
	config, err := google.JWTConfigFromJSON(key, readOnlyScope)
	if err != nil || config.Email == "" || !bytes.Contains(config.PrivateKey, []byte("PRIVATE KEY-----\n")) {
		return nil, errors.New("it is not a service account's JSON key")
	}
	client := config.Client(context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Timeout: requestTimeout}))
	client.Timeout = requestTimeout
	// The token is added to every request, so a redirect could pass it on.
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{property, strings.TrimSuffix(endpoint, "/"), config.Email, client, time.Second}, nil
}

// ErrQuota means that Google takes no more such requests for now.
var ErrQuota = errors.New("the Search Console API's quota is used up")

// post retries what Google's documents say to retry, with exponential backoff.
func (c *Client) post(ctx context.Context, path string, request, response any) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	for attempt := 1; ; attempt++ {
		err := c.postOnce(ctx, path, body, response)
		if err == nil || ctx.Err() != nil {
			return err
		} else if !isTransient(err) || attempt == maxAttempts {
			return c.explain(err)
		}
		if err := retry.Sleep(ctx, c.firstPause<<(attempt-1)); err != nil {
			return err
		}
	}
}

func (c *Client) postOnce(ctx context.Context, path string, body []byte, into any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.endpoint+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := c.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	response.Body = io.NopCloser(io.LimitReader(response.Body, maxResponseBytes))
	if err := googleapi.CheckResponse(response); err != nil {
		return err
	}
	return json.NewDecoder(response.Body).Decode(into)
}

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
	return fmt.Errorf("the Search Console API returned %d: %s", api.Code, message)
}

// Package searchconsole calls Google's Search Console API as a service account.
package searchconsole

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
	"google.golang.org/api/googleapi"

	"github.com/crawlsight/crawlsight/internal/base/retry"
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

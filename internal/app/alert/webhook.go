package alert

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/crawlsight/crawlsight/internal/base/retry"
	"github.com/crawlsight/crawlsight/internal/version"
)

// A webReceiver is an address that alerts are posted to. Its URL is a secret, and is never logged or stored.
type webReceiver struct {
	url *url.URL
	// signer is nil for Slack.
	signer *standardwebhooks.Webhook
}

// Slack returns a receiver of Slack's format for incoming webhooks.
func Slack(address string) (Receiver, error) { return newWebReceiver(address) }

func newWebReceiver(address string) (webReceiver, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return webReceiver{}, errors.New("it must be an http or https URL")
	}
	return webReceiver{url: parsed}, nil
}

// Webhook returns a receiver of JSON, signed as the Standard Webhooks specification says.
// A secret that starts with "whsec_" holds the key in Base64. Any other secret is the key itself.
func Webhook(address, secret string) (Receiver, error) {
	r, err := newWebReceiver(address)
	if err != nil {
		return r, err
	}
	switch {
	case secret == "":
		return r, errors.New("it needs a --webhook-secret to sign with")
	case !strings.HasPrefix(secret, "whsec_"):
		r.signer, err = standardwebhooks.NewWebhookRaw([]byte(secret))
	default:
		if r.signer, err = standardwebhooks.NewWebhook(secret); err != nil {
			err = errors.New("its --webhook-secret starts with whsec_, but the rest is not Base64")
		}
	}
	return r, err
}

func (r webReceiver) name() string { return r.url.Host }

func (r webReceiver) key() string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, r.signer == nil, r.url)))
}

// client follows no redirect, which would turn the POST into a GET and pass for a delivery.
var client = &http.Client{
	Timeout:       attemptTimeout,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func (r webReceiver) attempt(ctx context.Context, a *Alert) (wait time.Duration, err error) {
	var message any = a
	if r.signer == nil {
		message = slackMessage(a)
	}
	body, err := json.Marshal(message)
	if err != nil {
		return retry.Forever, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.url.String(), bytes.NewReader(body))
	if err != nil {
		return retry.Forever, err
	}
	now := time.Now()
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", version.UserAgent())
	request.Header.Set(standardwebhooks.HeaderWebhookID, a.ID)
	if r.signer != nil {
		signature, err := r.signer.Sign(a.ID, now, body)
		if err != nil {
			return retry.Forever, err
		}
		request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
		request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	}
	response, err := client.Do(request)
	if err != nil {
		return 0, errors.Unwrap(err) // the outer error contains the URL
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 4096) // so that the connection can be used again
	switch status := response.StatusCode; {
	case status/100 == 2:
		return 0, nil
	case status >= 500, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout:
		seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16)
		wait = time.Duration(seconds) * time.Second
	case status == http.StatusBadRequest,
		status == http.StatusRequestEntityTooLarge,
		status == http.StatusUnprocessableEntity:
		return retry.Forever, fmt.Errorf("it returned %d: %w", status, errRejected)
	default:
		wait = retry.Forever
	}
	return wait, fmt.Errorf("it returned %d", response.StatusCode)
}

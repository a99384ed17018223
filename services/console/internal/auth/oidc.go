package auth

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
)

// An Issuer is an OIDC provider of workload identities, such as GitHub Actions, GitLab or Kubernetes.
// A public issuer signs tokens with any audience for any of its users, so permissions depend on the subject.
type Issuer struct {
	URL, Audience string
	// MaxLife is the longest remaining lifetime that a token may have.
	MaxLife time.Duration
	// Roots, if set, are the only authorities that the issuer's certificates may come from.
	Roots *x509.CertPool
	// TokenFile has a bearer token for an issuer that does not publish its keys to all. It needs Roots.
	TokenFile string

	grants   []grant
	mu       sync.Mutex
	verifier *oidc.IDTokenVerifier
	// A discovery failure is cached briefly, so that callers do not queue up to retry it.
	failure  error
	failedAt time.Time
}

type grant struct {
	subject     *regexp.Regexp
	permissions Permissions
}

// Grant gives permissions to the subjects that match a pattern, in which "*" is any text.
func (i *Issuer) Grant(pattern string, permissions Permissions) {
	expression := strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, `.*`)
	i.grants = append(i.grants, grant{regexp.MustCompile(`^` + expression + `$`), permissions})
}

// Discover fetches and caches the issuer's configuration. Signing keys are fetched when a token names an unknown key.
func (i *Issuer) Discover(ctx context.Context) (*oidc.IDTokenVerifier, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.verifier != nil || time.Since(i.failedAt) < 2*time.Second {
		return i.verifier, i.failure
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = &tls.Config{RootCAs: i.Roots}
	client := &http.Client{Timeout: 10 * time.Second, Transport: transport}
	if i.TokenFile != "" {
		client.Transport = withToken{transport, i.TokenFile}
	}
	provider, err := oidc.NewProvider(oidc.ClientContext(context.WithoutCancel(ctx), client), i.URL)
	if err != nil {
		i.failure = fmt.Errorf("cannot use the OIDC issuer: %w", err)
		i.failedAt = time.Now()
	} else {
		i.failure = nil
		i.verifier = provider.Verifier(&oidc.Config{ClientID: i.Audience})
	}
	return i.verifier, i.failure
}

// withToken reads its file for each request, since Kubernetes renews the token.
// A cluster serves its keys at another address than its issuer's, so only the certificate limits who gets it.
type withToken struct {
	http.RoundTripper
	file string
}

func (t withToken) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Scheme != "https" {
		return nil, errors.New("the token is sent only over https")
	}
	token, err := os.ReadFile(t.file)
	if err != nil {
		return nil, err
	}
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+strings.TrimSpace(string(token)))
	return t.RoundTripper.RoundTrip(r)
}

func (i *Issuer) identify(ctx context.Context, raw string) (caller Caller, err error) {
	verifier, err := i.Discover(ctx)
	if err != nil {
		return caller, err
	}
	token, err := verifier.Verify(ctx, raw)
	// The library has no error type for a failure to fetch the issuer's keys.
	if err != nil && strings.HasPrefix(err.Error(), "failed to verify signature: fetching keys") {
		return caller, err
	} else if err != nil {
		return caller, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	if time.Until(token.Expiry) > i.MaxLife {
		return caller, fmt.Errorf("%w: it is valid for more than %s", ErrRefused, i.MaxLife)
	}
	for _, g := range i.grants {
		if g.subject.MatchString(token.Subject) {
			caller.Permissions |= g.permissions
		}
	}
	caller.Subject = token.Subject
	return caller, nil
}

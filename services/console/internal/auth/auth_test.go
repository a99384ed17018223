package auth

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
)

func TestFixedTokens(t *testing.T) {
	var keys Keys
	if got, err := keys.Identify(t.Context(), ""); got.Permissions != Read|Start || err != nil {
		t.Errorf("with no tokens configured: got %v, %v", got, err)
	}
	keys.Add("reader", Read)
	keys.Add("both", Read)
	keys.Add("both", Start)
	for secret, want := range map[string]Permissions{"reader": Read, "both": Read | Start, "other": 0, "": 0} {
		got, err := keys.Identify(t.Context(), secret)
		if got.Permissions != want || errors.Is(err, ErrRefused) != (want == 0) {
			t.Errorf("%q: got %v, %v; want %v", secret, got, err, want)
		}
	}
}

func TestOIDCTokens(t *testing.T) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	provider := &oidctest.Server{
		PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "k", Algorithm: oidc.RS256}},
	}
	// Like a cluster's own issuer, it has a private CA and wants a token.
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer pod" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		provider.ServeHTTP(w, r)
	}))
	defer server.Close()
	roots, tokenFile := x509.NewCertPool(), filepath.Join(t.TempDir(), "token")
	roots.AddCert(server.Certificate())
	if err := os.WriteFile(tokenFile, []byte("pod\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	provider.SetIssuer(server.URL)
	sign := func(subject, audience string, life time.Duration) string {
		expiry := time.Now().Add(life).Unix()
		claims := fmt.Sprintf(`{"iss":%q,"sub":%q,"aud":%q,"exp":%d}`, server.URL, subject, audience, expiry)
		return oidctest.SignIDToken(key, "k", oidc.RS256, claims)
	}
	keys := Keys{Issuer: &Issuer{URL: server.URL, Audience: "console", MaxLife: time.Hour}}
	keys.Issuer.Roots, keys.Issuer.TokenFile = roots, tokenFile
	keys.Issuer.Grant("repo:news@12/site@34:*", Read)
	keys.Issuer.Grant("repo:a.b/*", Start)

	for name, test := range map[string]struct {
		token   string
		want    Permissions
		wantErr error
	}{
		"granted":         {sign("repo:a.b/site", "console", time.Minute), Start, nil},
		"no grant":        {sign("repo:aXb/site", "console", time.Minute), 0, nil},
		"GitHub's ids":    {sign("repo:news@12/site@34:pull_request", "console", time.Minute), Read, nil},
		"a reused name":   {sign("repo:news@56/site@78:pull_request", "console", time.Minute), 0, nil},
		"other audience":  {sign("repo:a.b/site", "other", time.Minute), 0, ErrRefused},
		"expired":         {sign("repo:a.b/site", "console", -time.Minute), 0, ErrRefused},
		"lives too long":  {sign("repo:a.b/site", "console", 2*time.Hour), 0, ErrRefused},
		"malformed token": {"a.b.c", 0, ErrRefused},
	} {
		got, err := keys.Identify(t.Context(), test.token)
		if got.Permissions != test.want || !errors.Is(err, test.wantErr) {
			t.Errorf("%s: got %v, %v; want %v, %v", name, got, err, test.want, test.wantErr)
		}
	}
}

func TestAnUnavailableIssuerIsNotReportedAsABadToken(t *testing.T) {
	server := httptest.NewServer(nil) // returns 404 for the discovery document
	defer server.Close()
	keys := Keys{Issuer: &Issuer{URL: server.URL}}
	if _, err := keys.Identify(t.Context(), "a.b.c"); err == nil || errors.Is(err, ErrRefused) {
		t.Errorf("got %v", err)
	}
}

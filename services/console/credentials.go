package console

import (
	"crypto/x509"
	"time"

	"github.com/crawlsight/crawlsight/services/console/internal/auth"
)

// MinTokenLength is the length of the shortest fixed token that may be configured.
const MinTokenLength = auth.MinTokenLength

// Credentials lists who may use the dashboard and the API. If it is empty, nobody has to authenticate.
type Credentials struct {
	// Tokens may do everything. ReadTokens may only read, and StartTokens may only start and cancel runs.
	Tokens, ReadTokens, StartTokens []string
	OIDC                            OIDC
}

// OIDC configures the issuer of workload identity tokens. It is off if Issuer is empty.
type OIDC struct {
	Issuer, Audience string
	// MaxLife is the longest remaining lifetime that a token may have.
	MaxLife time.Duration
	// Roots and TokenFile are as in an auth.Issuer.
	Roots     *x509.CertPool
	TokenFile string
	// Readers and Starters are subject patterns, in which * matches any text.
	Readers, Starters []string
}

// Keys returns the credentials in the form that a Guard checks.
func (c Credentials) Keys() *auth.Keys {
	keys := &auth.Keys{}
	for permissions, tokens := range map[auth.Permissions][]string{
		auth.Read | auth.Start: c.Tokens,
		auth.Read:              c.ReadTokens,
		auth.Start:             c.StartTokens,
	} {
		for _, token := range tokens {
			keys.Add(token, permissions)
		}
	}
	if c.OIDC.Issuer == "" {
		return keys
	}
	keys.Issuer = &auth.Issuer{
		URL: c.OIDC.Issuer, Audience: c.OIDC.Audience, MaxLife: c.OIDC.MaxLife,
		Roots: c.OIDC.Roots, TokenFile: c.OIDC.TokenFile,
	}
	for _, subject := range c.OIDC.Readers {
		keys.Issuer.Grant(subject, auth.Read)
	}
	for _, subject := range c.OIDC.Starters {
		keys.Issuer.Grant(subject, auth.Start)
	}
	return keys
}

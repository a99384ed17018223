// Package auth maps bearer tokens to permissions.
package auth

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"strings"
)

// Permissions are what a caller may do. Read and Start are independent of each other.
type Permissions uint8

// The permissions.
const (
	Read  Permissions = 1 << iota
	Start             // also allows cancelling, rechecking and accepting
)

// Has reports whether p includes all of needed.
func (p Permissions) Has(needed Permissions) bool { return p&needed == needed }

// MinTokenLength is long enough that a token cannot be guessed, so attempts need no rate limit.
const MinTokenLength = 16

// ErrRefused means that a token is unknown or invalid. Any other error means that the issuer is unavailable.
var ErrRefused = errors.New("the token is not valid")

// Keys are the accepted tokens. If there are none, every caller has every permission.
type Keys struct {
	tokens []token
	// Issuer is nil unless OIDC tokens are accepted.
	Issuer *Issuer
}

type token struct {
	digest      [sha256.Size]byte
	permissions Permissions
}

// Add grants permissions to a fixed token.
func (k *Keys) Add(secret string, permissions Permissions) {
	k.tokens = append(k.tokens, token{sha256.Sum256([]byte(secret)), permissions})
}

// Required reports whether a caller needs a token.
func (k *Keys) Required() bool { return len(k.tokens) > 0 || k.Issuer != nil }

// A Caller is what a token shows of its sender.
type Caller struct {
	Permissions
	// Subject is empty unless the token is from the Issuer.
	Subject string
}

// Identify returns a token's permissions. An authenticated workload without grants gets none.
func (k *Keys) Identify(ctx context.Context, secret string) (caller Caller, err error) {
	if !k.Required() {
		return Caller{Permissions: Read | Start}, nil
	}
	digest := sha256.Sum256([]byte(secret))
	for _, t := range k.tokens {
		if subtle.ConstantTimeCompare(digest[:], t.digest[:]) == 1 {
			caller.Permissions |= t.permissions
		}
	}
	switch {
	case caller.Permissions != 0:
		return caller, nil
	case k.Issuer != nil && strings.Count(secret, ".") == 2:
		return k.Issuer.identify(ctx, secret)
	}
	return caller, ErrRefused
}

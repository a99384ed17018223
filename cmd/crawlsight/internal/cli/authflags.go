package cli

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/crawlsight/crawlsight/services/console"
)

const dashboardAddress = "127.0.0.1:8080"

// authFlags say who may use the dashboard and the API.
type authFlags struct {
	oidcCA      string
	credentials console.Credentials
	hosts       []string
}

func (f *authFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.credentials.Tokens, "token", nil,
		"bearer `token` that may read results, and start and cancel runs; repeatable")
	flags.StringArrayVar(&f.credentials.ReadTokens, "read-token", nil,
		"bearer `token` that may only read results; repeatable")
	flags.StringArrayVar(&f.credentials.StartTokens, "start-token", nil,
		"bearer `token` that may only start runs and triage issues; repeatable")
	flags.StringVar(&f.credentials.OIDC.Issuer, "oidc-issuer", "",
		"accept OIDC tokens, such as a CI job's, from the issuer at this `URL`")
	flags.StringVar(&f.credentials.OIDC.Audience, "oidc-audience", "", "`audience` that an OIDC token must name")
	flags.StringArrayVar(&f.credentials.OIDC.Readers, "oidc-read", nil,
		"OIDC `subject` that may read results, where * matches any text; repeatable")
	flags.StringArrayVar(&f.credentials.OIDC.Starters, "oidc-start", nil,
		"OIDC `subject` that may start runs and triage issues; repeatable")
	flags.DurationVar(&f.credentials.OIDC.MaxLife, "oidc-max-life", 24*time.Hour,
		"reject an OIDC token that stays valid for longer than this")
	flags.StringVar(&f.oidcCA, "oidc-ca", "", "`file` with the CA certificates to verify the OIDC issuer with")
	flags.StringVar(&f.credentials.OIDC.TokenFile, "oidc-token-file", "",
		"`file` with a bearer token to send to the OIDC issuer, as a cluster's own needs")
	flags.StringSliceVar(&f.hosts, "allow-host", nil,
		"host `names` to accept requests for, besides the host of --public-url")
}

// build returns the console's guard. It fails if other machines could reach the console without authentication.
// public may be nil.
func (f *authFlags) build(listen string, public *url.URL, log *zap.Logger) (*console.Guard, error) {
	if err := cmp.Or(checkTokens(f.credentials), checkOIDC(f.credentials.OIDC), f.readOIDCFiles()); err != nil {
		return nil, err
	}
	g := &console.Guard{Keys: f.credentials.Keys(), Public: public, Hosts: f.hosts, Log: log}
	host, _, err := net.SplitHostPort(listen)
	if err != nil {
		return nil, fmt.Errorf("--listen must be a host and a port, such as %s", dashboardAddress)
	}
	isRemote := func(name string) bool { return !console.IsLoopback(name) }
	hasRemoteURL := public != nil && isRemote(public.Hostname())
	const needed = "needs authentication: run serve with --token or --oidc-issuer"
	switch {
	case g.Keys.Required():
		g.Hosts = append(g.Hosts, host)
	case isRemote(host):
		return nil, fmt.Errorf("--listen %s is open to other machines, which %s", listen, needed)
	case hasRemoteURL || slices.ContainsFunc(f.hosts, isRemote):
		return nil, fmt.Errorf("a --public-url or --allow-host for other machines %s", needed)
	}
	return g, nil
}

func checkTokens(c console.Credentials) error {
	for _, token := range slices.Concat(c.Tokens, c.ReadTokens, c.StartTokens) {
		if len(token) < console.MinTokenLength {
			const format = "a token must have at least %d characters; `openssl rand -hex 16` generates one"
			return fmt.Errorf(format, console.MinTokenLength)
		}
	}
	return nil
}

func (f *authFlags) readOIDCFiles() error {
	oidc := &f.credentials.OIDC
	switch {
	case f.oidcCA == "" && oidc.TokenFile == "":
		return nil
	case f.oidcCA == "" || oidc.Issuer == "":
		return errors.New("--oidc-token-file needs --oidc-ca, and that needs --oidc-issuer")
	}
	certificates, err := os.ReadFile(f.oidcCA)
	if err != nil {
		return fmt.Errorf("--oidc-ca: %w", err)
	}
	if oidc.Roots = x509.NewCertPool(); !oidc.Roots.AppendCertsFromPEM(certificates) {
		return fmt.Errorf("--oidc-ca: %s has no certificate in PEM", f.oidcCA)
	}
	if _, err := os.Stat(oidc.TokenFile); err != nil && oidc.TokenFile != "" {
		return fmt.Errorf("--oidc-token-file: %w", err)
	}
	return nil
}

func checkOIDC(oidc console.OIDC) error {
	subjects := len(oidc.Readers) + len(oidc.Starters)
	if oidc.Issuer == "" && oidc.Audience == "" && subjects == 0 {
		return nil
	}
	if oidc.Issuer == "" || oidc.Audience == "" || subjects == 0 {
		return errors.New("OIDC needs --oidc-issuer, --oidc-audience, and a subject in --oidc-read or --oidc-start")
	}
	u, err := url.Parse(oidc.Issuer)
	if err != nil || u.Host == "" || !isSecure(u) {
		return errors.New("--oidc-issuer must be an https URL")
	}
	return nil
}

// isSecure reports whether a URL uses https, or http on loopback.
func isSecure(u *url.URL) bool {
	return u.Scheme == "https" || u.Scheme == "http" && console.IsLoopback(u.Hostname())
}

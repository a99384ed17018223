package console

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"go.uber.org/zap"

	"github.com/crawlsight/crawlsight/internal/output/webui"
	"github.com/crawlsight/crawlsight/services/console/internal/auth"
)

// A Guard is middleware that checks each request's Host header, origin and token.
type Guard struct {
	Keys *auth.Keys
	// Public is the URL at which people reach the dashboard, or nil.
	Public *url.URL
	// Hosts lists other names that are accepted in the Host header.
	Hosts []string
	Log   *zap.Logger
}

// IsLoopback reports whether a host name can only mean this machine.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

// securityHeaders keep any script from running, whatever gets into a page.
var securityHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; style-src 'self'; img-src 'self'; " +
		"frame-src 'self'; frame-ancestors 'self'; form-action 'self'; base-uri 'none'",
	"X-Content-Type-Options":       "nosniff",
	"Referrer-Policy":              "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Cache-Control":                "no-store",
}

const maxBodyBytes = 64 << 10

const (
	unknownHostMessage = "This server does not accept the host name %q. Add it with --public-url or --allow-host."
	otherUserMessage   = "This server accepts only the user who started it. To share it, start it with --token."
)

// A caller is the sender of a request.
type caller struct {
	auth.Caller
	signedIn bool
}

type callerKey struct{}

func callerOf(ctx context.Context) caller {
	v, _ := ctx.Value(callerKey{}).(caller)
	return v
}

func newPage(ctx context.Context, at url.URL, data any) webui.Page {
	v := callerOf(ctx)
	return webui.Page{Data: data, URL: at, MayStart: v.Has(auth.Start), SignedIn: v.signedIn}
}

// Wrap returns a handler that passes to next only the requests that the guard allows.
func (g *Guard) Wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range securityHeaders {
			w.Header().Set(name, value)
		}
		r.Body = http.MaxBytesReader(w, r.Body, maxBodyBytes)
		switch host := (&url.URL{Host: r.Host}).Hostname(); {
		case !g.isAllowedHost(host):
			// The error is plain text, since the style sheet would be refused too.
			http.Error(w, fmt.Sprintf(unknownHostMessage, host), http.StatusForbidden)
		case !g.Keys.Required() && !isMonitoringPath(r.URL.Path) && isFromAnotherUser(r):
			http.Error(w, otherUserMessage, http.StatusForbidden)
		case g.isCrossSite(r):
			writeError(w, r, http.StatusForbidden, "the request comes from a page on another site")
		case isPublicPath(r.URL.Path):
			next.ServeHTTP(w, r)
		default:
			g.authorize(w, r, next)
		}
	})
}

func isMonitoringPath(path string) bool { return path == "/metrics" || path == "/queues" }

// isPublicPath reports whether a path is served without a token.
func isPublicPath(path string) bool {
	isStatic := strings.HasPrefix(path, "/static/") && !strings.Contains(path, "..")
	return isStatic || path == "/sign-in" || path == "/sign-out"
}

// isAllowedHost prevents DNS rebinding, by which another site's page could act as a page of the dashboard.
func (g *Guard) isAllowedHost(host string) bool {
	if _, err := netip.ParseAddr(host); err == nil && g.Keys.Required() {
		return true // an IP address cannot be rebound
	}
	isHost := func(name string) bool { return strings.EqualFold(name, host) }
	isPublicHost := g.Public != nil && isHost(g.Public.Hostname())
	return IsLoopback(host) || isPublicHost || slices.ContainsFunc(g.Hosts, isHost)
}

func isSafeMethod(r *http.Request) bool {
	return r.Method == http.MethodGet || r.Method == http.MethodHead
}

func (g *Guard) isCrossSite(r *http.Request) bool {
	if site := r.Header.Get("Sec-Fetch-Site"); !isSafeMethod(r) && (site == "cross-site" || site == "same-site") {
		return true
	}
	origin := r.Header.Get("Origin")
	if origin == "" {
		return false
	}
	from, err := url.Parse(origin)
	if err != nil {
		return true
	}
	isPublicOrigin := g.Public != nil && strings.EqualFold(origin, g.Public.Scheme+"://"+g.Public.Host)
	return !isPublicOrigin && !strings.EqualFold(from.Host, r.Host)
}

func (g *Guard) authorize(w http.ResponseWriter, r *http.Request, next http.Handler) {
	var v caller
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		token = cookieToken(r)
		v.signedIn = token != "" && g.Keys.Required()
	}
	needed, action := auth.Read, "read"
	// Every MCP request is a POST. Only a caller who may start runs is offered the tools that fetch.
	if !isSafeMethod(r) && r.URL.Path != mcpPath {
		needed, action = auth.Start, "start or cancel runs, or to accept issues"
	}
	var err error
	v.Caller, err = g.Keys.Identify(r.Context(), strings.TrimSpace(token))
	r = r.WithContext(context.WithValue(r.Context(), callerKey{}, v))
	switch refused := errors.Is(err, auth.ErrRefused); {
	case refused && wantsPage(r) && isSafeMethod(r):
		http.Redirect(w, r, "/sign-in?then="+url.QueryEscape(r.URL.RequestURI()), http.StatusSeeOther)
	case refused:
		w.Header().Set("WWW-Authenticate", `Bearer realm="Crawlsight"`)
		if token == "" {
			err = errors.New(`send a token, as "Authorization: Bearer TOKEN"`)
		}
		writeError(w, r, http.StatusUnauthorized, err.Error())
	case err != nil:
		g.Log.Error("a token could not be checked", zap.Error(err))
		writeError(w, r, http.StatusServiceUnavailable, "the token's issuer cannot be reached")
	case !v.Has(needed) && v.Subject != "":
		writeError(w, r, http.StatusForbidden, "this token has no permission to "+action+"; its subject is "+v.Subject)
	case !v.Has(needed):
		writeError(w, r, http.StatusForbidden, "this token has no permission to "+action)
	default:
		next.ServeHTTP(w, r)
	}
}

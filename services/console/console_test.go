package console

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"go.uber.org/zap"

	"github.com/crawlsight/crawlsight/internal/app/sweep"
)

const (
	readToken  = "read-read-read-read"
	startToken = "start-start-start-start"
)

// newGuarded returns a guarded console with no database or broker. It can serve only requests that need neither.
func newGuarded(t *testing.T) http.Handler {
	credentials := Credentials{ReadTokens: []string{readToken}, StartTokens: []string{startToken}}
	guard := &Guard{Keys: credentials.Keys(), Hosts: []string{"console.test"}, Log: zap.NewNop()}
	return guard.Wrap(Handler(t.Context(), Deps{Sweeper: &sweep.Sweeper{}, Guard: guard}))
}

type request struct {
	host, path, token string
	// form makes the request a POST.
	form    url.Values
	headers map[string]string
}

func (r request) sendTo(handler http.Handler) *httptest.ResponseRecorder {
	body := strings.NewReader(r.form.Encode())
	req := httptest.NewRequestWithContext(context.Background(), http.MethodGet, "http://console.test"+r.path, body)
	if r.form != nil {
		req.Method = http.MethodPost
		req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	if r.host != "" {
		req.Host = r.host
	}
	if r.token != "" {
		req.Header.Set("Authorization", "Bearer "+r.token)
	}
	for name, value := range r.headers {
		req.Header.Set(name, value)
	}
	response := httptest.NewRecorder()
	handler.ServeHTTP(response, req)
	return response
}

const openAPIPath = apiRoot + "/openapi.json"

func TestTheGuardChecksHostOriginAndToken(t *testing.T) {
	handler := newGuarded(t)
	browser := map[string]string{"Accept": "text/html"}
	otherOrigin := map[string]string{"Origin": "https://other.test"}
	for name, test := range map[string]struct {
		request request
		want    int
	}{
		"read token":            {request{path: openAPIPath, token: readToken}, http.StatusOK},
		"no token":              {request{path: openAPIPath}, http.StatusUnauthorized},
		"wrong token":           {request{path: openAPIPath, token: "wrong"}, http.StatusUnauthorized},
		"browser without token": {request{path: "/", headers: browser}, http.StatusSeeOther},
		"style sheet":           {request{path: "/static/style.css"}, http.StatusOK},
		"start token reads":     {request{path: openAPIPath, token: startToken}, http.StatusForbidden},
		"read token starts":     {request{path: "/runs", token: readToken, form: url.Values{}}, http.StatusForbidden},
		"unknown host":          {request{host: "other.test", path: openAPIPath, token: readToken}, http.StatusForbidden},
		"other origin":          {request{path: openAPIPath, token: readToken, headers: otherOrigin}, http.StatusForbidden},
	} {
		response := test.request.sendTo(handler)
		if response.Code != test.want {
			t.Errorf("%s: got status %d, want %d", name, response.Code, test.want)
		}
		if !strings.Contains(response.Header().Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%s: the response allows scripts", name)
		}
	}
}

func TestSigningInSetsACookieAndRedirectsOnlyWithinTheDashboard(t *testing.T) {
	handler := newGuarded(t)
	redirects := map[string]string{"/alerts?page=2": "/alerts?page=2", "//other.test": "/", `/\other.test`: "/"}
	for then, want := range redirects {
		response := request{path: "/sign-in", form: url.Values{"token": {readToken}, "then": {then}}}.sendTo(handler)
		if got := response.Header().Get("Location"); got != want {
			t.Errorf("then=%s redirects to %q, want %q", then, got, want)
		}
		cookie, _, _ := strings.Cut(response.Header().Get("Set-Cookie"), ";")
		response = request{path: openAPIPath, headers: map[string]string{"Cookie": cookie}}.sendTo(handler)
		if response.Code != http.StatusOK {
			t.Errorf("a request with the cookie %q got status %d", cookie, response.Code)
		}
	}
}

func TestAnInvalidStartFormIsRejected(t *testing.T) {
	handler := newGuarded(t)
	for query, want := range map[string]int{
		"":                           http.StatusUnprocessableEntity,
		"site=a&url=a.test":          http.StatusUnprocessableEntity,
		"url=a.test&max_pages=-1":    http.StatusUnprocessableEntity,
		"url=https://me:pw@a.test/":  http.StatusUnprocessableEntity,
		"site=not-in-the-sites-file": http.StatusNotFound,
	} {
		form, _ := url.ParseQuery(query)
		response := request{path: "/runs", token: startToken, form: form}.sendTo(handler)
		if response.Code != want {
			t.Errorf("%q: got status %d, want %d: %s", query, response.Code, want, response.Body)
		}
	}
}

// Package testgsc stands in for Google's token endpoint and its Search Console API, as their documents describe them.
package testgsc

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
)

// A Server has one property. Set its fields between requests.
type Server struct {
	URL string
	// Key is the JSON key of a service account that may read the property.
	Key string
	// Pages holds the pages that have one impression in AI features, by search type.
	Pages map[string][]string
	// Statuses holds each URL's indexStatusResult. Any other URL is indexed.
	Statuses map[string]string
	// Failures holds the next responses, such as "429 rateLimitExceeded". An empty one is served.
	Failures []string

	mu       sync.Mutex
	requests []string
	property string
}

// New serves a property until the test ends.
func New(t testing.TB, property string) *Server {
	key, _ := rsa.GenerateKey(rand.Reader, 2048) // it fails only for a size that is too small
	s := &Server{property: property}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /token", func(w http.ResponseWriter, r *http.Request) { issueToken(w, r, key) })
	mux.HandleFunc("POST /webmasters/v3/sites/{site}/searchAnalytics/query", s.handler(s.query))
	mux.HandleFunc("POST /v1/urlInspection/index:inspect", s.handler(s.inspect))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	private := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
	s.URL = server.URL
	s.Key = fmt.Sprintf(`{"type": "service_account", "client_email": "audit@news.example", "private_key": %q,
		"token_uri": "%s/token"}`, private, s.URL)
	return s
}

// TakeRequests describes the requests since the last call.
func (s *Server) TakeRequests() (requests []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests, s.requests = s.requests, nil
	return requests
}

func issueToken(w http.ResponseWriter, r *http.Request, key *rsa.PrivateKey) {
	var claims struct {
		Scope string `json:"scope"`
	}
	w.Header().Set("Content-Type", "application/json")
	token, err := jwt.ParseSigned(r.PostFormValue("assertion"), []jose.SignatureAlgorithm{jose.RS256})
	if err != nil || token.Claims(key.Public(), &claims) != nil ||
		claims.Scope != "https://www.googleapis.com/auth/webmasters.readonly" {
		http.Error(w, `{"error": "invalid_grant"}`, http.StatusBadRequest)
		return
	}
	fmt.Fprint(w, `{"access_token": "hunter2", "token_type": "Bearer", "expires_in": 3600}`)
}

type request struct {
	StartDate, EndDate, Type, Scope, SiteURL, InspectionURL string

	Dimensions         []string
	RowLimit, StartRow int
}

func (s *Server) handler(answer func(request) any) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		decoder := json.NewDecoder(r.Body)
		decoder.DisallowUnknownFields()
		var body request
		var failure string
		switch err := decoder.Decode(&body); {
		case err != nil || body.RowLimit > 25_000:
			failure = "400 badRequest"
		case r.Header.Get("Authorization") != "Bearer hunter2":
			failure = "401 authError"
		case r.PathValue("site")+body.SiteURL != s.property:
			failure = "403 forbidden"
		case len(s.Failures) > 0:
			failure, s.Failures = s.Failures[0], s.Failures[1:]
		}
		if failure == "" {
			_ = json.NewEncoder(w).Encode(answer(body)) // fails only if the client has left
			return
		}
		var code int
		var reason string
		_, _ = fmt.Sscan(failure, &code, &reason) // a mistake shows as a panic below
		s.requests = append(s.requests, failure)
		w.WriteHeader(code)
		fmt.Fprintf(w, `{"error": {"code": %d, "message": %q, "errors": [{"reason": %[2]q}]}}`, code, reason)
	}
}

func (s *Server) query(r request) any {
	s.requests = append(s.requests, fmt.Sprintf("%s %s %s %s %s from %d",
		r.Type, r.Scope, r.Dimensions, r.StartDate, r.EndDate, r.StartRow))
	pages := s.Pages[r.Type]
	var rows []any
	for _, page := range pages[min(r.StartRow, len(pages)):min(r.StartRow+r.RowLimit, len(pages))] {
		rows = append(rows, map[string]any{"keys": []string{page}, "clicks": 0, "impressions": 1.0, "ctr": 0})
	}
	if rows == nil {
		return map[string]any{"responseAggregationType": "byPage"}
	}
	return map[string]any{"rows": rows, "responseAggregationType": "byPage"}
}

func (s *Server) inspect(r request) any {
	s.requests = append(s.requests, r.InspectionURL)
	status := s.Statuses[r.InspectionURL]
	if status == "" {
		status = fmt.Sprintf(`{"verdict": "PASS", "coverageState": "Submitted and indexed", "robotsTxtState": "ALLOWED",
			"indexingState": "INDEXING_ALLOWED", "pageFetchState": "SUCCESSFUL", "lastCrawlTime": "2026-12-01T08:00:00Z",
			"googleCanonical": %q}`, r.InspectionURL)
	}
	return json.RawMessage(`{"inspectionResult": {"indexStatusResult": ` + status + `}}`)
}

// Package wall recognises a response that a firewall gave in place of the page.
// A wall says nothing about the page, and its own noindex is not the page's.
package wall

import "net/http"

// decisiveHeaders are sent with a challenge or a block and never with a served page.
var decisiveHeaders = []struct{ name, vendor string }{
	{"Cf-Mitigated", "Cloudflare"},
	{"X-Amzn-Waf-Action", "AWS WAF"},
	{"X-Vercel-Mitigated", "Vercel"},
	{"X-Dd-B", "DataDome"},
}

// Describe names the wall that a response is, or returns "".
func Describe(header http.Header) string {
	for _, h := range decisiveHeaders {
		if value := header.Get(h.name); value != "" {
			return h.vendor + " stopped the request (" + h.name + ": " + value + ")"
		}
	}
	return ""
}

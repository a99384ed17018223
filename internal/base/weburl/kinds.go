package weburl

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

// This file classifies URLs. Each function is a heuristic that uses only the URL's text.

var (
	loginPath = regexp.MustCompile(`(?i)/(?:(?:wp-)?log[-_]?(?:in|on)|sign[-_]?in|sso|oauth2?` +
		`|authori[sz]e|authenticate|anmeld(?:en|ung)|connexion)(?:[/.]|$)`)
	loginHost   = regexp.MustCompile(`^(?:login|signin|sso|auth)\.`)
	accountPath = regexp.MustCompile(`(?i)^/(?:my-?)?(?:accounts?|konto|admin|wp-admin|cart|checkout)(?:/|$)`)
	// sessionToken matches the session parameters of common frameworks.
	// A short value, as in sid=12, is more often an article's id.
	sessionToken = regexp.MustCompile(`(?i)[?&;](jsessionid|phpsessid|aspsessionid\w*|cftoken|oscsid|zenid` +
		`|sess(?:ion)?(?:[-_]?(?:id|token|key))|(?:access|auth)[-_]?token)=[^&;]{6,}` +
		`|[?&;](sid|session|token)=[\w.%-]{24,}|[?&;]([^&;=]+)=(?-i:` + Redacted + `)`)
	listingPath = regexp.MustCompile(`(?i)/(?:(?:comment-)?page|p|seite|pagina)[/-]\d+/?$|\w-\w+/\d\d?/$` +
		`|/(?:tags?|topics?|authors?|categor(?:y|ies)|archives?|search)(?:/|$)|/(?:19|20)\d\d(?:/\d\d?){0,2}/?$`)
	archiveURI = regexp.MustCompile(`(?i)/(?:tags?|topics?|authors?|categor(?:y|ies)|archives?|search)/.` +
		`|/page/\d+/?$|/(?:19|20)\d\d(?:/\d\d?){0,2}/?$|[?&](?:tag|cat|author|paged|m|s)=`)
	// laterPageURI takes a short number for that of a page, and a long one for an article's id.
	laterPageURI = regexp.MustCompile(`(?i)(/page/|/page-|/seite[/-]|[?&](page|paged|seite|pg|offset|start)=)\d+` +
		`|(/|[?&]p=)\d{1,3}/?$`)
	stagingLabels = []string{"staging", "stage", "preview", "dev", "test", "uat", "qa"}
)

// LooksLikeLogin reports whether u is where a visitor signs in.
func (u URL) LooksLikeLogin() bool {
	return loginPath.MatchString(u.Path) || loginHost.MatchString(u.Host)
}

// LooksLikeAccount reports whether u is in a visitor's account or cart, or in an administrator's pages.
func (u URL) LooksLikeAccount() bool { return accountPath.MatchString(u.Path) }

// SessionParameter returns the name of a parameter that holds a visitor's session, or "".
func (u URL) SessionParameter() string {
	if u.Query == "" && !strings.Contains(u.Path, ";") {
		return ""
	}
	if match := sessionToken.FindStringSubmatch(u.RequestURI()); match != nil {
		return match[1] + match[2] + match[3]
	}
	return ""
}

// LooksLikeListing reports whether u is a paginated page, an archive, a search or a variant of another page.
func (u URL) LooksLikeListing() bool { return u.Query != "" || listingPath.MatchString(u.Path) }

// LooksLikeArchive reports whether u lists posts by tag, author or date, or is a later page of a list.
// Unlike LooksLikeListing, it treats ?p=1 as an ordinary page.
func (u URL) LooksLikeArchive() bool { return archiveURI.MatchString(u.RequestURI()) }

// LooksLikeLaterPage reports whether u is the second or a later page of a list or an article.
func (u URL) LooksLikeLaterPage() bool {
	// The test for a digit spares most URLs the expression, which is slow.
	return strings.ContainsAny(u.RequestURI(), "0123456789") && laterPageURI.MatchString(u.RequestURI())
}

// LooksLikeStaging reports whether a subdomain names a test environment. The domain dev.to does not count.
func (u URL) LooksLikeStaging() bool {
	labels := strings.Split(u.Hostname(), ".")
	subdomain := strings.Join(labels[:max(0, len(labels)-2)], "-")
	isStaging := func(label string) bool { return slices.Contains(stagingLabels, label) }
	return slices.ContainsFunc(strings.Split(subdomain, "-"), isStaging)
}

// IsLocal reports whether u cannot be reached from the internet.
func (u URL) IsLocal() bool {
	name := u.Hostname()
	if address, err := netip.ParseAddr(name); err == nil {
		return address.IsLoopback() || address.IsPrivate() || address.IsUnspecified()
	}
	lastLabel := name[strings.LastIndexByte(name, '.')+1:]
	return !strings.Contains(name, ".") || slices.Contains([]string{"local", "localhost", "internal"}, lastLabel)
}

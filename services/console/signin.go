package console

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/crawlsight/crawlsight/internal/output/webui"
	"github.com/crawlsight/crawlsight/services/console/internal/auth"
)

// The cookie holds the token itself, so every replica can check it. It stops working when the token does.
const cookieName = "crawlsight_token"

func cookieToken(r *http.Request) string {
	cookie, err := r.Cookie(cookieName)
	if err != nil {
		return ""
	}
	token, _ := url.QueryUnescape(cookie.Value) // a malformed cookie counts as no token
	return token
}

// cookie returns the session cookie. It is SameSite=Lax, so that a reader who follows an alert's link stays signed in.
func (g *Guard) cookie(r *http.Request, token string) *http.Cookie {
	return &http.Cookie{
		Name:     cookieName,
		Value:    url.QueryEscape(token),
		Path:     "/",
		HttpOnly: true,
		SameSite: http.SameSiteLaxMode,
		Secure:   strings.HasPrefix(r.Header.Get("Origin"), "https://"),
	}
}

// localPath returns address if it is a path on this server, and otherwise "/". This prevents open redirects.
func localPath(address string) string {
	u, err := url.ParseRequestURI(address)
	if err != nil || u.Host != "" || !strings.HasPrefix(address, "/") {
		return "/"
	}
	// Browsers read both //host and /\host as another host.
	if strings.HasPrefix(address, "//") || strings.Contains(address, `\`) {
		return "/"
	}
	return address
}

func (g *Guard) signInForm(w http.ResponseWriter, r *http.Request) {
	if !g.Keys.Required() {
		http.Redirect(w, r, "/", http.StatusSeeOther)
		return
	}
	writePage(w, r, http.StatusOK, webui.SignIn{Then: localPath(r.FormValue("then"))})
}

func (g *Guard) signIn(w http.ResponseWriter, r *http.Request) {
	token := strings.TrimSpace(r.PostFormValue("token"))
	then := localPath(r.PostFormValue("then"))
	if caller, _ := g.Keys.Identify(r.Context(), token); !caller.Has(auth.Read) {
		writePage(w, r, http.StatusForbidden, webui.SignIn{Then: then, Failed: true})
		return
	}
	http.SetCookie(w, g.cookie(r, token))
	http.Redirect(w, r, then, http.StatusSeeOther)
}

func (g *Guard) signOut(w http.ResponseWriter, r *http.Request) {
	cookie := g.cookie(r, "")
	cookie.MaxAge = -1
	http.SetCookie(w, cookie)
	http.Redirect(w, r, "/sign-in", http.StatusSeeOther)
}

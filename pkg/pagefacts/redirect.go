package pagefacts

import (
	"bytes"
	"strings"

	pb "github.com/crawlsight/crawlsight/proto/crawlsight/v1"
)

// maxRedirectBytes is the longest script that is searched for a redirect. A longer script is an application.
const maxRedirectBytes = 4096

// redirects collects possible client-side redirects: refreshes and short scripts.
type redirects struct {
	tag, target []byte // of the first Refresh header or meta refresh that has a target
	delayed     bool
	scripts     [][]byte
}

func (r *redirects) refresh(tag, delay, target []byte) {
	target = trimURL(target)
	isEmpty := len(target) == 0 || strings.ReplaceAll(keyword(target), " ", "") == "url="
	if r.tag == nil && !isEmpty && target[0] != '#' {
		r.tag, r.target = tag, target
		r.delayed = len(bytes.Trim(delay, "0.")) > 0
	}
}

func (r *redirects) script(script []byte) {
	if len(script) <= maxRedirectBytes && len(r.scripts) < maxListed {
		r.scripts = append(r.scripts, script)
	}
}

func (r *redirects) report(facts *pb.PageFacts) string {
	// A page that refreshes to its own canonical URL only reloads. A redirect stub looks the same, but has little text.
	reloads := r.delayed && string(r.target) == facts.Canonical && facts.Words >= someWords
	if r.tag != nil && !reloads {
		return quote(r.tag)
	}
	if MayNeedScripts(facts) {
		for _, script := range r.scripts {
			if at := unconditionalRedirect(script); at >= 0 {
				// A long script is quoted from the redirect onward.
				if at < maxTextBytes/2 {
					at = 0
				}
				return quote(bytes.TrimSpace(script[at:]))
			}
		}
	}
	return ""
}

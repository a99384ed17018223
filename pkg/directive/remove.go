package directive

import (
	"slices"
	"strings"
)

// Without returns a tag's or a header's value with one directive taken out, or "" if that leaves nothing.
// The directive is named as a Restriction names it. "none" leaves its other half, nofollow.
func Without(value, directive string) string {
	name, _, _ := strings.Cut(directive, ":")
	var kept []string
	crawler := ""
	for _, d := range slices.DeleteFunc(split(value), func(d parsed) bool { return d.name == "" || d.name == name && name != "none" }) {
		written := strings.TrimSpace(value[d.start:d.end])
		if d.name == name {
			written = "nofollow"
		}
		if d.crawler != crawler {
			crawler, written = d.crawler, d.crawler+": "+written
		}
		kept = append(kept, written)
	}
	return strings.Join(kept, ", ")
}

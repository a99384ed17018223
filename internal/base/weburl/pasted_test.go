package weburl

import (
	"slices"
	"testing"
)

func TestSpellings(t *testing.T) {
	for _, tt := range []struct {
		pasted, known string
		want          bool
	}{
		{"https://example.com/a", "https://example.com/a/", true},
		{"https://example.com/a/?utm_source=x", "http://www.example.com/a", true},
		{"https://www.example.com/a?id=1&gclid=2", "https://example.com/a?id=1", true},
		{"https://example.com/%e6%94%bf", "https://example.com/%E6%94%BF", true},
		{"https://example.com/a%2Cb", "https://example.com/a,b", true},
		{"https://example.com/a%2Fb", "https://example.com/a/b", false},
		{"https://example.com/a?id=1", "https://example.com/a", false},
		{"https://example.com/A", "https://example.com/a", false},
	} {
		u, err := Parse(tt.pasted)
		if err != nil {
			t.Fatal(err)
		}
		if all := u.Spellings(); slices.Contains(all, tt.known) != tt.want || all[0] != u.String() {
			t.Errorf("%s, for %s: got %q", tt.pasted, tt.known, all)
		}
	}
}

func TestReadable(t *testing.T) {
	for address, want := range map[string]string{
		"/%E6%94%BF/a%20b":        "/政/a%20b",
		"/%D9%85%E2%80%8C%D8%B1/": "/م\u200cر/",
		"/%E2%80%AEgpj/%C2%9B":    "/%E2%80%AEgpj/%C2%9B",
	} {
		if got := Readable(address); got != want {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
}

package accesslog

import (
	"bytes"
	"net/http"
	"strings"
	"testing"

	"github.com/crawlsight/crawlsight/internal/testenv/testlog"
)

// The first visitor chooses the user agent, and with it how many words the first line has.
func TestTheFirstUserAgentDoesNotChangeTheFormat(t *testing.T) {
	for _, format := range testlog.Formats {
		want := strings.Replace(format.Name, "docker", "combined", 1) // it is named for what it wraps
		for words := range 40 {
			agent := "curl/8.5" + strings.Repeat(" x", words)
			got := open(t, bytes.NewReader(format.Append([]byte(format.Header), testlog.Request{
				Time: testlog.At("0s"), Address: "192.0.2.7", Host: "www.example.com", Path: "/a",
				Agent: agent, Status: http.StatusOK,
			}))).Format()
			if got != want {
				t.Errorf("%s, with the user agent %q, is read as %s", format.Name, agent, got)
			}
		}
	}
}

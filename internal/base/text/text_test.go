package text_test

import (
	"os/exec"
	"testing"

	"github.com/crawlsight/crawlsight/internal/base/text"
)

func TestClipCutsBetweenCharacters(t *testing.T) {
	for s, want := range map[string]string{"short": "short", "ééééé": "éé…", "a\xffb": "a\uFFFDb"} {
		if got := text.Clip(s, 8); got != want {
			t.Errorf("%q: got %q, want %q", s, got, want)
		}
	}
}

func TestEscapeControlEscapesTerminalSequences(t *testing.T) {
	if got, want := text.EscapeControl("港\x1b[2J\r\u009b\u202e\a"), `港\x1b[2J \u009b\u202e\a`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestShellWordRoundTripsThroughAShell(t *testing.T) {
	for _, word := range []string{"https://example.com/a", "/a?b=$(id)&c=`id`;'\"*", "two words", ""} {
		got, err := exec.CommandContext(t.Context(), "sh", "-c", "printf '<%s>' "+text.ShellWord(word)).Output()
		if err != nil || string(got) != "<"+word+">" {
			t.Errorf("%q came back as %s, %v", word, got, err)
		}
	}
}

func TestNumberGroupsThousands(t *testing.T) {
	for n, want := range map[uint64]string{
		0:          "0",
		999:        "999",
		1000:       "1,000",
		20_000_005: "20,000,005",
		1<<64 - 1:  "18,446,744,073,709,551,615",
	} {
		if got := text.Number(n); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestALongListSaysHowMuchItLeavesOut(t *testing.T) {
	items := []string{"a", "b", "c", "d"}
	for limit, want := range map[int]string{2: "a, b and 2 more", 4: "a, b, c and d"} {
		if got := text.ListUpTo(items, limit); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestEstimateNeverExceedsItsNumber(t *testing.T) {
	for n, want := range map[int]string{0: "0", 999: "999", 1009: "1,000", 99_999: "99,900"} {
		if got := text.Estimate(n); got != want {
			t.Errorf("%d: got %q, want %q", n, got, want)
		}
	}
}

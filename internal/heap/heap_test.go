package heap

import (
	"runtime"
	"runtime/metrics"
	"testing"

	"github.com/crawlsight/crawlsight/internal/testenv"
)

const mib = 1 << 20

func TestOnlyAHeapBelowTheBoundGetsMoreRoom(t *testing.T) {
	for _, tt := range []struct {
		name          string
		live, scanned int64
		want          int
	}{
		{"before the first collection", 0, 0, 1700},
		{"of plain bytes", 128 * mib, 0, 150},
		{"of pointers", 128 * mib, 128 * mib, 350},
		{"near the bound", 400 * mib, 300 * mib, 150},
		{"past the bound", 3000 * mib, 3000 * mib, 100},
	} {
		if got := growthPercent(tt.live, tt.scanned); got != tt.want {
			t.Errorf("a heap %s may grow by %d%%, want %d%%", tt.name, got, tt.want)
		}
	}
}

func TestThePaceFollowsTheHeap(t *testing.T) {
	t.Setenv("GOGC", "")
	t.Setenv("GOMEMLIMIT", "")
	percentAfterCollection := func() uint64 {
		runtime.GC()
		percent := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		metrics.Read(percent)
		return percent[0].Value.Uint64()
	}
	Pace()
	untouched := make([]byte, roomyUpTo)
	testenv.Await(t, "the default pace for a large heap", func() bool { return percentAfterCollection() == 100 })
	runtime.KeepAlive(untouched)
	testenv.Await(t, "more room once it is small again", func() bool { return percentAfterCollection() > 200 })
}

package heap

import (
	"runtime"
	"runtime/metrics"
	"slices"
	"testing"

	"github.com/crawlsight/crawlsight/internal/testenv"
)

const mib = 1 << 20

func TestAHeapsRoomDependsOnItsSizeAndItsPointers(t *testing.T) {
	for _, tt := range []struct {
		name          string
		live, scanned int64
		gcSeconds     float64
		want          int
	}{
		{"before the first collection", 0, 0, 0, 100},
		{"of plain bytes", 128 * mib, 0, 0, 50},
		{"of pointers", 128 * mib, 64 * mib, 0, 150},
		{"that has gained many pointers since it was collected", 100 * mib, 500 * mib, 0, 300},
		{"near the bound", 200 * mib, 150 * mib, 0, 132},
		{"that has long been costly to collect", 200 * mib, 150 * mib, 100, 225},
		{"past the bound", 3000 * mib, 3000 * mib, 1000, 100},
		{"past the bound, with some pointers", 3000 * mib, 1000 * mib, 1000, 50},
		{"past the bound, of plain bytes", 3000 * mib, 0, 1000, 25},
	} {
		if got := growthPercent(tt.live, tt.scanned, tt.gcSeconds); got != tt.want {
			t.Errorf("a heap %s may grow by %d%%, want %d%%", tt.name, got, tt.want)
		}
	}
}

func TestTheGCPercentFollowsTheHeap(t *testing.T) {
	t.Setenv("GOGC", "")
	t.Setenv("GOMEMLIMIT", "")
	percentAfterCollection := func() uint64 {
		runtime.GC()
		percent := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		metrics.Read(percent)
		return percent[0].Value.Uint64()
	}
	TuneGC()
	pointers := slices.Repeat([]*int{new(int)}, 8*mib)
	testenv.Await(t, "more room for a heap of pointers", func() bool { return percentAfterCollection() > 120 })
	untouched := make([]byte, maxTunedBytes)
	testenv.Await(t, "less room for a large heap of bytes", func() bool { return percentAfterCollection() == 25 })
	runtime.KeepAlive(pointers)
	runtime.KeepAlive(untouched)
}

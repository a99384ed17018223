// Package heap paces the garbage collector by what a collection costs.
//
// By default one begins when the heap has doubled. That is too soon for a small heap, and for one
// with many pointers to follow, such as the embedded broker's index of a million URLs.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// extraRoom is what any heap may grow by beyond the default.
	extraRoom = 64 << 20
	// roomyUpTo is the size past which no more memory is spent to save time.
	roomyUpTo = 1000 << 20
	// leastLive is the runtime's least heap, which it scales by the percentage too.
	leastLive = 4 << 20
)

// Pace takes effect for the life of the process, unless GOGC or GOMEMLIMIT is set.
func Pace() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		adjust()
	}
}

// adjust sets the next collection, and runs again after it.
func adjust() {
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(heap)
	debug.SetGCPercent(growthPercent(int64(heap[0].Value.Uint64()), int64(heap[1].Value.Uint64())))
	runtime.AddCleanup(new(*int), func(struct{}) { adjust() }, struct{}{})
}

// growthPercent is how far a heap may grow, given its live bytes and those of them that the collector must scan.
func growthPercent(live, scanned int64) int {
	live = max(live, leastLive)
	room := max(live, min(live+extraRoom+2*scanned, roomyUpTo-live))
	return int(100 * room / live)
}

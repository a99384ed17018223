// Package heap tunes the garbage collector according to the cost of a collection.
//
// By default a collection starts when the heap has doubled. That is too soon for a small heap, and for a heap
// with many pointers to follow, such as the embedded broker's index of a million URLs. It is needlessly late
// for a large heap of buffers or of a link graph's numbers, which takes next to no time to collect.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	ballastBytes = 64 << 20
	// Above some size of the heap, no extra memory is spent to save CPU time. That size starts at minTunedBytes, and
	// grows with the time that collecting has taken, so that a short burst of work does not raise the peak.
	minTunedBytes, maxTunedBytes = 400 << 20, 850 << 20
	tunedBytesPerSecond          = 10 << 20
)

// TuneGC takes effect for the life of the process, unless GOGC or GOMEMLIMIT is set.
func TuneGC() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		adjust(make([]byte, ballastBytes))
	}
}

// adjust sets the target for the next collection, and runs again after that collection.
// The ballast is never touched, so it takes no physical memory, but the collector counts it.
// A high GC percentage would also suit a small heap, but would still apply after the heap had suddenly grown.
func adjust(ballast []byte) {
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}, {Name: "/cpu/classes/gc/total:cpu-seconds"},
	}
	metrics.Read(samples)
	live, scanned := int64(samples[0].Value.Uint64()), int64(samples[1].Value.Uint64())
	debug.SetGCPercent(growthPercent(live, scanned, samples[2].Value.Float64()))
	runtime.AddCleanup(new(*int), adjust, ballast)
}

// growthPercent returns how far the heap may grow before the next collection.
// live includes the ballast, and scanned is the number of bytes that the collector must scan.
// gcSeconds is the CPU time of all collections so far.
func growthPercent(live, scanned int64, gcSeconds float64) int {
	live = max(live, ballastBytes)
	desired := max(ballastBytes, 3*min(scanned, live))
	affordable := min(minTunedBytes+int64(gcSeconds*tunedBytesPerSecond), maxTunedBytes) + ballastBytes - live
	needed := min(live, max(live/4, 3*scanned/2))
	growth := max(needed, min(desired, affordable))
	return int(100 * growth / live)
}

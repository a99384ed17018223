package traffic

import (
	"path"
	"regexp"
	"time"
)

// maxDelay is how late a source's logs may be. After that its server counts as retired.
const maxDelay = 7 * Day

// MinSourceSpan is how long a source must have lasted to be more than a file with a name of its own.
const MinSourceSpan = 3 * Day

var (
	// dateInPath matches 2026-12-01T10, year=2026/month=12, 261201 and a Unix time, but not web01.
	dateInPath = regexp.MustCompile(`[-_./]?(?:[a-z]+=)?\d{4,}(?:[-_./T:](?:[a-z]+=)?\d{1,6})*`)
	rotation   = regexp.MustCompile(`(?:\.\d+)?(?:\.gz|\.zst)?$`)
)

// SourcesOf tells the files of different servers or regions apart, as their lines do not. A source is a folder or
// a file's path, without dates. The folder is needed where each file has a random name.
func SourcesOf(file string) []string {
	folder, name := path.Split(file)
	folder = dateInPath.ReplaceAllString(folder, "")
	return []string{folder, folder + rotation.ReplaceAllString(dateInPath.ReplaceAllString(name, ""), "")}
}

// completeUntil returns how far the logs have arrived from every source that was still in use at a time.
func completeUntil(sourceEnds []time.Time, inUseAt, now time.Time) time.Time {
	until := now
	for _, end := range sourceEnds {
		if !end.Before(inUseAt) && now.Sub(end) < maxDelay && end.Before(until) {
			until = end
		}
	}
	return until
}

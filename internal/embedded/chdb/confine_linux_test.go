package chdb

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Otherwise the engine fails to start now and then, on a machine that is short of memory.
func TestAConfinedEngineKeepsItsFilesInProcOpen(t *testing.T) {
	t.Parallel()
	if !CanConfine() {
		t.Skip("this system has no Landlock")
	}
	own := fmt.Sprintf("/proc/%d/", startEngine(t, false).process.Pid)
	var open []string
	for _, descriptor := range must(filepath.Glob(own + "fd/*")) {
		target, _ := os.Readlink(descriptor) // it may have been closed since
		open = append(open, strings.Replace(target, own, "/proc/self/", 1))
	}
	for _, path := range systemFiles {
		if strings.HasPrefix(path, "/proc/") && !slices.Contains(open, path) {
			t.Errorf("%s is not open", path)
		}
	}
}

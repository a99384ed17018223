// Package meter runs a command and measures its whole process tree, from Linux's /proc.
package meter

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const (
	sampleEvery = 20 * time.Millisecond
	// Finding children takes a read for each thread, and the database has hundreds.
	searchEvery = 250 * time.Millisecond
	clockTick   = 10 * time.Millisecond
)

// Usage is what a command took. Memory is the resident set, mapped files included, in MiB.
type Usage struct {
	// CPU is the user and system time of the command and its descendants, and ChildCPU the descendants' part.
	Wall, CPU, ChildCPU time.Duration
	// Peak is the largest sampled sum over the tree. OwnPeak and ChildPeak are the kernel's
	// high-water marks for the command and for its largest descendant.
	Peak, OwnPeak, ChildPeak int
}

// Run returns the output of a command that must succeed. If its tree comes to hold more than
// maxMiB, all of it is killed; 0 is no cap.
func Run(cmd *exec.Cmd, maxMiB int) (string, Usage, error) {
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return "", Usage{}, err
	}
	var wall time.Duration
	ended := make(chan error)
	go func() {
		err := cmd.Wait()
		wall = time.Since(start)
		ended <- err
	}()
	t := tree{root: cmd.Process.Pid, living: map[int]bool{cmd.Process.Pid: true}, cpu: map[int]time.Duration{}}
	var capped error
	for sample, search := time.Tick(sampleEvery), time.Tick(searchEvery); ; {
		select {
		case <-search:
			t.search(t.root)
		case <-sample:
			if t.sample(); maxMiB > 0 && t.Peak > maxMiB && capped == nil {
				capped = fmt.Errorf("killed at %d MiB, past the cap of %d", t.Peak, maxMiB)
				t.kill()
			}
		case err := <-ended:
			if err = errors.Join(capped, err); err != nil {
				err = fmt.Errorf("%q: %w\n%s", cmd.Args, err, &stderr)
			}
			return stdout.String(), t.total(wall, cmd.ProcessState), err
		}
	}
}

// Now returns the CPU time so far of a running process and its living descendants. Peak is their memory now.
func Now(pid int) Usage {
	t := tree{root: pid, living: map[int]bool{}, cpu: map[int]time.Duration{}}
	t.search(pid)
	usage := Usage{Peak: t.sample()}
	for _, cpu := range t.cpu {
		usage.CPU += cpu
	}
	return usage
}

type tree struct {
	Usage
	root   int
	living map[int]bool
	cpu    map[int]time.Duration
}

func (t *tree) search(pid int) {
	t.living[pid] = true
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid)) // the pattern is well formed
	for _, list := range lists {
		for child := range strings.FieldsSeq(read(list)) {
			t.search(number(child))
		}
	}
}

// sample returns the resident MiB.
func (t *tree) sample() int {
	resident := 0
	for pid := range t.living {
		stat := read(fmt.Sprintf("/proc/%d/stat", pid))
		status := read(fmt.Sprintf("/proc/%d/status", pid))
		if stat == "" {
			delete(t.living, pid)
			continue
		}
		fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
		t.cpu[pid] = time.Duration(number(fields[11])+number(fields[12])) * clockTick // utime and stime
		resident += kibibytes(status, "VmRSS:")
		if peak := kibibytes(status, "VmHWM:") >> 10; pid == t.root {
			t.OwnPeak = max(t.OwnPeak, peak)
		} else {
			t.ChildPeak = max(t.ChildPeak, peak)
		}
	}
	t.Peak = max(t.Peak, resident>>10, t.OwnPeak, t.ChildPeak)
	return resident >> 10
}

func (t *tree) kill() {
	for pid := range t.living {
		if process, err := os.FindProcess(pid); err == nil {
			_ = process.Kill() // it may have ended
		}
	}
}

// total uses the kernel's exact CPU time, unless the samples show more.
// The kernel counts only the descendants that were waited for.
func (t *tree) total(wall time.Duration, state *os.ProcessState) Usage {
	for pid, cpu := range t.cpu {
		if pid != t.root {
			t.ChildCPU += cpu
		}
	}
	t.Wall = wall
	t.CPU = max(state.UserTime()+state.SystemTime(), t.cpu[t.root]+t.ChildCPU)
	return t.Usage
}

// read returns "" for a process that has ended.
func read(path string) string {
	content, _ := os.ReadFile(path)
	return string(content)
}

func kibibytes(status, key string) int {
	_, rest, _ := strings.Cut(status, key)
	value, _, _ := strings.Cut(rest, "kB")
	return number(strings.TrimSpace(value))
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

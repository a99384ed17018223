package chdb

import (
	"os"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// minABI came with Linux 5.19. Before it Landlock forbids moving a file between folders, which ClickHouse does.
const minABI = 2

// systemFiles are the files that the engine reads as it starts, mostly to learn its limits.
// Without /etc/hosts it would ask a DNS server for the machine's own name.
var systemFiles = []string{
	"/dev/urandom", "/etc/hosts", "/etc/localtime", "/proc/cpuinfo", "/proc/meminfo",
	"/proc/self/cgroup", "/proc/self/maps", "/proc/self/mountinfo", "/proc/self/statm", "/proc/self/status",
}

// CanConfine reports whether this system can restrict the engine to its own files.
func CanConfine() bool {
	abi, err := ll.LandlockGetABIVersion()
	return err == nil && abi >= minABI
}

// confine limits the calling thread, and every thread that it starts, to the data folder, the working directory
// and a few system files. They can run no program and, from Linux 6.7, open no TCP connection.
//
// Only the engine's threads run SQL. Go cannot restrict all of its own threads on older kernels once purego is linked.
func confine(dataDir string) error {
	// A rule applies to an inode. A file in /proc gets a new one whenever the kernel has dropped it from its cache,
	// as it does when memory is short. A file that is open stays in the cache, so these are never closed.
	for _, path := range systemFiles {
		_, _ = unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0) // a missing file gets no rule
	}
	const readOnly = ll.AccessFSReadFile | ll.AccessFSReadDir
	const readWrite = readOnly | ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSRefer |
		ll.AccessFSMakeReg | ll.AccessFSMakeDir | ll.AccessFSMakeSym | ll.AccessFSRemoveFile | ll.AccessFSRemoveDir
	rules := []landlock.Rule{
		landlock.PathAccess(readWrite, dataDir, "."),
		landlock.PathAccess(readOnly, "/sys", "/usr/share/zoneinfo").IgnoreIfMissing(),
		landlock.PathAccess(ll.AccessFSReadFile, systemFiles...).IgnoreIfMissing(),
		landlock.RWFiles(os.DevNull),
		landlock.BindTCP(0),
	}
	ruleset, flags, err := landlock.V6.BestEffort().NewRulesetFD(rules...)
	if err != nil {
		return err
	}
	defer unix.Close(ruleset)
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	return ll.LandlockRestrictSelf(ruleset, flags)
}

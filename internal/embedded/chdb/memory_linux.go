package chdb

import (
	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// releaseStartupPages unmaps the pages of programs and libraries that the process has read so far. Most were needed
// only to start, such as the library's 30 MB of relocations, and the kernel maps the others again as they are used.
// If it fails, the process merely stays larger.
func releaseStartupPages() {
	self, err := procfs.Self()
	if err != nil {
		return
	}
	mappings, _ := self.ProcMaps()
	for _, m := range mappings {
		// The loader has written to some read-only mappings, but never to code or to the start of a file.
		if m.Inode != 0 && !m.Perms.Write && (m.Perms.Execute || m.Offset == 0) {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, m.StartAddr, m.EndAddr-m.StartAddr, unix.MADV_DONTNEED)
		}
	}
}

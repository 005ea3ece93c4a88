package filestore

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// lockTime makes the file's locked range as long as the time is in microseconds. The
// lock belongs to the open file. One that belonged to the process would be hidden
// from that process, and lost when it closed any other descriptor of the file.
func lockTime(file *os.File, t time.Time) error {
	lock := unix.Flock_t{Type: unix.F_WRLCK, Len: t.UnixMicro()}
	if err := unix.FcntlFlock(file.Fd(), unix.F_OFD_SETLK, &lock); err != nil {
		return err
	}
	// The range reaches further if the clock has been set back.
	return unix.FcntlFlock(file.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_UNLCK, Start: t.UnixMicro()})
}

// lockedTime reads what lockTime has set. It is zero if there is no lock to be seen.
func lockedTime(path string) time.Time {
	file, err := os.Open(path)
	if err != nil {
		return time.Time{}
	}
	defer file.Close()
	lock := unix.Flock_t{Type: unix.F_RDLCK, Len: 1}
	if err := unix.FcntlFlock(file.Fd(), unix.F_OFD_GETLK, &lock); err != nil || lock.Type == unix.F_UNLCK {
		return time.Time{}
	}
	return time.UnixMicro(lock.Len)
}

// splitCachedHead has the file's first pages cached one by one. bbolt creates four
// in one write, which Linux may keep as one unit; every commit then dirties them all.
func splitCachedHead(file *os.File) {
	// Both are only advice.
	_ = unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_RANDOM)
	_ = unix.Fadvise(int(file.Fd()), 0, 4*int64(os.Getpagesize()), unix.FADV_DONTNEED)
}

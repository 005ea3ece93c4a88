package blocks

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// largestPipe is what a process can make a pipe hold without privileges.
const largestPipe = 1 << 20

// widenPipe lets a producer write on while we do something else. Any other file stays as it is.
func widenPipe(file *os.File) { _, _ = unix.FcntlInt(file.Fd(), unix.F_SETPIPE_SZ, largestPipe) }

// splice moves as much as it can of a section into a pipe, without copying it.
func splice(pipe *os.File, from section) (moved int64) {
	conn, err := pipe.SyscallConn()
	if err != nil {
		return 0
	}
	_ = conn.Write(func(fd uintptr) (done bool) {
		for moved < from.size {
			offset := from.offset + moved
			n, err := unix.Splice(int(from.file.Fd()), &offset, int(fd), nil, int(min(from.size-moved, largestPipe)), 0)
			if n <= 0 {
				return !errors.Is(err, unix.EAGAIN)
			}
			moved += int64(n) //nolint:unconvert // It is an int on 32-bit systems.
		}
		return true
	})
	return moved
}

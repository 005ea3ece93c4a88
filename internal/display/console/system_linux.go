package console

import (
	"errors"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

const getTermios, setTermios = unix.TCGETS, unix.TCSETS

// widenPipe halves the time of heavy output, most of which goes into waking
// the reader. Where file is no pipe or may not grow, it stays as it is.
func widenPipe(file *os.File) {
	const mostUnprivileged = 1 << 20
	_, _ = unix.FcntlInt(file.Fd(), unix.F_SETPIPE_SZ, mostUnprivileged)
}

// openReader opens the other end of a pipe. It returns nil with no /proc, or for another user's pipe.
func openReader(pipe *os.File) *os.File {
	reader, _ := os.OpenFile("/proc/self/fd/"+strconv.Itoa(int(pipe.Fd())), os.O_RDONLY|unix.O_NONBLOCK, 0)
	return reader
}

func unreadBytes(pipe *os.File) int {
	count, _ := unix.IoctlGetUint32(int(pipe.Fd()), unix.TIOCINQ) // It cannot fail for a pipe.
	return int(count)
}

// writeWithoutBlocking writes what the reader takes within a few milliseconds,
// and returns the rest. That spares a copy and two switches of goroutine.
// O_NONBLOCK would do the same, but for every process that shares the file.
// Terminals refuse, and so do pipes on older kernels; a real error comes again
// at the ordinary write.
func writeWithoutBlocking(file *os.File, text []byte) (rest []byte, refused bool) {
	const atCurrentOffset = -1
	fd := int(file.Fd())
	for range mostWaits {
		n, err := unix.Pwritev2(fd, [][]byte{text}, atCurrentOffset, unix.RWF_NOWAIT)
		if err != nil && !errors.Is(err, unix.EAGAIN) {
			return text, true
		}
		text = text[max(0, n):]
		if len(text) == 0 {
			break
		}
		awaitRoom(fd)
	}
	return text, false
}

// spliceWithoutBlocking is writeWithoutBlocking for a part of a file, which it
// does not copy. It returns how much the pipe has taken.
func spliceWithoutBlocking(pipe, from *os.File, offset, length int64) (passed int64) {
	const mostAtOnce = 1 << 20
	fd := int(pipe.Fd())
	for range mostWaits {
		size := int(min(length-passed, mostAtOnce))
		n, err := unix.Splice(int(from.Fd()), new(offset+passed), fd, nil, size, unix.SPLICE_F_NONBLOCK)
		passed += max(0, int64(n)) //nolint:unconvert // The type of n differs between architectures.
		if passed == length || err != nil && !errors.Is(err, unix.EAGAIN) {
			break
		}
		awaitRoom(fd)
	}
	return passed
}

// mostWaits is how often a write that must not block may call awaitRoom.
const mostWaits = 4

func awaitRoom(fd int) {
	const waitMillis = 5
	_, _ = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLOUT}}, waitMillis) // The next write tells.
}

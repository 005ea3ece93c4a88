package jobserver

import (
	"errors"
	"fmt"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// ErrNoPool is Join's error when make offers no pool.
var ErrNoPool = errors.New("make offers no jobserver")

// Join joins the pool that a value of MAKEFLAGS names.
func Join(makeflags string) (*Client, error) {
	path, err := pathOf(addressIn(makeflags))
	if err != nil {
		return nil, err
	}
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFIFO {
		return nil, fmt.Errorf("there is no pipe at %s", path)
	}
	pipe, err := openPrivately(path)
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", path, err)
	}
	return &Client{pipe: pipe}, nil
}

func pathOf(address string) (string, error) {
	if path, isFifo := strings.CutPrefix(address, "fifo:"); isFifo {
		return path, nil
	}
	var read, write int
	if n, _ := fmt.Sscanf(address, "%d,%d", &read, &write); n != 2 || read < 0 || write < 0 {
		return "", ErrNoPool
	}
	// make names the descriptors to every recipe, but closes them for most. The
	// numbers may then stand for anything, such as files of our own.
	var readEnd, writeEnd unix.Stat_t
	open := isInherited(read) && isInherited(write) && unix.Fstat(read, &readEnd) == nil && unix.Fstat(write, &writeEnd) == nil
	if !open || readEnd.Mode&unix.S_IFMT != unix.S_IFIFO || readEnd.Ino != writeEnd.Ino {
		return "", errors.New("make shares it only with a recipe that starts with +")
	}
	return fmt.Sprintf("/proc/self/fd/%d", read), nil
}

func isInherited(fd int) bool {
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
	return err == nil && flags&syscall.FD_CLOEXEC == 0
}

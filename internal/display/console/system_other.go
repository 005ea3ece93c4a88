//go:build !linux

package console

import (
	"os"

	"golang.org/x/sys/unix"
)

const getTermios, setTermios = unix.TIOCGETA, unix.TIOCSETA

// widenPipe does nothing: only Linux lets a program size a pipe.
func widenPipe(*os.File) {}

// Only Linux lets the writer of a pipe open its other end, or see what is in it.
func openReader(*os.File) *os.File { return nil }
func unreadBytes(*os.File) int     { return 0 }

// writeWithoutBlocking refuses: only Linux can ask that of a single write.
func writeWithoutBlocking(_ *os.File, text []byte) (rest []byte, refused bool) { return text, true }

// spliceWithoutBlocking passes nothing: only Linux can give a pipe a part of a file.
func spliceWithoutBlocking(_, _ *os.File, _, _ int64) (passed int64) { return 0 }

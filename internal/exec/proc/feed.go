package proc

import (
	"errors"
	"io"
	"os"
	"sync"
	"syscall"
)

// A wide pipe spares a command most of its waits for us. Only so many are wide,
// because the system limits what all of a user's pipes hold together.
const mostWideFeeds = 16

// feed copies a reader into the pipe that is a command's stdin.
type feed struct {
	from    io.Reader
	pipe    *os.File
	fd      int // of pipe
	copying sync.WaitGroup
	// readErr means that the command saw its input end too early.
	readErr error
}

func newFeed(from io.Reader, writeEnd int) *feed {
	_ = syscall.SetNonblock(writeEnd, true) // It cannot fail on an open pipe.
	return &feed{from: from, fd: writeEnd, pipe: os.NewFile(uintptr(writeEnd), "stdin")}
}

func (f *feed) start(wide bool) {
	if wide {
		resizePipe(f.fd, largestPipe)
	}
	f.copying.Go(func() {
		defer f.pipe.Close()
		// A command is free to close its stdin, or to end without reading it.
		_, err := io.Copy(f.pipe, f.from)
		if !errors.Is(err, syscall.EPIPE) && !errors.Is(err, os.ErrClosed) {
			f.readErr = err
		}
	})
}

// finish stops feeding a command that has ended. One that succeeded on part of
// its input has failed.
func (f *feed) finish(outcome *Outcome) {
	f.pipe.Close()
	f.copying.Wait()
	if f.readErr != nil && outcome.Ending == Exited {
		outcome.Exit, outcome.Reason = max(outcome.Exit, 1), "cannot read its input: "+f.readErr.Error()
	}
}

package resume

import (
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"github.com/taskq/taskq/internal/record/runlog"
	"github.com/taskq/taskq/internal/text/hint"
)

// Stdout is where a run's results go, when they are more than a log for people.
type Stdout struct {
	Kind StdoutKind
	// Size is how much an Appended file holds that is not yet accounted for.
	Size int64
	// Ordered is set if the jobs' output has to stand in the order of the input.
	Ordered bool
	// Copies holds what earlier runs printed.
	Copies *runlog.StdoutFile
}

// StdoutKind says whether what earlier runs printed can still be in the same place.
type StdoutKind int

// The kinds.
const (
	// Unkept is a terminal, /dev/null or output that is labelled for people.
	Unkept StdoutKind = iota
	// Fresh is a file that is being written anew, as by >.
	Fresh
	// Appended is a file that is being added to, as by >>.
	Appended
	// Piped goes to a program, which may or may not have kept the earlier output.
	Piped
)

// StdoutOf tells what kind of file f is.
func StdoutOf(f *os.File) (kind StdoutKind, size int64) {
	info, err := f.Stat()
	if err != nil || info.Mode()&fs.ModeCharDevice != 0 {
		return Unkept, 0
	} else if !info.Mode().IsRegular() {
		return Piped, 0
	}
	var flags int
	if conn, err := f.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { flags, _ = unix.FcntlInt(fd, unix.F_GETFL, 0) }) // It is open.
	}
	if flags&unix.O_APPEND != 0 {
		return Appended, info.Size()
	}
	return Fresh, 0
}

const toAFile = "send stdout to a file with >, and taskq prints the earlier blocks again"

// reprint returns what a job that is left out has to print again, or nil.
func (r *Resumer) reprint(c *candidate) (*runlog.Printed, error) {
	out, printed, isBlock := &r.Stdout, c.past.facts.printed, c.Stdin != nil
	switch {
	case printed == nil || out.Kind == Unkept:
		return nil, nil
	case out.Kind == Piped && isBlock:
		return nil, errGap()
	case out.Kind == Piped, out.Kind == Appended && out.Size > 0 && (!isBlock || !out.Ordered):
		return nil, nil
	case out.Size >= printed.Size: // It is in the file already.
		out.Size -= printed.Size
		return nil, nil
	case out.Size > 0:
		return nil, errDisorder()
	case out.Copies.Print(io.Discard, *printed) == nil:
		return printed, nil
	case out.Kind == Appended && !isBlock:
		return nil, nil
	}
	advice := "add --force to run every job again"
	if !isBlock {
		advice += ", or append with >> to get only the rest"
	}
	return nil, hint.Errorf(advice,
		"cannot resume: stdout would lack what %q printed, and there is no copy of that", c.Title())
}

// checkBlockToRun refuses to print a block's output where it would not be in its place.
func (r *Resumer) checkBlockToRun() error {
	switch out := r.Stdout; {
	case !r.sameInput || r.Force:
	case out.Kind == Piped && r.Cuts.printed:
		return errGap()
	case out.Kind == Appended && out.Ordered && out.Size > 0:
		return errDisorder()
	}
	return nil
}

func errGap() error {
	return hint.Errorf(toAFile, "cannot resume: the pipe would lack the output of the blocks that are done")
}

func errDisorder() error {
	return hint.Errorf(toAFile, "cannot resume: appending would put the blocks out of order")
}

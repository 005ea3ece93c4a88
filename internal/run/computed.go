package run

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/taskq/taskq/internal/job/command"
	"github.com/taskq/taskq/internal/text/shell"
)

// computedValues runs the command of each {sh: …} in an env once, for all the jobs that share it.
// They run here even in a remote run, as all of a job's variables are worked out here.
type computedValues struct {
	// values holds a func() (string, error) for each command.
	values sync.Map
}

var errStopped = errors.New("it was stopped")

func (c *computedValues) get(ctx context.Context, spec command.Spec) (string, error) {
	key := strings.Join(append([]string{spec.Cmd, spec.Dir, spec.Shell}, spec.Env...), "\x00")
	once, _ := c.values.LoadOrStore(key, sync.OnceValues(func() (string, error) {
		value, err := outputOf(ctx, spec)
		if err != nil {
			c.values.Delete(key) // A retry asks again.
		}
		if err != nil && ctx.Err() != nil {
			err = errStopped
		}
		return value, err
	}))
	value, err := once.(func() (string, error))()
	if errors.Is(err, errStopped) && ctx.Err() == nil { // It was another job that was stopped.
		return c.get(ctx, spec)
	}
	return value, err
}

// outputOf returns what $(…) would.
func outputOf(ctx context.Context, spec command.Spec) (string, error) {
	if err := spec.CheckShell(); err != nil {
		return "", err
	}
	if spec.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, spec.Timeout, errors.New("timed out"))
		defer cancel()
	}
	argv := shell.WithScript(strings.Fields(cmp.Or(strings.TrimSpace(spec.Shell), shell.System)), spec.Cmd)
	var stdout shortText
	var said lastLine
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir = spec.Dir
	cmd.Env, cmd.Stdout, cmd.Stderr = append(cmd.Environ(), spec.Env...), &stdout, &said
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setsid: true}, time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	switch err := cmd.Run(); {
	case stdout.tooLong || bytes.IndexByte(stdout.text, 0) >= 0:
		return "", errors.New("it printed a NUL byte, or more than a variable can hold")
	case err != nil && len(said) > 0 && ctx.Err() == nil:
		return "", fmt.Errorf("%w: %s", err, said)
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return "", cmp.Or(context.Cause(ctx), err)
	}
	return strings.TrimRight(string(stdout.text), "\n"), nil
}

// shortText takes as much as Linux lets one variable have.
type shortText struct {
	text    []byte
	tooLong bool
}

func (s *shortText) Write(chunk []byte) (int, error) {
	if s.tooLong = len(s.text)+len(chunk) > 128<<10; s.tooLong {
		return 0, os.ErrClosed
	}
	s.text = append(s.text, chunk...)
	return len(chunk), nil
}

package run

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/job/command"
	"github.com/taskq/taskq/runner"
)

// shCommands runs the command of each {sh: …}, in inputs or in env. That happens on this machine even in
// a remote run, and in a dry run too, so it has a launcher of its own. The zero value is ready for use.
type shCommands struct {
	mu       sync.Mutex
	launcher *proc.Launcher // nil until the first command
	// inputs and values hold a func() (string, error) for each command of an input, and of a variable.
	inputs, values sync.Map
}

// input returns both streams of an input's command, as some programs give their version on stderr.
func (s *shCommands) input(ctx context.Context, j *job.Job, script string) (string, error) {
	return shareRun(ctx, &s.inputs, j.ProbeKey(script), func() (string, error) {
		var printed strings.Builder
		spec := command.Spec{Cmd: script, Env: j.Env, Dir: j.Dir, Shell: j.Shell, Timeout: j.Timeout}
		if err := s.run(ctx, spec, &printed, false); err != nil {
			return "", fmt.Errorf("its input {sh: %s}: %w", script, err)
		}
		return printed.String(), nil
	})
}

// value returns what $(…) would.
func (s *shCommands) value(ctx context.Context, spec command.Spec) (string, error) {
	key := strings.Join(append([]string{spec.Cmd, spec.Dir, spec.Shell}, spec.Env...), "\x00")
	value, err := shareRun(ctx, &s.values, key, func() (string, error) { return s.compute(ctx, spec) })
	if err != nil {
		s.values.Delete(key) // A retry asks again.
	}
	return value, err
}

// forget has each command run again. A run that stays up may outlast an upgrade of the compiler.
func (s *shCommands) forget() {
	s.inputs.Clear()
	s.values.Clear()
}

var errStopped = errors.New("it was stopped")

// shareRun gives all the jobs that ask with one key the result of one call of run.
func shareRun(ctx context.Context, runs *sync.Map, key string, run func() (string, error)) (string, error) {
	once, _ := runs.LoadOrStore(key, sync.OnceValues(func() (string, error) {
		text, err := run()
		if err != nil && ctx.Err() != nil {
			runs.Delete(key)
			err = errStopped
		}
		return text, err
	}))
	text, err := once.(func() (string, error))()
	if errors.Is(err, errStopped) && ctx.Err() == nil { // It was another job that was stopped.
		return shareRun(ctx, runs, key, run)
	}
	return text, err
}

var errNoValue = errors.New("it printed a NUL byte, or more than a variable can hold")

func (s *shCommands) compute(ctx context.Context, spec command.Spec) (string, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	value := valueText{refuse: func() { stop(errNoValue) }}
	err := s.run(ctx, spec, &value, true)
	return strings.TrimRight(string(value.text), "\n"), cmp.Or(context.Cause(ctx), err)
}

// run writes stderr to stdout too, unless stderrApart is set. An error has the command's last words.
func (s *shCommands) run(ctx context.Context, spec command.Spec, stdout io.Writer, stderrApart bool) error {
	spec.Shell = strings.TrimSpace(spec.Shell)
	if err := spec.CheckShell(); err != nil {
		return err
	}
	launcher, err := s.open()
	if err != nil {
		return err
	}
	var said lastLine
	streams := proc.Streams{Stdout: io.MultiWriter(stdout, &said)}
	if stderrApart {
		streams = proc.Streams{Stdout: stdout, Stderr: &said}
	}
	switch outcome := launcher.Run(ctx, proc.Command{Spec: spec}, streams); {
	case outcome.Result().Status == runner.OK:
		return nil
	case outcome.Ending == proc.Exited && len(said) > 0:
		return fmt.Errorf("%s: %s", outcome.Reason, said)
	default:
		return errors.New(outcome.Reason)
	}
}

// open gives the commands no grace, since they only answer questions.
func (s *shCommands) open() (_ *proc.Launcher, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.launcher == nil {
		s.launcher, err = proc.NewLauncher(proc.Options{Env: os.Environ()})
	}
	return s.launcher, err
}

// close follows the end of the last command.
func (s *shCommands) close() {
	if s.launcher != nil {
		s.launcher.Close()
	}
}

// valueText takes what Linux lets one variable hold, and calls refuse for anything else.
type valueText struct {
	text   []byte
	refuse func()
}

func (v *valueText) Write(chunk []byte) (int, error) {
	const longest = 128 << 10
	if len(v.text)+len(chunk) > longest || bytes.IndexByte(chunk, 0) >= 0 {
		v.refuse()
	} else {
		v.text = append(v.text, chunk...)
	}
	return len(chunk), nil
}

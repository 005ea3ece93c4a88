package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"
)

// command is a program to time, run in the scenario's directory.
type command struct {
	argv []string
	// stdin names a file of the scenario. Empty is /dev/null.
	stdin string
	// piped, if set, names files that cat writes to its stdin instead.
	piped []string
	// stdout, if set, reads the output to its end through a pipe and may find
	// fault with it. Otherwise the output goes to /dev/null.
	stdout func(io.Reader) error
	// fresh names a file that is removed before each run.
	fresh string
	// status and says are the exit status and a part of the stderr of a good run.
	status int
	says   string
	// watch, if set, is called every few milliseconds while the program runs.
	watch func(pid int, elapsed time.Duration)
}

type result struct {
	began time.Time
	wall  time.Duration
	// peakMB is the most that the program, or any one process it waited for,
	// had resident. It is never less than this process had when it started it.
	peakMB float64
}

// tool makes a command of words that hold no spaces, and any that do.
func tool(words string, more ...string) command {
	return command{argv: append(strings.Fields(words), more...)}
}

// own is tool for a taskq command.
func (b *bench) own(words string, more ...string) command {
	return command{argv: slices.Concat([]string{b.taskq}, strings.Fields(words), more)}
}

func (c command) reading(file string) command {
	c.stdin = file
	return c
}

// compare runs each command once a round, each round beginning with the next
// one, and returns their results in the order given. Another tool that is not
// installed has no results; a run that goes wrong is an error.
func (b *bench) compare(rounds int, commands ...command) ([]runs, error) {
	all := make([]runs, len(commands))
	for round := range rounds {
		for turn := range commands {
			i := (round + turn) % len(commands)
			if program := commands[i].argv[0]; program != b.taskq && !installed(program) {
				continue
			}
			one, err := b.measure(commands[i])
			if err != nil {
				return nil, err
			}
			all[i] = append(all[i], one)
		}
	}
	return all, nil
}

func installed(program string) bool {
	path, err := exec.LookPath(program)
	if err == nil && program == "parallel" { // moreutils has a different one
		version, _ := exec.Command(path, "--version").Output()
		return strings.HasPrefix(string(version), "GNU parallel")
	}
	return err == nil
}

// process prepares a program to run in the scenario's directory. An interrupt
// of the benchmark sends it TERM.
func (b *bench) process(argv ...string) *exec.Cmd {
	cmd := exec.CommandContext(b.ctx, argv[0], argv[1:]...)
	cmd.Dir = b.dir
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	// The caller's settings for CI, make or taskq must not change what is measured.
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + b.dir, "TMPDIR=" + b.dir, "LC_ALL=C"}
	return cmd
}

// measure runs a command once.
func (b *bench) measure(c command) (result, error) {
	if c.fresh != "" {
		b.broken = cmp.Or(b.broken, os.RemoveAll(b.path(c.fresh)))
	}
	if b.broken != nil {
		return result{}, b.broken
	}
	cmd := b.process(c.argv...)
	if c.stdin != "" {
		stdin, err := os.Open(b.path(c.stdin))
		if err != nil {
			return result{}, err
		}
		defer stdin.Close()
		cmd.Stdin = stdin
	}
	if c.piped != nil {
		stdin, stop, err := b.startCat(c.piped)
		if err != nil {
			return result{}, err
		}
		defer stop()
		cmd.Stdin = stdin
	}
	stderr, err := os.Create(b.path("stderr"))
	if err != nil {
		return result{}, err
	}
	defer stderr.Close()
	cmd.Stderr = stderr

	one, err := c.time(cmd)
	said := lastBytes(stderr)
	if err == nil && !strings.Contains(said, c.says) {
		err = fmt.Errorf("it did not say %q", c.says)
	}
	if err != nil {
		return one, fmt.Errorf("%s: %w\n%s", strings.Join(c.argv, " "), err, said)
	}
	return one, nil
}

func (c command) time(cmd *exec.Cmd) (one result, err error) {
	var stdout io.ReadCloser
	if c.stdout != nil {
		stdout, err = cmd.StdoutPipe()
		if err != nil {
			return one, err
		}
	}
	one.began = time.Now()
	if err := cmd.Start(); err != nil {
		return one, err
	}
	if c.watch != nil {
		defer watch(cmd.Process.Pid, one.began, c.watch)()
	}
	var fault error
	if stdout != nil {
		fault = c.stdout(stdout)
		stdout.Close()
	}
	err = cmd.Wait()
	one.wall = time.Since(one.began)
	if cmd.ProcessState == nil {
		return one, err
	}
	if cmd.ProcessState.ExitCode() != c.status {
		return one, errors.Join(fmt.Errorf("%s, want exit status %d", cmd.ProcessState, c.status), fault)
	}
	one.peakMB = peakMB(cmd.ProcessState)
	return one, fault
}

func peakMB(ended *os.ProcessState) float64 {
	peak := float64(ended.SysUsage().(*syscall.Rusage).Maxrss) / 1e6
	if runtime.GOOS != "darwin" { // which alone counts bytes
		peak *= 1024
	}
	return peak
}

func lastBytes(file *os.File) string {
	tail := make([]byte, 2000)
	size, _ := file.Seek(0, io.SeekEnd)
	n, _ := file.ReadAt(tail, max(size-int64(len(tail)), 0))
	return string(tail[:n])
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

// write makes a file in the scenario's directory of head and line(1) to line(n).
func (b *bench) write(name, head string, n int, line func(i int) string) {
	file, err := os.Create(b.path(name))
	if err == nil {
		out := bufio.NewWriter(file)
		fmt.Fprint(out, head)
		for i := range n {
			fmt.Fprintln(out, line(i+1))
		}
		err = errors.Join(out.Flush(), file.Close())
	}
	b.broken = cmp.Or(b.broken, err)
}

// numbered makes lines by putting their number in place of each # in a pattern.
func numbered(pattern string) func(int) string {
	return func(i int) string { return strings.ReplaceAll(pattern, "#", fmt.Sprint(i)) }
}

// forgetOwnPeak keeps what an earlier scenario took in this process out of the
// peak of each program that it starts, which inherits ours.
func forgetOwnPeak() {
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) // Only Linux has it.
}

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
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
	piped string
	// stdout, if set, reads the output to its end through a pipe, and returns
	// what is wrong with it. Otherwise the output goes to /dev/null.
	stdout func(io.Reader) error
	// fresh has globs, with spaces between them, for what is removed before each run.
	fresh string
	// status and says are the exit status and a part of the stderr of a good run.
	status int
	says   string
	// watch, if set, is called every few milliseconds while the program runs.
	watch func(pid int)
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
// installed has no results.
func (b *bench) compare(rounds int, commands ...command) []runs {
	all := make([]runs, len(commands))
	for round := range rounds {
		for turn := range commands {
			i := (round + turn) % len(commands)
			if program := commands[i].argv[0]; program == b.taskq || installed(program) {
				all[i] = append(all[i], b.measure(commands[i]))
			}
		}
	}
	return all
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
	cmd.Env = append(cmd.Env, "DO_NOT_TRACK=1") // or turbo would report to its makers
	return cmd
}

// measure runs a command once. A run that goes wrong ends the scenario.
func (b *bench) measure(c command) result {
	for glob := range strings.FieldsSeq(c.fresh) {
		names, err := filepath.Glob(b.path(glob))
		check(err)
		for _, name := range names {
			check(os.RemoveAll(name))
		}
	}
	if c.piped != "" {
		c.argv = append([]string{"sh", "-c", "cat " + c.piped + ` | "$@"`, "sh"}, c.argv...)
	}
	cmd := b.process(c.argv...)
	if c.stdin != "" {
		stdin, err := os.Open(b.path(c.stdin))
		check(err)
		defer stdin.Close()
		cmd.Stdin = stdin
	}
	stderr, err := os.Create(b.path("stderr"))
	check(err)
	defer stderr.Close()
	cmd.Stderr = stderr
	one, err := c.time(cmd)
	said := lastBytes(stderr)
	if err == nil && !strings.Contains(said, c.says) {
		err = fmt.Errorf("it did not say %q", c.says)
	}
	if err != nil {
		failf("%s: %w\n%s", strings.Join(c.argv, " "), err, said)
	}
	return one
}

func (c command) time(cmd *exec.Cmd) (one result, err error) {
	var stdout io.ReadCloser
	if c.stdout != nil {
		stdout, err = cmd.StdoutPipe()
		check(err)
	}
	one.began = time.Now()
	check(cmd.Start())
	if c.watch != nil {
		defer watch(cmd.Process.Pid, c.watch)()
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

// terminate ends a program that runs in the background. If it had failed, a measurement has shown that.
func terminate(cmd *exec.Cmd) {
	_ = cmd.Process.Signal(syscall.SIGTERM)
	_ = cmd.Wait()
}

const logName = "run.log"

// logRecord is as much of a line of the run log as the benchmark needs.
type logRecord struct {
	Name, Status string
	Due          time.Time
	Memory       int64
}

// logged is own with a new run log.
func (b *bench) logged(words string) command {
	c := b.own(words, "--log", logName)
	c.fresh = logName
	return c
}

// readLog returns the successful attempts of the last logged command, which must be just so many.
func (b *bench) readLog(want int) (records []logRecord) {
	file, err := os.Open(b.path(logName))
	check(err)
	defer file.Close()
	for in := json.NewDecoder(file); in.More(); {
		var record logRecord
		check(in.Decode(&record))
		if record.Status == "ok" {
			records = append(records, record)
		}
	}
	if len(records) != want {
		failf("%d jobs succeeded, want %d", len(records), want)
	}
	return records
}

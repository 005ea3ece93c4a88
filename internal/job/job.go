// Package job holds what the user asked for: jobs, and the graph of their needs.
// It knows nothing of input formats, of processes or of the terminal.
package job

import (
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/taskq/taskq/internal/job/command"
	"github.com/taskq/taskq/internal/text/hint"
)

// Job is one command and the rules for running it, with defaults applied and
// its matrix expanded. Jobs may share slices: treat them as read-only.
type Job struct {
	// Name is unique among a run's jobs, or empty.
	Name string
	// Label is shown in place of a missing Name. It need not be unique.
	Label string
	// Desc says what the job is for.
	Desc string
	// Cmd is shell text. When Argv is set, it only describes the job. It is
	// empty in a job that only gathers its needs.
	Cmd string
	// Argv, if set, is a program and its arguments, run as they are. A NUL,
	// which no argument can hold, stands for the job's slot number.
	Argv []string
	// Env holds NAME=value pairs that are added to the environment.
	Env   []string
	Dir   string
	Shell string
	command.Options
	// Stdin, if nil, is empty. No input format sets it.
	Stdin Stdin

	Delay   time.Duration
	Timeout time.Duration // zero is no limit
	// Needs names single jobs: a matrix is replaced by its members.
	Needs []string
	// After names the jobs that must end first, in whatever way, if they are in the run.
	After []string
	// If is a command whose failure leaves the job out.
	If           string
	Retries      int
	Backoff      time.Duration // the pause before the first retry
	AllowFailure bool

	// Inputs and Outputs are paths and globs, relative to Dir; an input may also
	// be $NAME. Inputs is nil unless it is declared, and then the job always runs.
	Inputs, Outputs []string
	// Optional holds those of Inputs that may match nothing.
	Optional []string
	// Probes are the commands of its {sh: …} inputs, whose output counts as an input.
	Probes []string
	// Depfile is the pattern, among Outputs, of a file that names further inputs.
	Depfile string
	// Cache is nil if the job leaves it to the run whether it is cached.
	Cache *bool

	// Priority is from -100 to 100. Among ready jobs, the higher starts first.
	Priority int
	// Slots is how much of the limit the job takes. Zero means one.
	Slots int
	Uses  []Use
	// Pool names the workers that are to run the job. A local run ignores it.
	Pool string

	Service bool
	Ready   string
	Cleanup string
	// Reuse lets a run use the service where a running stack has it ready.
	Reuse bool

	At    string
	Every time.Duration
	Cron  string
	TZ    string
	Times int // zero is for ever
	// NoRerun fails a queued job whose worker died, instead of restarting it.
	NoRerun bool
	// Keep is how long a queue remembers the job's runs. Zero is the queue's default.
	Keep time.Duration
	// Late, if set, is how long after it was due a queued job must have started.
	Late time.Duration

	// Line is where the job begins in its input, from 1; zero if it has none.
	Line int
	// From is nil unless that input is another folder's jobfile.
	From *Included

	// Matrix is the name that the job shares with the rest of its matrix, or "".
	Matrix string
	// NoMembers is set if the job cannot run, as the files that its matrix takes its values from are missing.
	NoMembers error
	// UnreadEnvFiles are the env files whose variables are not in Env yet.
	UnreadEnvFiles []EnvFile
	// EnvFiles are the paths of those that have been read.
	EnvFiles []string
	// EnvTemplates are NAME=value pairs that are not expanded and in Env yet. Env beats them.
	EnvTemplates []string
	// Unresolved is the job before its env files were read, if its Env is worked out again as it starts.
	Unresolved *Job
	// Computes is set if a variable is the output of a command, which Env holds in its place.
	Computes bool
	// Fault fails the job once it is about to run: it lacks a variable or an env file.
	Fault error
}

// Forever is the number of Retries that never runs out.
const Forever = math.MaxInt32

// Included is a jobfile that another reaches.
type Included struct {
	// Path is relative to the current directory. Prefix begins the name of each of its jobs.
	Path, Prefix string
}

// OwnName returns the name that the job has in its own file.
func (j *Job) OwnName() string {
	if j.From == nil {
		return j.Name
	}
	return strings.TrimPrefix(j.Name, j.From.Prefix)
}

// EnvFile is a file of variables that a job names.
type EnvFile struct {
	// Path is relative to the job's directory if InDir is set, else to the current one.
	Path  string
	InDir bool
	// Optional lets the file be missing.
	Optional bool
	// Pairs stand in place of a path where the file has been read already.
	Pairs []string
}

// Process describes how the job's process starts.
func (j *Job) Process() command.Spec {
	return command.Spec{Cmd: j.Cmd, Argv: j.Argv, Env: j.Env, Dir: j.Dir, Shell: j.Shell, Timeout: j.Timeout,
		Options: j.Options}
}

// SetProcess is the reverse of Process.
func (j *Job) SetProcess(s command.Spec) {
	j.Cmd, j.Argv, j.Env, j.Dir, j.Shell, j.Timeout, j.Options = s.Cmd, s.Argv, s.Env, s.Dir, s.Shell, s.Timeout,
		s.Options
}

// CheckShell refuses a job with a command that the system's shell would misread.
func (j *Job) CheckShell() error {
	spec := j.Process()
	err := spec.CheckShell()
	for _, script := range [...]string{j.If, j.Ready, j.Cleanup} {
		if err == nil && script != "" {
			err = spec.Companion(script).CheckShell()
		}
	}
	if err != nil {
		return hint.Errorf(hint.Of(err), "job %q: %w", j.Title(), err)
	}
	return nil
}

// OnlyGathers reports whether the job has no command, and stands for its needs.
func (j *Job) OnlyGathers() bool { return j.Cmd == "" && j.Argv == nil }

// Repeats reports whether the job runs at each tick of a schedule.
func (j *Job) Repeats() bool { return j.Every != 0 || j.Cron != "" }

// IsScheduled reports whether the job runs at a time of the clock, once or many times.
func (j *Job) IsScheduled() bool { return j.At != "" || j.Repeats() }

// CanBeUpToDate reports whether the job is skipped when nothing has changed. A
// service never is: its inputs only say when to restart it.
func (j *Job) CanBeUpToDate() bool { return j.Inputs != nil && !j.Service && !j.OnlyGathers() }

// PassesOutputs reports whether the job's outputs stand for its work, to the jobs that
// need it. A depfile alone does not.
func (j *Job) PassesOutputs() bool {
	return slices.ContainsFunc(j.Outputs, func(output string) bool { return output != j.Depfile })
}

// CanBeCached is false for a job that may do more than make its outputs.
func (j *Job) CanBeCached() bool {
	return j.CanBeUpToDate() && j.Outputs != nil && j.Cleanup == "" && !j.Interactive
}

// CleanupJob returns the job that runs j's cleanup command.
func (j *Job) CleanupJob() *Job {
	cleanup := &Job{Label: j.Title() + " cleanup", Line: j.Line, AllowFailure: j.AllowFailure}
	cleanup.Unresolved, cleanup.Computes, cleanup.Fault = j.Unresolved, j.Computes, j.Fault
	cleanup.SetProcess(j.Process().Companion(j.Cleanup))
	if j.Service {
		cleanup.Timeout = 0 // A service's timeout only bounds its wait to be ready.
	}
	return cleanup
}

// Title is what people call the job: its name, else its label, else the start
// of its command. It may hold any bytes.
func (j *Job) Title() string {
	const longest = 40
	switch {
	case j.Name != "":
		return j.Name
	case j.Label != "":
		return j.Label
	}
	first, _, more := strings.Cut(strings.TrimSpace(j.Cmd), "\n")
	runes := 0
	for i := range first {
		runes++
		if runes > longest {
			first, more = first[:i], true
			break
		}
	}
	if more {
		return strings.TrimSpace(first) + "…"
	}
	return first
}

// MatrixVariables returns the NAME=value pairs that a member of an unnamed
// matrix has from it: the last in Env, whose values its label ends with.
func (j *Job) MatrixVariables() []string {
	if j.Label == "" {
		return nil
	}
	values, isMember := strings.CutPrefix(j.Label, (&Job{Cmd: j.Cmd}).Title()+":")
	for i := len(j.Env) - 1; isMember && i >= 0; i-- {
		_, value, _ := strings.Cut(j.Env[i], "=")
		if values == value {
			return j.Env[i:]
		}
		values, isMember = strings.CutSuffix(values, ","+value)
	}
	return nil
}

// Stdin is what a job reads on its standard input.
type Stdin interface {
	// Open returns a reader from the beginning, for one attempt.
	Open() io.Reader
	// Size is the number of bytes.
	Size() int64
	// Digest stands for the contents, from run to run.
	Digest() string
	// String tells a person where the bytes come from.
	String() string
	// Release follows the job's last attempt.
	Release()
}

// Order says which of the ready jobs of one priority starts first.
type Order string

// The orders. The zero value means FirstInFirstOut.
const (
	FirstInFirstOut Order = "fifo"
	// LongestFirst goes by the longest remaining path, from past durations.
	LongestFirst Order = "longest"
)

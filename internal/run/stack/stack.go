// Package stack lets other processes look at a running stack and steer it, through
// a Unix socket. It knows nothing of how jobs run.
//
// Each run has a socket of its own, named after its directory, its jobfile and its process.
// A client sends one request as JSON, and reads the answer until the socket closes.
package stack

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/taskq/taskq/internal/job"
)

// State is the word that ps has for a job.
type State string

// The states. Starting and Ready are a service's, and Running any other job's.
const (
	Waiting    State = "waiting"
	Scheduled  State = "scheduled" // It repeats, and waits for a tick.
	Starting   State = "starting"
	Ready      State = "ready"
	Running    State = "running"
	Restarting State = "restarting"
	Stopping   State = "stopping"
	Stopped    State = "stopped"
	Succeeded  State = "ok"
	LeftOut    State = "left out" // By its if.
	Skipped    State = "skipped"
	Failed     State = "failed"
)

// IsUp reports whether the job is ready, or has nothing left to do.
func (s State) IsUp() bool { return s == Ready || s == Succeeded || s == LeftOut || s == Scheduled }

// IsDown reports whether the job has ended without success.
func (s State) IsDown() bool { return s == Failed || s == Skipped || s == Stopped }

// Job is a line of ps. A figure that was not measured is absent.
type Job struct {
	Name    string `json:"name"`
	State   State  `json:"state"`
	Reason  string `json:"reason,omitempty"`
	Service bool   `json:"service"`
	// Reused marks a service that belongs to another run.
	Reused   bool    `json:"reused,omitempty"`
	Uptime   float64 `json:"uptime,omitempty"`
	Restarts int     `json:"restarts"`
	CPU      float64 `json:"cpu,omitempty"`
	Memory   int64   `json:"memory,omitempty"`
	// IsAllowed marks, in an Outlook, a failure that the job is allowed.
	IsAllowed bool `json:"allowed,omitempty"`
	// StackPID is the process of the run.
	StackPID int `json:"stack_pid"`
}

// Status is what a run says of itself.
type Status struct {
	// Jobfile is an absolute path, or empty.
	Jobfile string
	Jobs    []Job
	// Dirs holds the real directory of each service, by its name.
	Dirs map[string]string
}

// Service is the same for all runs that mean the same service, wherever they were started.
type Service struct{ Jobfile, Name, Dir string }

// ServiceOf takes the real path of the job's file, or "".
func ServiceOf(jobfile string, j *job.Job) Service {
	return Service{jobfile, j.Title(), RealPath(j.Dir)}
}

// Action is what a request asks for.
type Action string

// The actions. The first three are answered with a Status. CatchUp, Restart, Stop and Quit have an empty answer.
const (
	List    Action = "list"
	Measure Action = "measure"
	Outlook Action = "outlook"
	CatchUp Action = "catch up"
	hold    Action = "hold"
	Logs    Action = "logs"
	Follow  Action = "follow"
	Restart Action = "restart"
	Stop    Action = "stop"
	Quit    Action = "quit"
)

type request struct {
	Action Action
	Job    string
	// Key is what the service must have been started with, for hold.
	Key string
}

// socketDir is the same in every terminal, and short enough for a socket's address.
// Neither is true of TMPDIR or of the project.
func socketDir() string { return fmt.Sprint("/tmp/taskq-", os.Geteuid()) }

// checkPrivate keeps another user from planting a socket, or opening ours.
func checkPrivate(dir string) error {
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	owner, known := info.Sys().(*syscall.Stat_t)
	if !known || !info.IsDir() || int(owner.Uid) != os.Geteuid() || info.Mode().Perm()&0o077 != 0 {
		return fmt.Errorf("%s is not a directory that only you can use", dir)
	}
	return nil
}

// socketPath takes "*" for any part, to make a pattern.
func socketPath(dirPart, jobfilePart, pid string) string {
	return socketDir() + "/" + dirPart + "-" + jobfilePart + "-" + pid
}

func pathPart(path string) string {
	sum := sha256.Sum256([]byte(path))
	return fmt.Sprintf("%x", sum[:12])
}

// jobfilePart lets the current directory stand for jobs that come from no file.
func jobfilePart(jobfile string) string { return pathPart(cmp.Or(jobfile, RealPath("."))) }

// RealPath makes a path absolute, and free of links where it exists.
func RealPath(path string) string {
	absolute, _ := filepath.Abs(path) // Without a current directory, no run has one to match.
	if resolved, err := filepath.EvalSymlinks(absolute); err == nil {
		return resolved
	}
	return absolute
}

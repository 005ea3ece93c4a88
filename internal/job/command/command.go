// Package command is the one description of how a process starts. A Spec
// travels whole from a job to the launcher, through the queue if need be. The
// package knows nothing of scheduling, of input formats or of processes.
package command

import "time"

// Spec is what to run, and how. Its strings may hold bytes that are not UTF-8.
// The JSON names are stored in queues.
type Spec struct {
	// Cmd is shell text. When Argv is set, it only describes the command.
	Cmd string `json:"cmd"`
	// Argv is a program and its arguments. A NUL stands for the slot number.
	Argv []string `json:"argv,omitempty"`
	// Env holds NAME=value pairs that are added to the launcher's environment.
	Env []string `json:"env,omitempty"`
	Dir string   `json:"dir,omitempty"`
	// Shell is a shell and its flags; empty means what /bin/sh would do.
	Shell string `json:"shell,omitempty"`
	// Timeout counts from the start of the process. Zero is no limit.
	Timeout time.Duration `json:"timeout,omitempty"`

	Options
}

// Options is where a new key that changes how a process starts belongs.
// job.Job embeds it, so a field reaches clean-ups, plans, the run log's
// hash, the queue and workers with no more code.
//
// A field's JSON name is its key, and its zero value must mean "not set". The
// tag `effect:"none"` marks one that cannot change what a command produces, so
// that changing it makes no job run again.
type Options struct {
	// Args are "$@" of Cmd.
	Args []string `json:"args,omitempty"`

	// TTY gives the command a pty of its own.
	TTY bool `json:"tty,omitempty"`
	// Interactive gives it taskq's own terminal instead, which only a local run can.
	Interactive bool `json:"interactive,omitempty"`
	// StopSignal is one of StopSignals. It replaces whichever would stop the command.
	StopSignal string `json:"stop_signal,omitempty" effect:"none"`
	// Grace is the time from that signal to KILL.
	Grace *time.Duration `json:"grace,omitempty" effect:"none"`
}

// Companion returns the command that runs script in the same surroundings, as a
// clean-up does.
func (s Spec) Companion(script string) Spec {
	s.Cmd, s.Argv = script, nil
	return s
}

// Check returns a Companion that only answers a question, and needs no terminal.
func (s Spec) Check(script string) Spec {
	s.TTY, s.Interactive = false, false
	return s.Companion(script)
}

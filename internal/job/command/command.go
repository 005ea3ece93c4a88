// Package command is the one description of how a process starts. A Spec
// travels whole from a job to the launcher, through the queue if need be. The
// package knows nothing of scheduling, of input formats or of processes.
package command

import (
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/shell"
)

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

// Companion returns the command that runs script in the same surroundings, as a
// clean-up does.
func (s Spec) Companion(script string) Spec {
	s.Cmd, s.Argv = script, nil
	return s
}

// Check returns a Companion that only answers a question, and needs no terminal and no reservation.
func (s Spec) Check(script string) Spec {
	s.TTY, s.Interactive, s.Memory = false, false, 0
	return s.Companion(script)
}

// LookupEnv finds a variable as the command would: the last pair of that name in
// Env wins, and this process's environment has the rest.
func (s *Spec) LookupEnv(name string) (value string, found bool) {
	for _, pair := range slices.Backward(s.Env) {
		if value, found := strings.CutPrefix(pair, name+"="); found {
			return value, true
		}
	}
	return os.LookupEnv(name)
}

// MapText returns a copy of the command with change applied to each of its
// strings, whatever field holds it.
func (s Spec) MapText(change func(string) string) Spec {
	mapText(reflect.ValueOf(&s).Elem(), change)
	return s
}

func mapText(value reflect.Value, change func(string) string) {
	switch value.Kind() {
	case reflect.String:
		value.SetString(change(value.String()))
	case reflect.Struct:
		for i := range value.NumField() {
			mapText(value.Field(i), change)
		}
	case reflect.Slice:
		if value.Len() == 0 {
			return
		}
		// Jobs share slices, so the items are changed in a new one.
		value.Set(reflect.AppendSlice(reflect.Zero(value.Type()), value))
		for i := range value.Len() {
			mapText(value.Index(i), change)
		}
	}
}

// In Argv these stand for the number of the slot, which is known only when the
// job starts. No real argument can hold a NUL.
const (
	SlotMark         = "\x00"
	SlotFromZeroMark = "\x00\x01\x00"
)

// WithSlot returns an argument with its marks filled in.
func WithSlot(argument string, slot int) string {
	if !strings.Contains(argument, SlotMark) {
		return argument
	}
	argument = strings.ReplaceAll(argument, SlotFromZeroMark, strconv.Itoa(slot-1))
	return strings.ReplaceAll(argument, SlotMark, strconv.Itoa(slot))
}

// CheckShell refuses a command that names no shell, and is written for bash in a way that dash would misread.
func (s Spec) CheckShell() error {
	script := s.Cmd
	if s.Argv != nil {
		at := slices.Index(s.Argv, "-c")
		if at < 0 || at == len(s.Argv)-1 || s.Argv[0] != shell.System {
			return nil
		}
		script = s.Argv[at+1]
	}
	if s.Shell != "" || !shell.SystemIsDash() || shell.Interpreter(script) != nil {
		return nil
	}
	if found := shell.DashMisreads(script, s.LookupEnv); found != "" {
		return hint.Errorf("use shell: bash, --shell bash or, in a crontab, SHELL=/bin/bash; if it is text, quote it",
			"%s is for bash, and %s is dash, which would misread it", found, shell.System)
	}
	return nil
}

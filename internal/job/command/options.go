package command

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/taskq/taskq/internal/text/phrase"
)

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
	// BareEnv lets it inherit only the few variables that cron would give it. It counts
	// as having no effect so that earlier run logs still know a crontab's jobs.
	BareEnv bool `json:"bare_env,omitempty" effect:"none"`
	// StopSignal is one of StopSignals. It replaces whichever would stop the command.
	StopSignal string `json:"stop_signal,omitempty" effect:"none"`
	// Grace is the time from that signal to KILL.
	Grace *time.Duration `json:"grace,omitempty" effect:"none"`
	// Memory is reserved for the command while it runs.
	Memory Size `json:"memory,omitempty" effect:"none"`
}

// Size is a number of bytes.
type Size int64

func (s Size) String() string { return phrase.Size(int64(s)) }

// Setting is an option that is set.
type Setting struct {
	Key string
	// Values has one text for a single value, and none for a switch.
	Values []string
	// HasEffect is false if the option cannot change what the command produces.
	HasEffect bool
}

// Settings lists the options that are set, in the order of their fields.
func (o *Options) Settings() []Setting { return settingsOf(reflect.ValueOf(o).Elem()) }

func settingsOf(options reflect.Value) (settings []Setting) {
	if options.IsZero() {
		return nil
	}
	for field, value := range options.Fields() {
		if !value.IsZero() {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			settings = append(settings, Setting{Key: key, Values: textsOf(value),
				HasEffect: field.Tag.Get("effect") != "none"})
		}
	}
	return settings
}

func textsOf(value reflect.Value) (texts []string) {
	switch value.Kind() {
	case reflect.Bool:
		return nil
	case reflect.Pointer:
		return textsOf(value.Elem())
	case reflect.Slice:
		for _, item := range value.Seq2() {
			texts = append(texts, textsOf(item)...)
		}
		return texts
	}
	return []string{fmt.Sprint(value)}
}

// StopSignals are the values that StopSignal may have. They are names, since a
// worker's system may number them otherwise.
func StopSignals() []string {
	return []string{"TERM", "INT", "HUP", "QUIT", "KILL", "USR1", "USR2", "WINCH", "ABRT"}
}

// ParseStopSignal takes a signal's name in any case, with or without SIG.
func ParseStopSignal(text string) (name string, known bool) {
	name = strings.TrimPrefix(strings.ToUpper(text), "SIG")
	return name, slices.Contains(StopSignals(), name)
}

// GraceOr returns the command's own grace, or else the usual one.
func (o *Options) GraceOr(usual time.Duration) time.Duration { return *cmp.Or(o.Grace, &usual) }

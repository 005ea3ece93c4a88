package queue

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/taskq/taskq/internal/text/hint"
)

var (
	// ErrConflict is Commit's error when a record has changed since it was read.
	ErrConflict = errors.New("the job was changed meanwhile")
	// ErrUnusable marks errors that trying again cannot mend, such as a wrong
	// password or a foreign file.
	ErrUnusable = errors.New("cannot use the queue")
	// ErrRefused marks an error in the request, not in the store. Nothing was changed.
	ErrRefused = errors.New("refused")
	// ErrNotOwner is the error for a worker's report on a job that was removed or
	// given to another worker.
	ErrNotOwner = errors.New("the job is no longer this worker's")
)

type refusal struct{ error }

func (refusal) Is(target error) bool { return target == ErrRefused }
func (r refusal) Unwrap() error      { return r.error }

// Refuse marks err as ErrRefused.
func Refuse(err error) error { return refusal{err} }

// NoSuchJob is the error for a name that the queue does not have.
func NoSuchJob(name string) error {
	return Refuse(hint.Errorf("`taskq ls` lists the jobs; check --queue and --pool too", "no job is named %q", name))
}

// WrongFormat is the error for data whose format is not known yet, or has gone back since it was opened.
func WrongFormat(where, format string) error {
	if number, err := strconv.Atoi(format); err == nil && number < Format {
		return hint.Errorf("run this again, which migrates it",
			"%w at %s: its data has been replaced by some of format %s", ErrUnusable, where, format)
	}
	return hint.Errorf("upgrade taskq",
		"%w at %s: its data has format %s, and this taskq knows only up to format %d", ErrUnusable,
		where, format, Format)
}

// Persist calls step until it succeeds, fails for good, or ctx ends, and
// returns its last error. It is how a long-lived process sits out an outage.
func Persist(ctx context.Context, step func() error) error {
	for pause := 20 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		err := step()
		if err == nil || IsFinal(err) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(pause):
		}
	}
}

// IsFinal reports whether trying again cannot mend err.
func IsFinal(err error) bool {
	return errors.Is(err, ErrUnusable) || errors.Is(err, ErrRefused) || errors.Is(err, ErrNotOwner)
}

type noteKey struct{}

// WithNotes returns a context in which a store can tell the user why a step is
// slow, or what is unsafe about its server. note must not block for long.
func WithNotes(ctx context.Context, note func(text string)) context.Context {
	return context.WithValue(ctx, noteKey{}, note)
}

// Note passes text to the function that WithNotes was given, if any.
func Note(ctx context.Context, text string) {
	if note, ok := ctx.Value(noteKey{}).(func(string)); ok {
		note(text)
	}
}

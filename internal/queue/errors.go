package queue

import (
	"errors"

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

// NewerFormat is the error for a store whose format is not known yet.
func NewerFormat(where, format string) error {
	return hint.Errorf("upgrade taskq", "%w at %s: its data has format %s, and this taskq knows only up to format %d", ErrUnusable, where, format, Format)
}

// Package hint attaches to an error what the user can do about it. It knows
// nothing of how the two are shown.
package hint

import (
	"errors"
	"fmt"
	"sync/atomic"
)

type hintedError struct {
	error
	hint string
}

func (e hintedError) Hint() string  { return e.hint }
func (e hintedError) Unwrap() error { return e.error }

// Errorf is fmt.Errorf with a hint. It quotes text as Sprintf does.
func Errorf(hint, format string, args ...any) error {
	keepSecretsWhole(args)
	return hintedError{fmt.Errorf(format, args...), hint}
}

// Of returns the outermost hint in err's chain, or "".
func Of(err error) string {
	var hinted interface{ Hint() string }
	if errors.As(err, &hinted) {
		return hinted.Hint()
	}
	return ""
}

// Warnings passes on what looks wrong but stops nothing. It lets a reader of
// input warn from any goroutine without knowing who owns stderr at the time.
type Warnings struct {
	show atomic.Pointer[func(text string)]
}

// SendTo makes show the receiver of later warnings.
func (w *Warnings) SendTo(show func(text string)) { w.show.Store(&show) }

// Warn shows problem and its hint as one line. SendTo must come first.
func (w *Warnings) Warn(problem error) {
	text := problem.Error()
	if advice := Of(problem); advice != "" {
		text += "; " + advice
	}
	(*w.show.Load())(text)
}

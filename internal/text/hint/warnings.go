package hint

import "sync/atomic"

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

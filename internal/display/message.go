package display

import (
	"strings"
	"sync"

	"github.com/fatih/color"

	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/screen"
)

func (o *Output) say(text string) {
	if text != "" {
		o.console.Lock()
		defer o.console.Unlock()
		o.console.Put(stderr, taskq, []byte(text))
	}
}

// Note tells the user something that is no fault, unless they asked for quiet.
func (o *Output) Note(text string) {
	if !o.cover.takes(text, false) && !o.options.Quiet {
		o.say("taskq: " + screen.Escape(text) + "\n")
	}
}

// Warn tells the user that the run goes on, but not as they asked.
func (o *Output) Warn(text string) {
	if !o.cover.takes(text, true) {
		o.say(warningLine(o.palettes[stderr], text))
	}
}

func warningLine(palette screen.Palette, text string) string {
	return "taskq: " + palette.Paint("warning:", color.FgYellow) + " " + screen.Escape(text) + "\n"
}

// WarnOnce is Warn for the first warning on a topic, and drops the others.
func (o *Output) WarnOnce(topic, text string) {
	if _, again := o.warned.LoadOrStore(topic, true); !again {
		o.Warn(text)
	}
}

// WarnOf is Warn, followed by an error of any number of lines and its hint.
func (o *Output) WarnOf(warning string, err error) {
	text := strings.TrimRight(err.Error(), "\n")
	if first, _, _ := strings.Cut(text, "\n"); o.cover.takes(warning+": "+first, true) {
		return
	}
	if advice := hint.Of(err); advice != "" {
		text += "\nhint: " + advice
	}
	var lines strings.Builder
	for line := range strings.SplitSeq(text, "\n") {
		lines.WriteString("  " + screen.Escape(line) + "\n")
	}
	o.say(warningLine(o.palettes[stderr], warning+":") + lines.String())
}

// cover is a full-screen view that has the terminal, and shows the jobs itself.
type cover struct {
	mu       sync.Mutex
	show     func(note string) // nil while there is no view
	warnings []string
}

// Cover sends notes and warnings to show, until uncover repeats the warnings. It needs Options.Covered.
func (o *Output) Cover(show func(note string)) (uncover func()) {
	o.cover.set(show)
	return func() {
		for _, text := range o.cover.set(nil) {
			o.Warn(text)
		}
	}
}

// set returns the warnings that the previous view took.
func (c *cover) set(show func(note string)) (warnings []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.show, c.warnings, warnings = show, nil, c.warnings
	return warnings
}

// takes reports whether a view has shown the text.
func (c *cover) takes(text string, isWarning bool) bool {
	const mostWarnings = 100
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.show == nil {
		return false
	}
	if isWarning && len(c.warnings) < mostWarnings {
		c.warnings = append(c.warnings, text)
	}
	c.show(text)
	return true
}

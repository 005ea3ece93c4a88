package display

import (
	"fmt"
	"strings"

	"github.com/fatih/color"

	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/phrase"
)

func (o *Output) say(text string) {
	if text != "" {
		o.console.print(stderr, taskq, []byte(text))
	}
}

// Note tells the user something that is no fault, unless they asked for quiet.
func (o *Output) Note(text string) {
	if !o.cover.takes(text, false) && !o.options.Quiet {
		o.say("taskq: " + inert(text) + "\n")
	}
}

// Warn tells the user that the run goes on, but not as they asked.
func (o *Output) Warn(text string) {
	if o.cover.takes(text, true) {
		return
	}
	o.say("taskq: " + o.palettes[stderr].paint(color.FgYellow, "warning:") + " " + inert(text) + "\n")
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
	o.Warn(warning + ":")
	if advice := hint.Of(err); advice != "" {
		text += "\nhint: " + advice
	}
	var lines strings.Builder
	for line := range strings.SplitSeq(text, "\n") {
		lines.WriteString("  " + inert(line) + "\n")
	}
	o.say(lines.String())
}

func (o *Output) warnOfLosses() {
	o.console.Lock()
	mixed, dropped := o.mixed, o.console.outlets[stdout].dropped
	o.console.Unlock()
	if mixed != "" {
		o.Warn(mixed)
	}
	if dropped > 0 {
		o.Warn(fmt.Sprintf("the reader of stdout fell behind as taskq stopped: about %s of output did not reach it", phrase.Count(dropped, "byte")))
	}
}

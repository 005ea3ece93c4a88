package output

import (
	"fmt"
	"os"
	"time"
)

// showFolded writes a block as a CI system's fold, titled by its end line. The
// systems read the two streams apart, so stderr gets markers of its own.
func (o *Output) showFolded(b *block, event Event) {
	o.console.Lock()
	defer o.console.Unlock()
	for s := range b.spools {
		s := stream(s)
		if s == stderr && b.spools[s].empty() {
			break
		}
		narrator := o.narrator
		narrator.palette = o.palettes[s]
		heading, intro := narrator.stamp(event.End)+narrator.describe(event), shownCommand(event.Value)
		if s == stderr {
			heading, intro = heading+", stderr", ""
		}
		open, end := o.markers(event, heading)
		o.console.put(s, taskq, []byte(open+intro))
		o.putSpool(b, s)
		o.console.put(s, taskq, []byte(end))
		o.console.endLine(s)
	}
	o.console.drawFrame()
}

// markers returns the lines around a block. A failure is left unfolded.
func (o *Output) markers(event Event, heading string) (open, end string) {
	folded := !failure(event.Status) || event.Retrying
	if o.options.CI == GitHub {
		if !folded {
			return heading + "\n", ""
		}
		return "::group::" + escapeMessage(heading) + "\n", "::endgroup::\n"
	}
	// The name holds nothing of the job's, and differs between taskq processes.
	o.lastSection++
	name, option := fmt.Sprintf("taskq_%d_%d", os.Getpid(), o.lastSection), ""
	if folded {
		option = "[collapsed=true]"
	}
	marker := func(kind string, at time.Time, option string) string {
		return fmt.Sprintf("\x1b[0Ksection_%s:%d:%s%s\r\x1b[0K", kind, at.Unix(), name, option)
	}
	return marker("start", event.Start, option) + heading + "\n", marker("end", event.End, "") + "\n"
}

package timeline

import (
	"fmt"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/taskq/taskq/internal/text/screen"

	"github.com/taskq/taskq/internal/text/ci"
	"github.com/taskq/taskq/internal/text/hint"
)

// oneLine is screen.Plain with a single space for each run of white space, and with
// nothing that a CI system would take for a command.
func oneLine(text string) string {
	return ci.Defuse(strings.Join(strings.Fields(screen.Plain(text)), " "))
}

// cut shortens text to a width on the screen, keeping both of its ends: paths
// and matrix members often differ only at the last.
func cut(text string, width int) string {
	total := ansi.StringWidth(text)
	if total <= width {
		return text
	}
	head, tailWidth := ansi.Truncate(text, width/2, ""), width-width/2-1
	tail := ansi.TruncateLeft(text, total-tailWidth, "")
	if ansi.StringWidth(tail) > tailWidth { // It begins with a wide character that straddles the cut.
		tail = ansi.TruncateLeft(tail, 2, "")
	}
	if ci.Running() {
		head, tail = hint.WholeWords(head, text[len(head):]), hint.AfterCut(tail)
	}
	return head + "…" + tail
}

// brief gives a duration to about three digits.
func brief(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Round(time.Millisecond).Milliseconds())
	case d < 10*time.Second:
		return fmt.Sprintf("%.2fs", d.Seconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}

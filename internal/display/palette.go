package display

import (
	"os"

	"github.com/fatih/color"
)

// palette says whether one stream takes colour.
type palette bool

// Enabled decides for a stream that is, or is not, a terminal.
func (c Color) Enabled(terminal bool) bool {
	switch force := os.Getenv("FORCE_COLOR"); {
	case c == AlwaysColor || c == NeverColor:
		return c == AlwaysColor
	case os.Getenv("NO_COLOR") != "":
		return false
	case force != "":
		return force != "0" && force != "false"
	}
	return terminal && os.Getenv("TERM") != "dumb"
}

func (p palette) paint(attribute color.Attribute, text string) string {
	if !p {
		return text
	}
	// The library's own decision looks at stdout only.
	paint := color.New(attribute)
	paint.EnableColor()
	return paint.Sprint(text)
}

// job gives neighbouring jobs different colours, and none the red of a failure.
func (p palette) job(id int, text string) string {
	colors := [...]color.Attribute{color.FgCyan, color.FgMagenta, color.FgYellow, color.FgBlue, color.FgGreen}
	return p.paint(colors[id%len(colors)], text)
}

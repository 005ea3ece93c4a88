package record

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/rivo/uniseg"

	"github.com/taskq/taskq/internal/text/ci"
	"github.com/taskq/taskq/internal/text/hint"
)

var terminalCodes = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\n]*(\a|\x1b\\)|[ -/]*[0-~])`)
})

// plainText drops colour and cursor codes, and replaces the bytes that XML and
// HTML cannot hold or a terminal would obey.
func plainText(text string) string {
	if strings.Contains(text, "\x1b") {
		text = terminalCodes().ReplaceAllString(text, "")
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\r' && r != '\t' || r == 0xfffe || r == 0xffff {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// oneLine is plainText with a single space for each run of white space, and with
// nothing that a CI system would take for a command.
func oneLine(text string) string {
	return ci.Defuse(strings.Join(strings.Fields(plainText(text)), " "))
}

// cut shortens text to a width on the screen, keeping both of its ends: paths
// and matrix members often differ only at the last.
func cut(text string, width int) string {
	total := uniseg.StringWidth(text)
	if total <= width {
		return text
	}
	var head, tail strings.Builder
	headWidth := width / 2
	for g, at := uniseg.NewGraphemes(text), 0; g.Next(); at += g.Width() {
		if at+g.Width() <= headWidth {
			head.WriteString(g.Str())
		} else if total-at < width-headWidth {
			tail.WriteString(g.Str())
		}
	}
	if ci.Running() {
		return hint.WholeWords(head.String(), text[head.Len():]) + "…" + hint.AfterCut(tail.String())
	}
	return head.String() + "…" + tail.String()
}

func pad(text string, width int) string {
	text = cut(text, width)
	return text + strings.Repeat(" ", max(width-uniseg.StringWidth(text), 0))
}

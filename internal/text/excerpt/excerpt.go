// Package excerpt picks the lines of a failed command's output that are most likely
// to say why. It goes by the words that programs use for errors, and knows no one program.
package excerpt

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/taskq/taskq/internal/text/screen"
)

// Gap is the line that stands for those left out.
const Gap = "…"

// namesError needs capitals or a colon, so that it passes over a test that is named "handles an error".
var namesError = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(FAIL|FAILED|ERROR|FATAL|panicked|Traceback|[Aa]ssert(ion)?|undefined reference)\b` +
		`|([Ee]rror|Exception|[Ff]atal|panic|Expected)(\[\w+\]| [A-Z]+\d+)?:(\s|$)|^not ok\b|- Expected\b`)
})

// MayNameError is a quick test that spares most text a reading line by line.
func MayNameError(text []byte) bool {
	parts := [...]string{
		"FAIL", "ERROR", "FATAL", "rror", "Exception", "atal", "panic", "Expected", "Traceback", "ssert", "not ok",
		"undefined reference",
	}
	return slices.ContainsFunc(parts[:], func(part string) bool { return bytes.Contains(text, []byte(part)) })
}

// Last returns up to count lines from the end of text, as a terminal would leave them.
func Last(text string, count int) []string {
	text = strings.TrimRight(text, " \r\n")
	if text == "" {
		return nil
	}
	lines := strings.Split(text, "\n")
	lines = lines[max(0, len(lines)-count):]
	for i, line := range lines {
		line = strings.TrimRight(line, "\r")
		lines[i] = screen.Strip(line[strings.LastIndexByte(line, '\r')+1:])
	}
	return lines
}

// Of returns the last ten lines of text or, if an error is named above them, the errors and the last three.
func Of(text string) []string {
	const usual, closing = 10, 3
	lines := Last(text, len(text))
	above := max(0, len(lines)-usual)
	if !slices.ContainsFunc(lines[:above], isError) {
		return lines[above:]
	}
	return pick(lines, closing)
}

// Errors returns the lines of text that name an error, with their neighbours. Applied
// to its own result and more text, it keeps what Of will need of output of any length.
func Errors(text string) []string { return pick(Last(text, len(text)), 0) }

func isError(line string) bool { return MayNameError([]byte(line)) && namesError().MatchString(line) }

// pick keeps the first errors, which tend to cause the others, and the last, in case those were harmless.
func pick(lines []string, closing int) (picked []string) {
	const around, first, last, longest = 2, 16, 8, 4 << 10
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "" })
	var wanted []int
	next := 0
	for i, line := range lines {
		if len(line) <= longest && isError(line) {
			for next = max(next, i-around); next < min(i+1+around, len(lines)); next++ {
				wanted = append(wanted, next)
			}
		}
	}
	if len(wanted) > first+last {
		wanted = slices.Delete(wanted, first, len(wanted)-last)
	}
	wanted = widen(wanted, lines)
	for i := max(len(lines)-closing, 0); i < len(lines); i++ {
		if len(wanted) == 0 || i > wanted[len(wanted)-1] {
			wanted = append(wanted, i)
		}
	}
	next = 0
	for _, i := range wanted {
		if len(lines[i]) > longest || lines[i] == Gap {
			continue
		}
		if i > next {
			picked = append(picked, Gap)
		}
		picked, next = append(picked, lines[i]), i+1
	}
	if next < len(lines) {
		picked = append(picked, Gap)
	}
	return picked
}

// widen gives the room that is left to the rest of each message. That is indented or quotes
// source code, as a diff or a test's log does, and may stand above the error or below it.
func widen(wanted []int, lines []string) []int {
	const room, furthest = 30, 8
	for range furthest {
		var more []int
		for _, i := range wanted {
			for _, beside := range [...]int{i - 1, i + 1} {
				_, isWanted := slices.BinarySearch(wanted, beside)
				if !isWanted && 0 <= beside && beside < len(lines) && continuesMessage(lines[beside]) {
					more = append(more, beside)
				}
			}
		}
		wanted = append(wanted, more[:min(len(more), room-len(wanted))]...)
		slices.Sort(wanted)
		wanted = slices.Compact(wanted)
	}
	return wanted
}

func continuesMessage(line string) bool {
	return line[0] == ' ' || line[0] == '\t' || strings.HasPrefix(strings.TrimLeft(line, "0123456789"), " |")
}

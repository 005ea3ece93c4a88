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
		`|([Ee]rror|Exception|[Ff]atal|panic|Expected)(\[\w+\]| [A-Z]+\d+)?:(\s|$)|^not ok\b`)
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
	for next = max(next, len(lines)-closing); next < len(lines); next++ {
		wanted = append(wanted, next)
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

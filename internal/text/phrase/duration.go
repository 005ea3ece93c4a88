package phrase

import (
	"math"
	"strings"
	"time"
	"unicode"

	"github.com/taskq/taskq/internal/text/hint"
)

const durationHint = "write 500ms, 1.5s, 2m30s, 1d or 5 minutes; a bare number is seconds"

// ParseDuration reads a duration as a jobfile spells it: 500ms, 1.5s, 2m30s,
// 1d, 2 s, 5 minutes, or a bare number of seconds. It is never negative.
func ParseDuration(text string) (time.Duration, error) {
	isNumeric := func(r rune) bool { return '0' <= r && r <= '9' || r == '.' }
	rest := strings.ToLower(strings.TrimSpace(text))
	if strings.HasPrefix(rest, "-") {
		return 0, hint.Errorf(durationHint, "duration %.60q is negative", text)
	}
	if strings.TrimLeftFunc(rest, isNumeric) == "" {
		rest += "s"
	}
	var total time.Duration
	for rest != "" {
		var number, word string
		number, rest = cutWhile(rest, isNumeric)
		word, rest = cutWhile(rest, unicode.IsLetter)
		unit, multiple := durationUnit(word)
		if unit == "" || strings.Trim(number, ".") == "" || strings.Count(number, ".") > 1 {
			return 0, hint.Errorf(durationHint, "%.60q is not a duration", text)
		}
		term, err := time.ParseDuration(number + unit)
		if err != nil || term > (math.MaxInt64-total)/multiple {
			return 0, hint.Errorf("the longest is 292 years", "duration %.60q is too long", text)
		}
		total += term * multiple
	}
	return total, nil
}

// cutWhile splits text after its leading matches, and drops the spaces there.
func cutWhile(text string, matches func(rune) bool) (head, rest string) {
	rest = strings.TrimLeftFunc(text, matches)
	return text[:len(text)-len(rest)], strings.TrimLeftFunc(rest, unicode.IsSpace)
}

// durationUnit gives a word as a multiple of a unit of time.ParseDuration.
func durationUnit(word string) (unit string, multiple time.Duration) {
	switch word {
	case "ns", "us", "µs", "μs", "ms", "s", "m", "h":
		return word, 1
	}
	switch strings.TrimSuffix(word, "s") {
	case "msec", "millisecond":
		return "ms", 1
	case "sec", "second":
		return "s", 1
	case "min", "minute":
		return "m", 1
	case "hr", "hour":
		return "h", 1
	case "d", "day":
		return "h", 24
	case "w", "week":
		return "h", 7 * 24
	}
	return "", 0
}

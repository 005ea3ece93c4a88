package jobfile

import (
	"path"
	"slices"
	"strings"
)

// isEdit reports whether applyEdit takes what follows the name in ${name…}.
func isEdit(edit string) bool {
	return edit == "" || strings.ContainsAny(edit[:1], "%#/") && !strings.Contains(edit, "$")
}

// applyEdit does to a value what a shell does in ${name%x}, ${name#x} and ${name/x/y}, and in their doubled forms.
func applyEdit(value, edit string) string {
	if edit == "" {
		return value
	}
	pattern, doubled := strings.CutPrefix(edit[1:], edit[:1])
	if edit[0] != '/' {
		return replaceEnd(value, pattern, "", edit[0] == '%', doubled)
	}
	pattern, replacement, _ := strings.Cut(strings.ReplaceAll(pattern, `\/`, "\x00"), "/")
	replacement = strings.ReplaceAll(replacement, "\x00", "/")
	if !doubled && pattern != "" && strings.ContainsAny(pattern[:1], "#%") {
		return replaceEnd(value, pattern[1:], replacement, pattern[0] == '%', true)
	}
	var done strings.Builder
	for value != "" {
		length := matchingEnd(value, pattern, false, true)
		if length <= 0 {
			done.WriteByte(value[0])
			value = value[1:]
			continue
		}
		done.WriteString(replacement)
		if value = value[length:]; !doubled {
			break
		}
	}
	return done.String() + value
}

func replaceEnd(value, pattern, replacement string, suffix, longest bool) string {
	switch length := matchingEnd(value, pattern, suffix, longest); {
	case length < 0:
		return value
	case suffix:
		return value[:len(value)-length] + replacement
	default:
		return replacement + value[length:]
	}
}

// matchingEnd returns the length of the prefix or suffix that a pattern matches, or -1.
// To path.Match a slash is special, so a NUL stands for it.
func matchingEnd(value, pattern string, suffix, longest bool) int {
	value = strings.ReplaceAll(value, "/", "\x00")
	pattern = strings.ReplaceAll(strings.ReplaceAll(pattern, "/", "\x00"), "[!", "[^")
	most := len(value)
	if !strings.Contains(pattern, "*") {
		most = min(most, 4*len(pattern)) // A character has up to four bytes.
	}
	lengths := make([]int, most+1)
	for i := range lengths {
		lengths[i] = i
	}
	if longest {
		slices.Reverse(lengths)
	}
	for _, length := range lengths {
		end := value[:length]
		if suffix {
			end = value[len(value)-length:]
		}
		if matches, _ := path.Match(pattern, end); matches || end == pattern && !isGlob(pattern) {
			return length
		}
	}
	return -1
}

func isGlob(text string) bool { return strings.ContainsAny(text, "*?[") }

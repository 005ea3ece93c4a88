package each

import (
	"regexp"
	"strings"

	"github.com/taskq/taskq/internal/text/hint"
)

// edit is what a placeholder makes of a value.
type edit func(value string) string

// plusEdit returns the edit of a form that --plus turns on, such as ".." or
// "%.gz", or nil if form is none.
func plusEdit(form string) (edit, error) {
	dots := strings.Count(form, ".")
	switch form {
	case "..", "...":
		return func(value string) string { stem, _ := cutExtensions(value, dots); return stem }, nil
	case "/..", "/...":
		return func(value string) string { stem, _ := cutExtensions(pathForm("/", value), dots); return stem }, nil
	case "+.", "+..", "+...":
		return func(value string) string { _, extensions := cutExtensions(value, dots); return extensions }, nil
	case "+/":
		return func(value string) string { return value[:max(strings.LastIndexByte(value, '/'), 0)] }, nil
	case "##": // To parallel this is the number of jobs, not a prefix of #.
		return nil, nil
	}
	if fallback, found := strings.CutPrefix(form, ":-"); found {
		return func(value string) string {
			if value == "" {
				return fallback
			}
			return value
		}, nil
	}
	// The group in each frame is the text to replace. A greedy .* before it makes it the shortest suffix.
	for _, f := range [...]struct{ mark, before, after string }{
		{"%%", "(", ")$"}, {"%", "^.*(", ")$"}, {"##", "^(", ")"}, {"#", "^((?U)", ")"},
		{"//", "(", ")"}, {"/#", "^(", ")"}, {"/%", "(", ")$"}, {"/", "(", ")"},
	} {
		pattern, found := strings.CutPrefix(form, f.mark)
		replacement := ""
		if found && f.mark[0] == '/' {
			pattern, replacement, found = strings.Cut(pattern, "/")
		}
		if !found || pattern == "" {
			continue
		}
		if _, err := regexp.Compile(pattern); err != nil {
			return nil, hint.Errorf(`it is a regular expression: put \ before a character such as ( or * to match it`, "{%s}: %w", form, err)
		}
		framed, err := regexp.Compile("(?s)" + f.before + pattern + f.after)
		if err != nil {
			return nil, hint.Errorf(`end each \Q with \E`, "{%s}: %w", form, err)
		}
		return replacer(framed, replacement, f.mark == "//"), nil
	}
	return nil, nil
}

// replacer replaces every match, or the first group of the first one.
func replacer(pattern *regexp.Regexp, replacement string, everywhere bool) edit {
	return func(value string) string {
		if everywhere {
			return pattern.ReplaceAllLiteralString(value, replacement)
		}
		match := pattern.FindStringSubmatchIndex(value)
		if match == nil {
			return value
		}
		return value[:match[2]] + replacement + value[match[3]:]
	}
}

// cutExtensions cuts so many extensions off a path. One that has fewer stays whole.
func cutExtensions(path string, count int) (stem, extensions string) {
	start := strings.LastIndexByte(path, '/') + 1
	base := path[start:]
	for range count {
		shorter := withoutExtension(base)
		if shorter == base {
			return path, ""
		}
		base = shorter
	}
	end := start + len(base)
	return path[:end], path[end+len("."):]
}

package each

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/taskq/taskq/internal/text/hint"
)

// edit is what a placeholder makes of a value.
type edit func(value string) string

func unchanged(value string) string { return value }

// pathEdit returns the edit of a form that needs no flag, or nil. Unlike the
// path package these tidy nothing, so ./a, a/../b and URLs keep their form.
func pathEdit(form string) edit {
	switch form {
	case "":
		return unchanged
	case "/":
		return baseName
	case ".":
		return func(path string) string { stem, _ := cutExtensions(trimSlashes(path), 1); return stem }
	case "/.":
		return func(path string) string { stem, _ := cutExtensions(baseName(path), 1); return stem }
	case "//":
		return directory
	}
	return nil
}

// trimSlashes drops those at the end, unless they are all there is.
func trimSlashes(path string) string { return cmp.Or(strings.TrimRight(path, "/"), path) }

func baseName(path string) string {
	trimmed := strings.TrimRight(path, "/")
	return cmp.Or(trimmed[strings.LastIndexByte(trimmed, '/')+1:], path)
}

func directory(path string) string {
	trimmed := strings.TrimRight(path, "/")
	switch cut := strings.LastIndexByte(trimmed, '/'); {
	case trimmed == "":
		return path
	case cut < 0:
		return "."
	default:
		return cmp.Or(strings.TrimRight(trimmed[:cut], "/"), "/")
	}
}

// cutExtensions cuts so many extensions off a path. One that has fewer stays
// whole. The leading dots of .bashrc and .. begin none.
func cutExtensions(path string, count int) (stem, extensions string) {
	name := strings.TrimLeft(path[strings.LastIndexByte(path, '/')+1:], ".")
	if strings.Count(name, ".") < count {
		return path, ""
	}
	stem = path
	for range count {
		stem = stem[:strings.LastIndexByte(stem, '.')]
	}
	return stem, path[len(stem)+len("."):]
}

// plusEdit returns the edit of a form that --plus turns on, such as ".." or
// "%.gz", or nil if form is none.
func plusEdit(form string) (edit, error) {
	dots := strings.Count(form, ".")
	switch form {
	case "..", "...":
		return func(value string) string { stem, _ := cutExtensions(value, dots); return stem }, nil
	case "/..", "/...":
		return func(value string) string { stem, _ := cutExtensions(baseName(value), dots); return stem }, nil
	case "+.", "+..", "+...":
		return func(value string) string { _, extensions := cutExtensions(value, dots); return extensions }, nil
	case "+/":
		return func(value string) string { return value[:max(strings.LastIndexByte(value, '/'), 0)] }, nil
	case "##": // To parallel this is the number of jobs, not a prefix of #.
		return nil, nil
	}
	if fallback, found := strings.CutPrefix(form, ":-"); found {
		return func(value string) string { return cmp.Or(value, fallback) }, nil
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
			return nil, hint.Errorf(`it is a regular expression: put \ before a character such as ( or * to match it`,
				"{%s}: %w", form, err)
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

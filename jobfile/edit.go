package jobfile

import (
	"slices"
	"strings"
)

// edit is what follows the name in ${name%x}, ${name#x} or ${name/x/y}, or in their doubled forms.
type edit struct {
	pattern     wildcard
	replacement string
	// anchor is # for the start of the value, % for its end, or else / for anywhere.
	anchor       byte
	longest, all bool
}

// isEdit reports whether applyEdit takes what follows the name in ${name…}.
func isEdit(text string) bool {
	_, ok := parseEdit(text)
	return ok
}

// parseEdit refuses what only a shell can work out, or what shells and their versions differ on.
func parseEdit(text string) (e edit, ok bool) {
	if text == "" {
		return edit{anchor: '#'}, true
	}
	pattern, doubled := strings.CutPrefix(text[1:], text[:1])
	e = edit{anchor: text[0], longest: doubled}
	replacement := ""
	if e.anchor == '/' {
		e.longest, e.all = true, doubled
		pattern, replacement = cutReplacement(pattern)
		if !doubled && strings.IndexAny(pattern, "#%") == 0 {
			e.anchor, pattern = pattern[0], pattern[1:]
		}
		if strings.HasPrefix(pattern, "*") && strings.HasSuffix(pattern, `\*`) { // bash misses some matches of this.
			return e, false
		}
	}
	if !strings.ContainsAny(text[:1], "%#/") || strings.ContainsAny(text, "$`'\"") ||
		strings.HasPrefix(pattern, "~") || strings.HasPrefix(replacement, "~") {
		return e, false
	}
	for replacement != "" {
		character, rest := cutCharacter(replacement)
		if character == "" || replacement[0] == '&' {
			return e, false
		}
		e.replacement, replacement = e.replacement+character, rest
	}
	e.pattern, ok = parseWildcard(pattern)
	return e, ok
}

// cutReplacement splits at the first bare slash. As in bash, one at the very start belongs to the pattern.
func cutReplacement(text string) (pattern, replacement string) {
	for _, rest := cutCharacter(text); rest != ""; _, rest = cutCharacter(rest) {
		if rest[0] == '/' {
			return text[:len(text)-len(rest)], rest[1:]
		}
	}
	return text, ""
}

// applyEdit does to a value what bash does.
func applyEdit(value, text string) string {
	if text == "" {
		return value
	}
	e, _ := parseEdit(text)
	characters := strings.Split(value, "")
	if e.anchor != '/' || value == "" && e.pattern != nil {
		return e.replaceEnd(characters)
	}
	var done strings.Builder
	for len(characters) > 0 {
		length := e.pattern.matchStart(characters, true)
		if length <= 0 {
			done.WriteString(characters[0])
			characters = characters[1:]
			continue
		}
		done.WriteString(e.replacement)
		if characters = characters[length:]; !e.all {
			break
		}
	}
	return done.String() + strings.Join(characters, "")
}

func (e edit) replaceEnd(characters []string) string {
	if e.anchor == '%' {
		slices.Reverse(characters)
		slices.Reverse(e.pattern)
	}
	if length := e.pattern.matchStart(characters, e.longest); length >= 0 {
		characters = slices.Replace(characters, 0, length, e.replacement)
	}
	if e.anchor == '%' {
		slices.Reverse(characters)
	}
	return strings.Join(characters, "")
}

func isGlob(text string) bool { return strings.ContainsAny(text, "*?[") }

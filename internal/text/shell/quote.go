package shell

import "strings"

// Quote returns a word that a shell reads as exactly text.
func Quote(text string) string {
	plain := func(r rune) bool {
		return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune("/._-+,:=@%", r)
	}
	if text != "" && strings.TrimLeftFunc(text, plain) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// Unquote drops all quote marks and backslashes, which is what a shell does to
// simple words such as 'EOF' and \sh.
func Unquote(word string) string {
	return strings.Map(func(r rune) rune {
		if r == '\'' || r == '"' || r == '\\' {
			return -1
		}
		return r
	}, word)
}

// Join returns a command that a shell splits into exactly argv.
func Join(argv []string) string {
	var command strings.Builder
	for i, argument := range argv {
		if i > 0 {
			command.WriteByte(' ')
		}
		command.WriteString(Quote(argument))
	}
	return command.String()
}

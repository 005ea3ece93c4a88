package shell

import "strings"

// Quote returns a word that a shell reads as exactly text.
func Quote(text string) string {
	if text != "" && strings.TrimLeftFunc(text, isPlain) == "" {
		return text
	}
	return "'" + SingleQuotes.Quote(text) + "'"
}

func isPlain(r rune) bool { return IsNameCharacter(r) || strings.ContainsRune("/.-+,:=@%", r) }

// IsNameCharacter reports whether r may be part of a variable's name.
func IsNameCharacter(r rune) bool {
	return r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

// Quote returns text as it must be written in c, which is Bare or plain quotes.
func (c Context) Quote(text string) string {
	switch {
	case c == SingleQuotes:
		return strings.ReplaceAll(text, "'", `'\''`)
	case c == DoubleQuotes && strings.ContainsAny(text, "$`\"\\!"):
		return `"` + Quote(text) + `"`
	case c == DoubleQuotes:
		return text
	}
	return Quote(text)
}

// Expand returns what makes a parameter such as $1 expand in c, without being split.
func (c Context) Expand(parameter string) string {
	if c == DoubleQuotes {
		return parameter
	}
	return c.quoteMark() + `"` + parameter + `"` + c.quoteMark()
}

// Separator returns what ends one word in c and begins the next.
func (c Context) Separator() string { return c.quoteMark() + " " + c.quoteMark() }

func (c Context) quoteMark() string {
	switch c {
	case SingleQuotes:
		return "'"
	case DoubleQuotes:
		return `"`
	}
	return ""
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

package dotenv

import (
	"errors"
	"os"
	"strings"

	"github.com/taskq/taskq/internal/text/hint"
)

const (
	nameCharacters = "_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	// These are the characters that a backslash escapes, outside and inside double quotes.
	plainEscapes, quotedEscapes = "$", `$"\nrt`
	deepestNesting              = 20
)

var errTooLarge = errors.New("the values expand to more than the limit of 1 MiB")

// UnsetError is for a variable that a value needs. Its message leaves out the
// name, which may be part of a password.
type UnsetError struct{ Name string }

func (*UnsetError) Error() string { return "its value names a variable that is not set" }

// Hint says what the user can do.
func (*UnsetError) Hint() string {
	return `set that first, give it a default as in ${NAME:-text}, or write \$ for a dollar sign`
}

// Variables are those set so far, in front of the environment. The zero value has none.
type Variables struct {
	names  []string
	values map[string]string
	// expanded counts the bytes that references have added, since they can multiply.
	expanded int
}

// Set keeps the place of a name that is set again.
func (v *Variables) Set(name, value string) {
	if v.values == nil {
		v.values = map[string]string{}
	}
	if _, known := v.values[name]; !known {
		v.names = append(v.names, name)
	}
	v.values[name] = value
}

// SetAll takes NAME=value pairs.
func (v *Variables) SetAll(pairs []string) {
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		v.Set(name, value)
	}
}

// Pairs is the reverse of SetAll.
func (v *Variables) Pairs() []string {
	pairs := make([]string, len(v.names))
	for i, name := range v.names {
		pairs[i] = name + "=" + v.values[name]
	}
	return pairs
}

func (v *Variables) lookup(name string) (value string, isSet bool) {
	if value, isSet = v.values[name]; isSet {
		return value, true
	}
	return os.LookupEnv(name)
}

// Expand replaces $NAME, ${NAME}, ${NAME:-text} and its like, and \$. Any other $
// is text. So is a $name with a small letter, as in pa$word, unless it has been Set.
func (v *Variables) Expand(text string) (string, error) { return v.expand(text, plainEscapes, 0) }

func (v *Variables) expand(text, escapes string, depth int) (string, error) {
	var out strings.Builder
	for {
		i := strings.IndexAny(text, `$\`)
		if i < 0 || i == len(text)-1 {
			return out.String() + text, nil
		}
		out.WriteString(text[:i])
		text = text[i:]
		piece, length := text[:1], 1
		switch {
		case text[0] == '\\' && strings.IndexByte(escapes, text[1]) >= 0:
			piece, length = unescape(text[1:2]), 2
		case strings.HasPrefix(text, "$$"):
			piece, length = "$$", 2
		case text[0] == '$':
			var err error
			if piece, length, err = v.reference(text, escapes, depth); err != nil {
				return "", err
			}
			if v.expanded += len(piece); v.expanded > largestFile {
				return "", errTooLarge
			}
		}
		out.WriteString(piece)
		text = text[length:]
	}
}

func unescape(character string) string {
	if i := strings.Index("nrt", character); i >= 0 {
		return "\n\r\t"[i : i+1]
	}
	return character
}

// reference returns what the $ at the start of text stands for, and how many bytes that takes.
func (v *Variables) reference(text, escapes string, depth int) (value string, length int, err error) {
	inner, braced := strings.CutPrefix(text[1:], "{")
	name := inner[:len(inner)-len(strings.TrimLeft(inner, nameCharacters))]
	_, isOwn := v.values[name]
	if name == "" || name[0] <= '9' || !braced && !isOwn && name != strings.ToUpper(name) {
		return "$", 1, nil
	}
	length, operation := 1+len(name), ""
	if braced {
		length = closingBrace(text) + 1
		if length == 0 || depth == deepestNesting {
			return "", 0, badForm()
		}
		operation = text[2+len(name) : length-1]
	}
	value, isSet := v.lookup(name)
	word, colon := strings.CutPrefix(operation, ":")
	isSet = isSet && (!colon || value != "")
	switch sign := word[:min(len(word), 1)]; {
	case sign == "-" && !isSet, sign == "+" && isSet:
		value, err = v.expand(word[1:], escapes, depth+1)
	case operation != "" && sign != "-" && sign != "+" && sign != "?":
		err = badForm()
	case !isSet && sign != "+":
		err = &UnsetError{name}
	}
	return value, length, err
}

func badForm() error {
	return hint.Errorf(`write ${NAME} or ${NAME:-text}, or \$ for a dollar sign`,
		"its value has a ${ that cannot be expanded")
}

// closingBrace returns the index of the } that closes the first {, or -1.
func closingBrace(text string) int {
	open := 0
	for i := range len(text) {
		switch text[i] {
		case '{':
			open++
		case '}':
			if open--; open == 0 {
				return i
			}
		}
	}
	return -1
}

package jobfile

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// wildcard is a pattern of the shell. path.Match differs from it on slashes and within brackets.
type wildcard []element

// element is a star, or else one character that is within the ranges or, if negated, outside them.
type element struct {
	isStar, negated bool
	ranges          [][2]string
}

func (e element) takes(character string) bool {
	holds := func(r [2]string) bool { return r[0] <= character && character <= r[1] }
	return slices.ContainsFunc(e.ranges, holds) != e.negated
}

// cutCharacter takes off one character, without the backslash that may escape it. It is empty if there is none.
func cutCharacter(text string) (character, rest string) {
	text = strings.TrimPrefix(text, `\`)
	_, size := utf8.DecodeRuneInString(text)
	return text[:size], text[size:]
}

func parseWildcard(text string) (w wildcard, ok bool) {
	for text != "" {
		character, rest := cutCharacter(text)
		e, ok := element{ranges: [][2]string{{character, character}}}, character != ""
		switch text[0] {
		case '*', '?':
			e = element{isStar: text[0] == '*', negated: true}
		case '[':
			e, rest, ok = cutBracket(rest)
		}
		if !ok {
			return nil, false
		}
		w, text = append(w, e), rest
	}
	return w, true
}

// cutBracket reads what follows a [. It refuses a class such as [:alpha:], which depends on the locale.
func cutBracket(text string) (e element, rest string, ok bool) {
	if e.negated = strings.IndexAny(text, "!^") == 0; e.negated {
		text = text[1:]
	}
	for rest = text; rest != ""; {
		if rest[0] == ']' && e.ranges != nil {
			inside := text[:len(text)-len(rest)]
			isInside := func(class string) bool { return strings.Contains(inside, class) }
			return e, rest[1:], !slices.ContainsFunc([]string{"[:", "[=", "[."}, isInside)
		}
		low, after := cutCharacter(rest)
		high := low
		if len(after) > 1 && after[0] == '-' && after[1] != ']' {
			high, after = cutCharacter(after[1:])
		}
		e.ranges, rest = append(e.ranges, [2]string{low, high}), after
	}
	return e, "", false
}

// matchStart returns how many of the first characters match, at the least or at the most, or else -1.
func (w wildcard) matchStart(characters []string, longest bool) int {
	// reached[i] is set if the first i elements match the characters so far.
	reached, found := make([]bool, len(w)+1), -1
	reached[0] = true
	for length := 0; slices.Contains(reached, true); length++ {
		for i, e := range w {
			reached[i+1] = reached[i+1] || reached[i] && e.isStar
		}
		if reached[len(w)] {
			found = length
		}
		if length == len(characters) || found >= 0 && !longest {
			break
		}
		reached[len(w)] = false
		for i, e := range slices.Backward(w) {
			reached[i+1] = reached[i+1] || reached[i] && e.takes(characters[length])
			reached[i] = reached[i] && e.isStar
		}
	}
	return found
}

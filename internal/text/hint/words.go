package hint

import (
	"fmt"
	"strings"
	"sync/atomic"
	"unicode"
)

var masked atomic.Bool

// ExpectMasking says whether messages go to a CI log, which hides secrets.
func ExpectMasking(expected bool) { masked.Store(expected) }

// Sprintf is fmt.Sprintf for a message that quotes users' text. In CI, which
// hides a secret only where it stands whole and unchanged, a precision such as
// %.60s cuts only between words, and %q escapes only for a control character.
func Sprintf(format string, args ...any) string {
	keepSecretsWhole(args)
	return fmt.Sprintf(format, args...)
}

func keepSecretsWhole(args []any) {
	if !masked.Load() {
		return
	}
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = words(text)
		}
	}
}

// words is text that fmt cuts only between words.
type words string

func (w words) Format(state fmt.State, verb rune) {
	text := string(w)
	if most, ok := state.Precision(); ok {
		start := fmt.Sprintf("%.*s", most, text)
		if len(start) < len(text) {
			text = WholeWords(start, text[len(start):]) + "…"
		}
	}
	switch {
	case verb != 'q':
		fmt.Fprint(state, text)
	case strings.ContainsFunc(text, unicode.IsControl):
		fmt.Fprintf(state, "%q", text)
	default:
		fmt.Fprint(state, `"`+text+`"`)
	}
}

// WholeWords returns start, less its last word if that goes on in rest. A CI
// system hides a secret only where it stands whole, so a cut inside a word
// could show most of one.
func WholeWords(start, rest string) string {
	if rest == "" || strings.IndexFunc(rest, unicode.IsSpace) == 0 {
		return start
	}
	return strings.TrimRightFunc(start, inWord)
}

// WholeTitle mends a title that may be the start of source and an ellipsis, by
// dropping the word that the ellipsis cuts.
func WholeTitle(title, source string) string {
	start, suffix, cut := strings.Cut(title, "…")
	if !cut {
		return title
	}
	rest, found := strings.CutPrefix(strings.TrimSpace(source), start)
	if !found {
		rest = "…" // With no source to consult, any word may have been cut.
	}
	return WholeWords(start, rest) + "…" + suffix
}

// AfterCut returns the end of a text less its first word, whose start may be missing.
func AfterCut(end string) string { return strings.TrimLeftFunc(end, inWord) }

func inWord(r rune) bool { return !unicode.IsSpace(r) }

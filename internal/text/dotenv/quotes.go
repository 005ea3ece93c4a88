package dotenv

import (
	"errors"
	"strings"
)

var errQuotes = errors.New("its value has no closing quote, or more text after that")

// openingQuote returns the quote mark that a value begins with, or "".
func openingQuote(text string) string {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, `"`) || strings.HasPrefix(text, "'") {
		return text[:1]
	}
	return ""
}

// throughClosingQuote drops the comment after a quoted value whose escapes are hidden.
func throughClosingQuote(text string) (string, error) {
	opening := openingQuote(text)
	if opening == "" {
		return text, nil
	}
	inside, after, closed := strings.Cut(strings.TrimSpace(text)[1:], opening)
	after = strings.TrimSpace(after)
	if !closed || after != "" && after[0] != '#' {
		return "", errQuotes
	}
	return opening + inside + opening, nil
}

// Within quotes, the library drops a backslash that escapes nothing, loses an
// escaped quote at the end of a value, and reads on past a closing quote that
// follows a backslash. So it is given these in their place, which UTF-8 never holds.
const backslash, quote = "\xfe", "\xff"

// hideEscapes leaves to the library only \n, \r and \$ of a quoted value.
func hideEscapes(text string) string {
	switch opening := openingQuote(text); {
	case !strings.Contains(text, `\`):
	case opening == "'":
		return strings.ReplaceAll(text, `\`, backslash)
	case opening == `"`:
		return strings.NewReplacer(`\n`, `\n`, `\r`, `\r`, `\$`, `\$`, `\t`, "\t", `\"`, quote, `\\`, backslash, `\`, backslash).Replace(text)
	}
	return text
}

func reveal(value string) string {
	return strings.ReplaceAll(strings.ReplaceAll(value, backslash, `\`), quote, `"`)
}

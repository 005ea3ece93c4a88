package fileset

import (
	"slices"
	"strings"
)

// parseAll returns one pattern for most texts. A walk below one base never comes
// to the . or .. of {.,../lib}, nor to an absolute path among the alternatives,
// so such braces give a pattern for each.
func parseAll(text string) (patterns []pattern) {
	brace := strings.IndexByte(text, '{')
	follows := func(sign string) bool { return strings.Contains(text[brace:], sign) }
	if brace < 0 || !slices.ContainsFunc([]string{"./", ".,", ".}", "{/", ",/"}, follows) {
		return []pattern{parse(text)}
	}
	for _, alternative := range expandBraces(text) {
		p := parse(alternative)
		p.text = text
		patterns = append(patterns, p)
	}
	return patterns
}

// expandBraces returns the texts that a shell would make of a valid pattern's braces.
func expandBraces(text string) (expanded []string) {
	var alternatives []string
	depth, open, start, inClass := 0, 0, 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case inClass || c == '[':
			inClass = c != ']'
		case c == '{' && depth == 0:
			depth, open, start = 1, i, i+1
		case c == '{':
			depth++
		case c == ',' && depth == 1:
			alternatives, start = append(alternatives, text[start:i]), i+1
		case c == '}' && depth > 1:
			depth--
		case c == '}' && depth == 1:
			for _, alternative := range append(alternatives, text[start:i]) {
				expanded = append(expanded, expandBraces(text[:open]+alternative+text[i+1:])...)
			}
			return expanded
		}
	}
	return []string{text}
}

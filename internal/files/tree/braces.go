package tree

import (
	"slices"
	"strings"
)

// longestExpansion bounds the bytes that writing out a pattern's braces may take,
// since each pair multiplies them.
const longestExpansion = 64 << 10

// parseAll returns the patterns of a text that Check has passed.
func parseAll(text string) (patterns []pattern) {
	texts, _ := writeOut(text)
	for _, alternative := range texts {
		patterns = append(patterns, parse(alternative))
	}
	return patterns
}

// writeOut expands braces that may hold ., .. or an absolute path, as {.,../lib} does,
// since a walk below a single base would never reach those. Other braces stay as they are.
func writeOut(text string) (texts []string, fits bool) {
	brace := strings.IndexByte(text, '{')
	follows := func(sign string) bool { return strings.Contains(text[brace:], sign) }
	if brace < 0 || !slices.ContainsFunc([]string{"./", ".,", ".}", "{/", ",/"}, follows) {
		return []string{text}, true
	}
	room := longestExpansion
	texts = expandBraces(text, &room)
	if room < 0 {
		return []string{text}, false
	}
	return texts, true
}

// expandBraces returns the texts that a shell would make of a valid pattern's braces.
// It takes each text that it makes from room, and gives up once that is negative.
func expandBraces(text string, room *int) (expanded []string) {
	*room -= len(text) + 1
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
				if *room < 0 {
					return nil
				}
				expanded = append(expanded, expandBraces(text[:open]+alternative+text[i+1:], room)...)
			}
			return expanded
		}
	}
	return []string{text}
}

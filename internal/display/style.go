package display

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// style is the colours and attributes that are in effect. It maps the SGR code
// that sets each, such as 38 for any foreground, to the parameters it was given.
type style map[int]string

// The SGR codes that take a colour as their further parameters.
const foreground, background, underlineColor = 38, 48, 58

// apply follows the parameters of one SGR sequence.
func (s *style) apply(parameters string) {
	if *s == nil {
		*s = style{}
	}
	for rest := strings.Split(parameters, ";"); len(rest) > 0; {
		first, _, _ := strings.Cut(rest[0], ":")
		code, _ := strconv.Atoi(first) // One that is missing is zero.
		count := 1
		if takesColor := code == foreground || code == background || code == underlineColor; takesColor && first == rest[0] {
			count = 3 // as in 38;5;INDEX
			if len(rest) > 1 && rest[1] == "2" {
				count = 5 // as in 38;2;RED;GREEN;BLUE
			}
		}
		count = min(count, len(rest))
		s.set(code, strings.Join(rest[:count], ";"))
		rest = rest[count:]
	}
}

func (s style) set(code int, parameters string) {
	switch {
	case code == 0:
		clear(s)
	case code == 22: // One code ends both bold and faint.
		delete(s, 1)
		delete(s, 2)
	case code >= 23 && code <= 29:
		delete(s, code-20)
	case code == foreground+1, code == background+1, code == underlineColor+1:
		delete(s, code-1)
	case code >= 30 && code <= foreground, code >= 90 && code <= 97:
		s[foreground] = parameters
	case code >= 40 && code <= background, code >= 100 && code <= 107:
		s[background] = parameters
	case code < 100:
		s[code] = parameters
	}
}

// sequence returns what puts the style into effect.
func (s style) sequence() string {
	if len(s) == 0 {
		return ""
	}
	var parameters []string
	for _, code := range slices.Sorted(maps.Keys(s)) {
		parameters = append(parameters, s[code])
	}
	return "\x1b[" + strings.Join(parameters, ";") + "m"
}

// reset returns what ends the style.
func (s style) reset() string {
	if len(s) == 0 {
		return ""
	}
	return "\x1b[0m"
}

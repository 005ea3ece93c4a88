package jobfile

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

// document returns the root of a jobfile, or nil if it is empty or unreadable.
func (p *parser) document(data []byte) *yaml.Node {
	if p.refuseOversize() {
		return nil
	}
	var jsonErr error
	if start := strings.TrimSpace(p.source.text); strings.HasPrefix(start, "{") || strings.HasPrefix(start, "[") {
		_, jsonErr = p.parseJSON()
		if jsonErr == nil {
			return p.root
		}
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return p.root
		case err != nil:
			p.unreadable(err, jsonErr)
			return nil
		case isEmpty(document.Content[0]):
		case p.root != nil:
			p.fail(&document, "put all jobs in one list, with no --- between them", "a jobfile is one YAML document, and this is a second")
			return p.root
		default:
			p.root = document.Content[0]
		}
	}
}

// unreadable explains a syntax error.
func (p *parser) unreadable(yamlErr, jsonErr error) {
	line, message := splitYAMLError(yamlErr)
	switch offset := firstUnreadable(p.source.text); {
	case offset >= 0:
		p.failAt(p.source.position(offset), `save the file as UTF-8; write a control character as an escape in double quotes, such as "\e"`,
			"this is not text that YAML can read: %s", message)
	case p.notJobfile():
	case jsonErr != nil && (strings.HasSuffix(p.name, ".json") || strings.Contains(p.source.text, `"cmd":`)):
		p.jsonSyntax(jsonErr, "look for a missing or extra comma, quote or bracket")
	case !p.findMisquoted(line, message):
		p.add(problem{at: position{line: min(max(line, 1), p.source.lastLine())}, around: 1, message: "bad YAML near here: " + message,
			hint: "check that keys line up and have a space after the colon, and that quotes and brackets are closed"})
	}
}

// splitYAMLError takes apart "yaml: line 3: message". The line may be missing.
func splitYAMLError(err error) (line int, message string) {
	message = strings.TrimPrefix(err.Error(), "yaml: ")
	if rest, ok := strings.CutPrefix(message, "line "); ok {
		number, after, _ := strings.Cut(rest, ": ")
		line, _ = strconv.Atoi(number)
		message = after
	}
	return line, shorten(message, 200)
}

// firstUnreadable finds the character that YAML refuses without saying where.
func firstUnreadable(text string) int {
	for offset, r := range text {
		invalid := r == utf8.RuneError && !strings.HasPrefix(text[offset:], string(utf8.RuneError))
		if invalid || unicode.IsControl(r) && !strings.ContainsRune("\t"+lineBreaks, r) {
			return offset
		}
	}
	return -1
}

// findMisquoted reports the lines that are wrong by themselves, from the one
// that YAML names on. That is often the start of the block, not the culprit,
// and YAML stops at its first error.
func (p *parser) findMisquoted(from int, message string) bool {
	// Each trial costs as much as a small file, so only suspects get one.
	const mostTrials = 20_000
	blockIndent, trials := -1, 0
	before := p.failures
	for number := 1; number <= p.source.lastLine() && !p.full() && trials < mostTrials; number++ {
		line := p.source.line(number)
		indent := len(line) - len(strings.TrimLeft(line, " "))
		if blockIndent >= 0 && indent > blockIndent {
			continue
		}
		if isBlankOrComment(line) {
			if number >= from && isAboutTab(message) && strings.HasPrefix(line[indent:], "\t") {
				p.refuseLeadingTab(position{number, indent + 1}, line)
			}
			continue
		}
		key, value := splitLine(line)
		blockIndent = -1
		if isBlockHeader(value) {
			blockIndent = strings.Index(line, key)
			if key == "" {
				blockIndent = indent
			}
			continue
		}
		at := position{number, utf8.RuneCountInString(line[:len(line)-len(value)]) + 1}
		switch {
		case number < from-1:
		case hasNoBreakSpace(line):
			p.failAt(position{line: number}, "type an ordinary space in its place; text copied from a web page often has them",
				"YAML does not take the no-break space (U+00A0) in this line for a space")
		case line[indent] == '\t':
			p.refuseLeadingTab(position{number, indent + 1}, line)
		case strings.HasPrefix(value, "*") && isAliasName(value[1:]):
			if name := strings.Fields(value)[0][1:]; strings.Contains(message, "'"+name+"'") && p.failures == before {
				p.failAt(at, "define &"+name+" further up; if this is text, put it in quotes", "no anchor is named %q", name)
			}
		case value != "" && (strings.ContainsAny(value[:1], "\"'[]{}*&!|>%@`,") || strings.Contains(value+" ", ": ")):
			trials++
			if !isValidValue(value) {
				p.failAt(at, quoteExample(key, value), "YAML cannot read this value without quotes")
			}
		}
	}
	return p.failures > before
}

// isAboutTab reports whether a tab can be the cause of a message of the library.
func isAboutTab(message string) bool {
	return strings.Contains(message, "tab character") || strings.Contains(message, "cannot start any token")
}

func (p *parser) refuseLeadingTab(at position, line string) {
	if strings.TrimSpace(line) == "" {
		p.failAt(at, "remove the tab", "YAML does not allow the tab in this blank line")
	} else {
		p.failAt(at, "indent with spaces", "YAML does not allow a tab here")
	}
}

// hasNoBreakSpace reports whether one stands in the indentation, or after a dash or a key.
func hasNoBreakSpace(line string) bool {
	_, afterKey, _ := strings.Cut(line, ":")
	return strings.HasPrefix(strings.TrimLeft(line, " -"), "\u00a0") || strings.HasPrefix(afterKey, "\u00a0")
}

// blameNoBreakSpaces is for a file that YAML could read, but not as it looks.
func (p *parser) blameNoBreakSpaces() {
	for i, found := range p.list {
		if !p.isJSON && hasNoBreakSpace(p.source.line(found.at.line)) {
			p.list[i].hint = "this line has a no-break space (U+00A0): type an ordinary space in its place"
		}
	}
}

// splitLine returns what follows the dashes and the key of a line of block YAML.
func splitLine(line string) (key, value string) {
	value = strings.TrimLeft(line, " \t")
	for strings.HasPrefix(value, "- ") {
		value = strings.TrimLeft(value[1:], " ")
	}
	key, rest, found := strings.Cut(value+" ", ": ")
	if !found || key == "" || strings.ContainsAny(key, "[{") || strings.ContainsAny(key[1:max(len(key)-1, 1)], `"'`) {
		return "", value
	}
	return key, strings.TrimLeft(value[min(len(value)-len(rest)+1, len(value)):], " \t")
}

func isBlockHeader(value string) bool {
	return value != "" && strings.ContainsAny(value[:1], "|>") && isBlankOrComment(strings.TrimLeft(value[1:], "+-123456789"))
}

func isAliasName(text string) bool {
	name, rest := cutWhile(text, func(r rune) bool { return isNameCharacter(r) || r == '-' })
	return name != "" && isBlankOrComment(rest)
}

// isValidValue reports whether YAML can read a value, or could with the lines after it.
func isValidValue(value string) bool {
	err := yaml.Unmarshal([]byte("key: "+value), new(yaml.Node))
	if err == nil {
		return true
	}
	_, message := splitYAMLError(err)
	value = strings.TrimSpace(value)
	switch {
	case strings.Contains(message, "unknown anchor"):
		return value[0] != '*'
	case value[0] == '"' || value[0] == '\'':
		return strings.Contains(message, "end of stream")
	}
	return strings.HasSuffix(value, ",") || strings.Count(value, "[")+strings.Count(value, "{") > strings.Count(value, "]")+strings.Count(value, "}") ||
		value[0] == ']' || value[0] == '}'
}

// cutWhile splits text after its leading matches, and drops the spaces there.
func cutWhile(text string, matches func(rune) bool) (head, rest string) {
	rest = strings.TrimLeftFunc(text, matches)
	return text[:len(text)-len(rest)], strings.TrimLeftFunc(rest, unicode.IsSpace)
}

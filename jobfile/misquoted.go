package jobfile

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

// findMisquoted reports the lines that are wrong by themselves, from the one
// that YAML names on. That is often the start of the block, not the faulty line,
// and YAML stops at its first error.
func (p *parser) findMisquoted(from int, message string) bool {
	// Each trial costs as much as a small file, so only a line with a special character gets one.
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
			p.failAt(position{line: number},
				"type an ordinary space in its place; text copied from a web page often has them",
				"YAML does not take the no-break space (U+00A0) in this line for a space")
		case line[indent] == '\t':
			p.refuseLeadingTab(position{number, indent + 1}, line)
		case strings.HasPrefix(value, "*") && isAliasName(value[1:]):
			if name := strings.Fields(value)[0][1:]; strings.Contains(message, "'"+name+"'") && p.failures == before {
				p.failAt(at, "define &"+name+" further up; if this is text, put it in quotes",
					"no anchor is named %q", name)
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

// hintAtNoBreakSpaces is for a file that YAML could read, but not as it looks.
func (p *parser) hintAtNoBreakSpaces() {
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
	return value != "" && strings.ContainsAny(value[:1], "|>") &&
		isBlankOrComment(strings.TrimLeft(value[1:], "+-123456789"))
}

func isAliasName(text string) bool {
	name, rest := cutWhile(text, isWordCharacter)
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
	return strings.HasSuffix(value, ",") ||
		strings.Count(value, "[")+strings.Count(value, "{") > strings.Count(value, "]")+strings.Count(value, "}") ||
		value[0] == ']' || value[0] == '}'
}

// quoteExample shows a line that YAML cannot read as it should be.
func quoteExample(key, value string) string {
	value = strings.TrimSpace(value)
	lead := "-"
	if key != "" {
		lead = shorten(key, 60) + ":"
	}
	const eachItem = "quote each item that starts with a symbol or holds one"
	collection, isCollection := meantAsCollection(key, value)
	switch {
	case isCollection && len(collection) <= excerptWidth && isYAML(quoteItems(collection)):
		return fmt.Sprintf("%s: %s %s", eachItem, lead, quoteItems(collection))
	case isCollection:
		return eachItem + ", as in [':8080', '*.go']; if this is a command, quote it whole"
	case len(value) > excerptWidth:
		return quoteHint
	}
	return fmt.Sprintf("quote the whole value: %s %s", lead, singleQuoted(value))
}

// meantAsCollection tells a list or a mapping, which quotes would make one text,
// from a command in brackets. It returns the value less its comment.
func meantAsCollection(key, value string) (collection string, ok bool) {
	collection, _, _ = strings.Cut(value, " #")
	collection = strings.TrimSpace(collection)
	if findKey(keyName(key)).has(shellText) {
		return "", false
	}
	isList := key != "" && strings.HasPrefix(collection, "[") && strings.HasSuffix(collection, "]")
	isMapping := strings.HasPrefix(collection, "{") && strings.HasSuffix(collection, "}") &&
		strings.Contains(collection, ": ")
	isShell := strings.Contains(collection, " ] ") || strings.HasPrefix(collection, "[[ ") ||
		strings.HasSuffix(collection, "; }")
	return collection, (isList || isMapping) && !isShell
}

// flowItem matches what leads up to an item of […] or {…}, its key included, and the item.
var flowItem = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`([\[{,]\s*(?:[\w-]+:\s+)?)` +
		`('(?:[^']|'')*'|"(?:[^"\\]|\\.)*"|(?:[^\[\]{},]*[^\[\]{},\s])?)`)
})

// quoteItems quotes the items that YAML cannot read.
func quoteItems(collection string) string {
	return flowItem().ReplaceAllStringFunc(collection, func(match string) string {
		parts := flowItem().FindStringSubmatch(match)
		lead, item := parts[1], parts[2]
		if isYAML("{key: " + item + " }") {
			return match
		}
		return lead + singleQuoted(item)
	})
}

func isYAML(text string) bool { return yaml.Unmarshal([]byte(text), new(yaml.Node)) == nil }

func singleQuoted(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

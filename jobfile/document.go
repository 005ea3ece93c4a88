package jobfile

import (
	"bytes"
	"errors"
	"io"
	"slices"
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
			p.fail(&document, "put all jobs in one list, with no --- between them",
				"a jobfile is one YAML document, and this is a second")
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
		p.failAt(p.source.position(offset),
			`save the file as UTF-8; write a control character as an escape in double quotes, such as "\e"`,
			"this is not text that YAML can read: %s", message)
	case p.notJobfile():
	case jsonErr != nil && (strings.HasSuffix(p.name, ".json") || strings.Contains(p.source.text, `"cmd":`)):
		p.jsonSyntax(jsonErr, "look for a missing or extra comma, quote or bracket")
	case !p.findMisquoted(line, message):
		p.add(problem{at: position{line: min(max(line, 1), p.source.lastLine())}, around: 1,
			message: "bad YAML near here: " + message,
			hint: "check that keys line up and have a space after the colon, " +
				"and that quotes and brackets are closed"})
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

const (
	// manySeparators is where a file's nodes, of some 200 bytes each, begin to matter.
	manySeparators = 1_000_000
	// sampleSeparators is enough for more than mostJobs items with two separators each.
	sampleSeparators = 450_000
)

// refuseOversize looks for an overlong list at the start of a file of very many
// values. The YAML library builds the whole tree before it shows any of it, and
// for 8 MiB of short items that takes nearly a gigabyte.
func (p *parser) refuseOversize() bool {
	text := p.source.text
	if strings.Count(text, ",")+strings.Count(text, "\n") <= manySeparators {
		return false
	}
	var root yaml.Node
	if yaml.Unmarshal([]byte(sampleOf(text)), &root) != nil {
		return false // The cut may have caused the error, so the whole file decides.
	}
	if item := firstItemTooMany(&root); item != nil {
		p.abort(positionOf(item), streamHint, "more than the limit of 200,000 jobs, or of items in one list")
	}
	return p.aborted
}

// sampleOf cuts text after sampleSeparators and closes the brackets that are open there.
func sampleOf(text string) string {
	var open []byte
	end := 0
	for separators := 0; separators < sampleSeparators; end++ {
		switch text[end] {
		case ',', '\n':
			separators++
		case '[':
			open = append(open, ']')
		case '{':
			open = append(open, '}')
		case ']', '}':
			open = open[:max(len(open)-1, 0)]
		}
	}
	slices.Reverse(open)
	return text[:end] + " " + string(open)
}

func firstItemTooMany(n *yaml.Node) *yaml.Node {
	most := mostJobs
	if n.Kind == yaml.MappingNode {
		most *= 2
	}
	if len(n.Content) > most {
		return n.Content[most]
	}
	for _, child := range n.Content {
		if item := firstItemTooMany(child); item != nil {
			return item
		}
	}
	return nil
}

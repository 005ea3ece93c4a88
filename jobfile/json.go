package jobfile

import (
	"encoding/json"
	"errors"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

var errNotUTF8 = errors.New("it is not UTF-8")

// parseJSON builds the tree that YAML would, because the YAML library refuses
// some valid JSON, such as \/ and surrogate pairs.
func (p *parser) parseJSON() (*yaml.Node, error) {
	text := p.source.text
	if !utf8.ValidString(text) {
		return nil, errNotUTF8
	}
	if data := []byte(text); !json.Valid(data) {
		return nil, json.Unmarshal(data, new(json.RawMessage))
	}
	w := jsonWalker{source: p.source, rest: text}
	p.root, p.isJSON = w.value(), true
	return p.root, nil
}

func (p *parser) jsonSyntax(err error, hint string) {
	var offset int
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = int(syntax.Offset) - 1
	} else {
		offset, hint = firstUnreadable(p.source.text), "save it as UTF-8"
	}
	p.failAt(p.source.position(max(offset, 0)), hint, "bad JSON: %v", err)
}

// jsonWalker reads JSON that is known to be valid, and keeps track of where it is.
type jsonWalker struct {
	source *source
	rest   string
	// characters counts those before rest, and line those lines.
	characters, line int
}

func (w *jsonWalker) take(n int) string {
	token := w.rest[:n]
	w.rest, w.characters = w.rest[n:], w.characters+utf8.RuneCountInString(token)
	return token
}

func (w *jsonWalker) skipSeparators() {
	w.take(len(w.rest) - len(strings.TrimLeft(w.rest, " \t\r\n,:")))
}

func (w *jsonWalker) value() *yaml.Node {
	w.skipSeparators()
	starts := w.source.lineStarts
	for w.line+1 < len(starts) && int(starts[w.line+1]) <= w.characters {
		w.line++
	}
	n := &yaml.Node{Kind: yaml.ScalarNode, Line: w.source.firstLine + w.line,
		Column: w.characters - int(starts[w.line]) + 1}
	switch w.rest[0] {
	case '{':
		n.Kind, n.Content = yaml.MappingNode, w.members()
	case '[':
		n.Kind, n.Content = yaml.SequenceNode, w.members()
	case '"':
		n.Style, n.Value = yaml.DoubleQuotedStyle, w.quoted()
	default:
		length := strings.IndexAny(w.rest, " \t\r\n,]}")
		if length < 0 {
			length = len(w.rest)
		}
		n.Value = w.take(length)
		n.Tag = n.ShortTag()
	}
	return n
}

func (w *jsonWalker) members() []*yaml.Node {
	var members []*yaml.Node
	w.take(1)
	for w.skipSeparators(); w.rest[0] != ']' && w.rest[0] != '}'; w.skipSeparators() {
		members = append(members, w.value())
	}
	w.take(1)
	return members
}

func (w *jsonWalker) quoted() string {
	token := w.take(quotedLength(w.rest))
	text := token[1 : len(token)-1]
	if strings.Contains(text, `\`) {
		_ = json.Unmarshal([]byte(token), &text) // The whole text was found valid.
	}
	// A copy, so that a name kept by a stream does not keep its whole line.
	return strings.Clone(text)
}

// quotedLength measures the YAML or JSON string that text starts with.
func quotedLength(text string) int {
	for i := 1; i < len(text); i++ {
		switch {
		case text[0] == '"' && text[i] == '\\', text[0] == '\'' && strings.HasPrefix(text[i:], "''"):
			i++
		case text[i] == text[0]:
			return i + 1
		}
	}
	return len(text)
}

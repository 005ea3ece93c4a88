package each

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/shell"
)

// scriptName is $0, with which a shell starts its diagnostics.
const scriptName = "taskq"

// script is shell text whose placeholders have become references to parameters.
type script struct {
	pieces []piece
	// singles are passed first and copied to variables, which functions and
	// shift leave alone.
	singles []part
	// list, if it is data, is passed after them, once for each value.
	list part
	// keepsParameters is set if the script has parameters of its own, which
	// follow the singles and must still begin at $1.
	keepsParameters bool
}

// piece is a part, and how it is written where it stands.
type piece struct {
	part
	context shell.Context
	// before and after keep the text around it from joining up with it.
	before, after string
	// reference takes the place of data.
	reference string
	isList    bool
}

// compileScript prepares shell text. Appended says that the item goes at its
// end, and several that a job may have several values.
func compileScript(parts []part, appended, several bool) (*script, error) {
	if appended {
		parts = []part{{text: strings.TrimRight(parts[0].text, " \t\n") + " "}, wholeItem()}
	}
	text := masked(parts)
	scanned := shell.Scan(text)
	if scanned.Err != nil && (appended || slices.ContainsFunc(parts, part.isData)) {
		return nil, hint.Errorf("put it in a script, and pass that the item: taskq each ./script.sh {}", "cannot read the shell command: %w", scanned.Err)
	}
	if appended && !endsInArgument(text, scanned) {
		return nil, hint.Errorf("put {} where it should go", "the item cannot be added to the end of this command")
	}
	s := &script{}
	isData := make([]bool, len(text))
	offset := 0
	for _, p := range parts {
		next := piece{part: p, context: scanned.Contexts[offset]}
		if next.context == shell.Escaped || next.context == shell.Comment {
			next.kind = literal
		}
		if next.kind != literal {
			next.isList = several && p.isData() && p.column == allValues
			if err := s.place(&next, text, offset, scanned); err != nil {
				return nil, err
			}
			isData[offset] = p.isData()
		}
		s.pieces, offset = append(s.pieces, next), offset+len(p.text)
	}
	return s, refuseInScript(text, scanned, isData, s.list.isData())
}

// endsInArgument reports whether the last word is an argument or the file of a redirection.
func endsInArgument(text string, scanned shell.Script) bool {
	isLast := func(w shell.Word) bool { return w.End == len(text) }
	return scanned.Contexts[len(text)] == shell.Bare && slices.ContainsFunc(scanned.Commands, func(c shell.Command) bool {
		return len(c.Words)+len(c.Redirects) > 1 && slices.ContainsFunc(c.Words, isLast) || slices.ContainsFunc(c.Redirects, isLast)
	})
}

// place works out how to write a placeholder that stands at offset.
func (s *script) place(p *piece, text string, offset int, scanned shell.Script) error {
	before, after := text[:offset], text[offset+len(p.text):]
	expands := p.context == shell.Bare || p.context == shell.DoubleQuotes
	follows := func(b byte, at int) bool { return at >= 0 && text[at] == b && scanned.Contexts[at] == p.context }
	if p.context == shell.DoubleQuotes && follows('\\', offset-1) {
		p.before = `\`
	}
	if expands && follows('$', offset-1) {
		return hint.Errorf(`write \$`+p.text+" for a dollar sign and then the value", "$%s is not something a shell can expand", p.text)
	}
	if !p.isData() {
		// Digits would lengthen the name in $name{#}, and be a descriptor in {#}>file.
		if expands && follows('$', len(strings.TrimRightFunc(before, isNameCharacter))-1) {
			p.before = `""`
		}
		if p.context == shell.Bare && (strings.HasPrefix(after, ">") || strings.HasPrefix(after, "<")) {
			p.after = `""`
		}
		return nil
	}
	if !expands && p.context != shell.SingleQuotes {
		return unsafeContext(p)
	}
	parameter, err := s.parameterFor(p, offset, scanned)
	switch p.context {
	case shell.Bare:
		p.reference = `"` + parameter + `"`
	case shell.SingleQuotes:
		p.reference = `'"` + parameter + `"'`
	default:
		p.reference = parameter
	}
	return err
}

func isNameCharacter(r rune) bool {
	return r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

func (s *script) parameterFor(p *piece, offset int, scanned shell.Script) (string, error) {
	same := func(other part) bool { return other.column == p.column && other.form == p.form }
	if !p.isList {
		index := slices.IndexFunc(s.singles, same)
		if index < 0 {
			index, s.singles = len(s.singles), append(s.singles, p.part)
		}
		return "${taskq_" + strconv.Itoa(index+1) + "}", nil
	}
	word := shell.Word{Start: offset, End: offset + len(p.text)}
	if p.context != shell.Bare {
		word = shell.Word{Start: word.Start - 1, End: word.End + 1}
	}
	isArgument := slices.Contains(scanned.Operands, word) ||
		slices.ContainsFunc(scanned.Commands, func(c shell.Command) bool { return slices.Contains(c.Words, word) })
	const advice = `use a column such as {1}, or with -n a loop: for f in {}; do … "$f" …; done`
	switch {
	case !isArgument:
		return "", hint.Errorf(advice, "%s stands for several values here, so it must be an argument by itself", p.text)
	case s.list.isData() && !same(s.list):
		return "", hint.Errorf(advice, "%s and %s both stand for several values, and a shell command can take one such list", s.list.text, p.text)
	}
	s.list = p.part
	return "$@", nil
}

// fill returns the text for one job, and the parameters that follow $0.
func (s *script) fill(values []string, number string) (string, []string) {
	var text strings.Builder
	var parameters []string
	for i, p := range s.singles {
		fmt.Fprintf(&text, "taskq_%d=${%[1]d}; ", i+1)
		parameters = append(parameters, p.fill(values, 0, number))
	}
	if len(s.singles) > 0 && (s.list.isData() || s.keepsParameters) {
		fmt.Fprintf(&text, "shift %d; ", len(s.singles))
	}
	if s.list.isData() {
		for _, value := range values {
			parameters = append(parameters, s.list.of(value))
		}
	}
	for _, p := range s.pieces {
		switch {
		case p.context == shell.Bare && p.vanishes(values):
			text.WriteString(p.before + strings.Trim(p.reference, `"`))
		case p.isData():
			text.WriteString(p.before + p.reference)
		default:
			text.WriteString(p.before + p.fill(nil, 0, number) + p.after)
		}
	}
	return text.String(), parameters
}

// describe writes the values into the text, quoted. That is for people, and is never run.
func (s *script) describe(values []string, number string) string {
	var text strings.Builder
	for _, p := range s.pieces {
		text.WriteString(p.before)
		switch {
		case p.isList:
			for i := range values {
				if i > 0 {
					text.WriteString(quoteMark(p.context) + " " + quoteMark(p.context))
				}
				text.WriteString(quoteFor(p.context, p.fill(values, i, number)))
			}
		case p.isData():
			value := p.fill(values, 0, number)
			quoted := quoteFor(p.context, value)
			if p.vanishes(values) {
				quoted = ""
			}
			if written := text.String(); quoted == value && p.context != shell.SingleQuotes &&
				strings.HasSuffix(strings.TrimRightFunc(written, isNameCharacter), "$") {
				text.WriteString(`""`)
			}
			text.WriteString(quoted)
		default:
			text.WriteString(p.fill(nil, 0, number) + p.after)
		}
	}
	return text.String()
}

func quoteMark(context shell.Context) string {
	switch context {
	case shell.SingleQuotes:
		return "'"
	case shell.DoubleQuotes:
		return `"`
	}
	return ""
}

// quoteFor returns a value as it must be written in a context.
func quoteFor(context shell.Context, value string) string {
	switch {
	case context == shell.SingleQuotes:
		return strings.ReplaceAll(value, "'", `'\''`)
	case context == shell.DoubleQuotes && strings.ContainsAny(value, "$`\"\\!"):
		return `"` + shell.Quote(value) + `"`
	case context == shell.DoubleQuotes:
		return value
	}
	return shell.Quote(value)
}

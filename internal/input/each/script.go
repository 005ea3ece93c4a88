package each

import (
	"fmt"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/shell"
)

// scriptName is $0, with which a shell starts its diagnostics.
const scriptName = "taskq"

// script is shell text whose placeholders have become references to parameters.
type script struct {
	// parsed is the text with its placeholders masked.
	parsed *shell.Script
	pieces []piece
	// singles are passed first and copied to variables, which functions and shift leave alone.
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
	offset  int
	context shell.Context
	// before and after keep the text around it from joining up with it.
	before, after string
	// parameter takes the place of data.
	parameter string
}

// listParameter stands for all of a job's values.
const listParameter = "$@"

// compileScript prepares text for a shell. Appended says that the item goes at
// its end, and several that a job may have several values.
func (s *Source) compileScript(text template, forShell []string, appended, several bool) (*script, error) {
	if appended {
		text = template{{text: strings.TrimRight(text.typed(), " \t\n") + " "}, wholeItem("{}")}
	}
	c := &script{parsed: shell.Parse(text.masked(), forShell...)}
	switch {
	case c.parsed.Err != nil && text.has(part.isData):
		return nil, hint.Errorf("put it in a script, and pass that the item: taskq each ./script.sh {}",
			"cannot read the shell command: %w", c.parsed.Err)
	case appended && !c.parsed.EndsInArgument():
		return nil, hint.Errorf("put {} where it should go", "the item cannot be added to the end of this command")
	}
	offset := 0
	for _, p := range text {
		next := piece{part: p, offset: offset, context: c.parsed.ContextAt(offset)}
		if next.context == shell.Escaped || next.context == shell.Comment {
			next.kind = literal
		}
		if next.isData() && c.parsed.MayBeOption(offset) {
			next.part = s.asOperand(next.part)
		}
		if err := c.place(&next, several); err != nil {
			return nil, err
		}
		c.pieces, offset = append(c.pieces, next), offset+len(p.text)
	}
	return c, c.refuseItemAsCode()
}

// place works out how to write a placeholder where it stands.
func (s *script) place(p *piece, several bool) (err error) {
	if p.kind == literal {
		return nil
	}
	text := s.parsed.Text
	expands := p.context == shell.Bare || p.context == shell.DoubleQuotes
	endsIn := func(start, last string) bool {
		return expands && strings.HasSuffix(start, last) && s.parsed.ContextAt(len(start)-1) == p.context
	}
	before, after := text[:p.offset], text[p.offset+len(p.text):]
	if endsIn(before, `\`) {
		p.before = `\`
	}
	switch {
	case endsIn(before, "$"):
		return hint.Errorf(`write \$`+p.text+" for a dollar sign and then the value",
			"$%s is not something a shell can expand", p.text)
	case !p.isData(): // Digits would lengthen the name in $name{#}, and be a descriptor in {#}>file.
		if endsIn(strings.TrimRightFunc(before, shell.IsNameCharacter), "$") {
			p.before = `""`
		}
		if p.context == shell.Bare && strings.IndexAny(after, "<>") == 0 {
			p.after = `""`
		}
	case !expands && p.context != shell.SingleQuotes:
		return p.refuseContext()
	case several && p.isRepeated():
		p.parameter, err = listParameter, s.setList(p)
	default:
		index := slices.IndexFunc(s.singles, p.hasValueOf)
		if index < 0 {
			index, s.singles = len(s.singles), append(s.singles, p.part)
		}
		p.parameter = fmt.Sprintf("${taskq_%d}", index+1)
	}
	return err
}

func (p *piece) hasValueOf(other part) bool { return other.column == p.column && other.form == p.form }

func (p *piece) refuseContext() error {
	place, advice := "${…}", "assign it first, as in x="+p.text+"; and use $x there"
	switch p.context {
	case shell.Arithmetic:
		place, advice = "arithmetic", "use expr, as in $(expr "+p.text+" + 1)"
	case shell.Backquotes:
		place, advice = "backquotes", "use $(…) instead"
	case shell.DollarQuotes:
		place, advice = "$'…'", "close the quotes before it"
	case shell.HereDocument:
		place = "a here-document"
	case shell.Glob:
		place = "a pattern such as @(…)"
	}
	return hint.Errorf(advice, "%s cannot stay literal text inside %s", p.text, place)
}

func (s *script) setList(p *piece) error {
	const advice = `use a column such as {1}, or with -n a loop: for f in {}; do … "$f" …; done`
	switch {
	case !s.parsed.IsArgument(p.offset, p.offset+len(p.text)):
		return hint.Errorf(advice, "%s stands for several values here, so it must be an argument by itself", p.text)
	case s.list.isData() && strings.TrimPrefix(p.form, operandForm) != strings.TrimPrefix(s.list.form, operandForm):
		return hint.Errorf(advice,
			"%s and %s both stand for several values, and a shell command can take one such list",
			s.list.text, p.text)
	}
	s.list = p.part
	return nil
}

// refuseItemAsCode looks for a command that would evaluate an item, however it is quoted.
func (s *script) refuseItemAsCode() error {
	isData := make([]bool, len(s.parsed.Text)+1)
	for _, p := range s.pieces {
		isData[p.offset] = p.isData()
	}
	holdsData := func(w shell.Word) bool { return slices.Contains(isData[w.Start:w.End], true) }
	switch {
	case slices.ContainsFunc(s.parsed.Indexes, holdsData):
		return hint.Errorf("use {#} as the index", "an item cannot stay literal text as the index of an array")
	case slices.ContainsFunc(s.parsed.Compared, holdsData):
		return hint.Errorf("use [ … ] instead",
			"an item cannot stay literal text inside [[ … ]], which compares numbers by arithmetic")
	}
	for _, command := range s.parsed.Commands {
		words := make([]word, len(command.Words))
		for i, w := range command.Words {
			words[i] = word{shell.Unquote(w.Text), holdsData(w)}
		}
		if err := refuseEval(words); err != nil {
			return err
		}
		if call, found := findShellCall(words); found {
			return call.refusal()
		}
	}
	if s.list.isData() && s.parsed.ChangesParameters() {
		return hint.Errorf(`put the commands in a script, which gets the values as "$@"`,
			`several values are passed as "$@", which a function, shift or set would change`)
	}
	return nil
}

// fill returns the text for one job, and the parameters that follow $0.
func (s *script) fill(it item) (_ string, parameters []string) {
	var text strings.Builder
	for i, p := range s.singles {
		fmt.Fprintf(&text, "taskq_%d=${%[1]d}; ", i+1)
		parameters = append(parameters, p.fill(it, 0))
	}
	if len(s.singles) > 0 && (s.list.isData() || s.keepsParameters) {
		fmt.Fprintf(&text, "shift %d; ", len(s.singles))
	}
	if s.list.isData() {
		parameters = fill(parameters, []template{{s.list}}, it, unchanged)
	}
	for _, p := range s.pieces {
		switch {
		case p.context == shell.Bare && p.vanishes(it):
			text.WriteString(p.parameter)
		case p.isData():
			text.WriteString(p.before + p.context.Expand(p.parameter))
		default:
			text.WriteString(p.before + p.fill(it, 0) + p.after)
		}
	}
	return text.String(), parameters
}

// describe writes the values into the text, quoted. That is for people, and is never run.
func (s *script) describe(it item) string {
	var text strings.Builder
	for _, p := range s.pieces {
		text.WriteString(p.before)
		switch value := p.fill(it, 0); {
		case !p.isData():
			text.WriteString(value + p.after)
		case p.parameter == listParameter:
			text.WriteString(strings.Join(fill(nil, []template{{p.part}}, it, p.context.Quote), p.context.Separator()))
		default:
			quoted := p.context.Quote(value)
			if p.vanishes(it) {
				quoted = ""
			}
			followsName := strings.HasSuffix(strings.TrimRightFunc(text.String(), shell.IsNameCharacter), "$")
			if followsName && quoted == value && p.context != shell.SingleQuotes {
				text.WriteString(`""`)
			}
			text.WriteString(quoted)
		}
	}
	return text.String()
}

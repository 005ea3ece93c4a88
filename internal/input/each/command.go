package each

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/shell"
)

// command is a program and its arguments, or shell text, ready to be filled in.
type command struct {
	// shell is the shell and its flags, or nil if none is needed.
	shell []string
	words [][]part
	// appended is set if the command has no placeholder, so the item goes at its end.
	appended bool
	// script is words[scriptAt] as shell text: the only operand, or the one after sh -c.
	script          *script
	scriptAt        int
	inputs, outputs patterns
}

func (s *Source) vocabulary(header []string) *vocabulary {
	o := s.options
	v := &vocabulary{replace: o.Replace, plus: o.Plus, named: o.Header, header: header}
	switch {
	case o.Pipe != nil:
		return &vocabulary{plus: o.Plus, noItems: true}
	case s.isTable():
		v.columns = cmp.Or(len(header), -1)
	case len(s.lists) > 1:
		v.columns = len(s.lists)
	case o.Plus && o.MaxItems > 0:
		v.columns = o.MaxItems
	case s.lists[0].path != stdinPath || o.Plus:
		v.columns, v.single = 1, true
	}
	return v
}

func (s *Source) compile(header []string) (*command, error) {
	shellArgv, err := s.chooseShell()
	if err != nil {
		return nil, err
	}
	c, v := &command{shell: shellArgv, appended: s.options.Pipe == nil}, s.vocabulary(header)
	for _, operand := range s.operands {
		parts, err := v.split(operand)
		if err != nil {
			return nil, err
		}
		c.words = append(c.words, parts)
		c.appended = c.appended && !slices.ContainsFunc(parts, part.isPlaceholder)
	}
	c.inputs, err = compilePatterns("--inputs", s.options.Inputs, v)
	if err != nil {
		return nil, err
	}
	c.outputs, err = compilePatterns("--outputs", s.options.Outputs, v)
	if err != nil {
		return nil, err
	}
	several := s.hasColumns() || s.options.MaxItems > 1
	if len(s.operands) == 1 {
		words := plainWords(c.words[0])
		if words == nil || len(c.shell) > 0 || s.inheritsFunctions() {
			if len(c.shell) == 0 {
				c.shell = []string{shell.System}
			}
			c.script, err = compileScript(c.words[0], c.appended, several)
			return c, err
		}
		c.words = words
	}
	if c.appended {
		c.words = append(c.words, []part{wholeItem()})
	}
	return c, c.protectItems(several)
}

// chooseShell returns the shell that --shell or a #! line names, if either does.
func (s *Source) chooseShell() ([]string, error) {
	words, origin := strings.Fields(s.options.Defaults.Shell), "--shell "
	if len(words) == 0 && len(s.operands) == 1 {
		words, origin = shell.Interpreter(s.operands[0]), ""
	}
	if len(words) > 0 && !slices.ContainsFunc(words, shell.IsPOSIX) {
		return nil, hint.Errorf("use sh, bash, zsh or ksh, or make the shell the program and the item its argument",
			"each cannot pass items safely to %s%q", origin, strings.Join(words, " "))
	}
	return words, nil
}

// protectItems keeps several operands from handing an item to a shell as code.
// The script of sh -c gets it as a parameter, as a single operand does.
func (c *command) protectItems(several bool) error {
	words := wordsOf(c.words)
	if len(c.shell) > 0 {
		if err := refuseEval(words); err != nil {
			return err
		}
	}
	call, found := findShellCall(words)
	if !found {
		return nil
	}
	if next := call.script + 1; next < len(words) && words[next].text == ";" && isOneOf(words[0].text, "find") {
		// This ends find's -exec, so it is no $0 for the parameters to follow.
		c.words = slices.Insert(c.words, next, []part{{text: scriptName}})
	}
	parts, rest := c.words[call.script], c.words[call.script+1:]
	isOnlyTheItem := len(slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return isBlank(p.text) })) == 1
	if !call.takesParameters || isOnlyTheItem {
		return call.refusal()
	}
	script, err := compileScript(parts, false, several)
	if err != nil {
		return err
	}
	if several && (len(rest) > 0 && isRepeated(rest[0]) || len(rest) > 1 && script.list.isData()) {
		return hint.Errorf(`keep {} either inside the script or after it, as in sh -c 'echo "$@"' sh {}`,
			"several values cannot be passed to %s -c beside other arguments", call.name)
	}
	script.keepsParameters = len(rest) > 0
	c.script, c.scriptAt = script, call.script
	return nil
}

func wholeItem() part { return part{text: "{}", kind: data, column: allValues} }

// inheritsFunctions reports whether sh, where it is bash, may take a plain word for a function.
func (s *Source) inheritsFunctions() bool {
	return slices.ContainsFunc(append(os.Environ(), s.base.Env...), func(pair string) bool { return strings.HasPrefix(pair, "BASH_FUNC_") })
}

// plainWords splits shell text to which a shell would do nothing else, which
// saves starting one for each item. It returns nil for any other text.
func plainWords(parts []part) [][]part {
	words := [][]part{nil}
	for _, p := range parts {
		if p.kind != literal {
			words[len(words)-1] = append(words[len(words)-1], p)
			continue
		}
		for i, text := range strings.Split(strings.ReplaceAll(p.text, "\t", " "), " ") {
			if i > 0 {
				words = append(words, nil)
			}
			if text != "" {
				words[len(words)-1] = append(words[len(words)-1], part{text: text})
			}
		}
	}
	words = slices.DeleteFunc(words, func(word []part) bool { return word == nil })
	if shell.PlainWords(masked(parts)) == nil || len(words[0]) > 1 || words[0][0].kind != literal {
		return nil
	}
	return words
}

// masked returns text of the same length, with each placeholder as plain letters.
func masked(parts []part) string {
	var text strings.Builder
	for _, p := range parts {
		if p.kind == literal {
			text.WriteString(p.text)
		} else {
			text.WriteString(strings.Repeat("X", len(p.text)))
		}
	}
	return text.String()
}

// columnsUsed returns the number of columns that a row must have.
func (c *command) columnsUsed() int {
	used := 0
	for _, word := range slices.Concat(c.words, c.inputs, c.outputs) {
		for _, p := range word {
			if p.isData() {
				used = max(used, p.column+1)
			}
		}
	}
	return used
}

// isScript reports whether the whole command is shell text.
func (c *command) isScript() bool { return c.script != nil && c.scriptAt == 0 }

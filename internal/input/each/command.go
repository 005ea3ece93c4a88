package each

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/shell"
)

// command is a program and its arguments, or shell text, ready to be filled in.
type command struct {
	// shell is the shell and its flags, or nil if none is needed.
	shell []string
	words []template
	// appended is set if the command has no placeholder, so the item goes at its end.
	appended bool
	// script is words[scriptAt] as shell text: the only operand, or the one after sh -c.
	script          *script
	scriptAt        int
	inputs, outputs []template
}

func (s *Source) compile(header []string) (c *command, err error) {
	c, v := &command{appended: s.options.Pipe == nil}, s.vocabulary(header)
	if c.shell, err = s.chooseShell(); err != nil {
		return nil, err
	}
	for _, operand := range s.operands {
		word, err := v.split(operand)
		if err != nil {
			return nil, err
		}
		c.words = append(c.words, word)
		c.appended = c.appended && !word.has(part.isPlaceholder)
	}
	if c.inputs, err = compilePatterns("--inputs", s.options.Inputs, v); err != nil {
		return nil, err
	}
	if c.outputs, err = compilePatterns("--outputs", s.options.Outputs, v); err != nil {
		return nil, err
	}
	if len(c.shell) == 0 && s.callsFunction(c.words) {
		c.shell = []string{"bash"}
	}
	several := s.hasColumns() || s.options.MaxItems > 1
	if len(s.operands) == 1 {
		words := plainWords(c.words[0], v)
		if words == nil || len(c.shell) > 0 {
			if len(c.shell) == 0 {
				c.shell = []string{shell.System}
			}
			c.script, err = s.compileScript(c.words[0], c.shell, c.appended, several)
			return c, err
		}
		c.words = words
	}
	if c.appended {
		c.words = append(c.words, template{wholeItem("{}")})
	}
	if err := s.protectItems(c, several); err != nil {
		return nil, err
	}
	for i, word := range c.words {
		if word.typed() == "--" && (c.script == nil || i > c.scriptAt) {
			break
		}
		if i > 0 && len(word) > 0 && word[0].isData() {
			word[0] = s.asOperand(word[0])
		}
	}
	return c, nil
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

// callsFunction reports whether the command calls a function that bash has exported, which only bash can run.
func (s *Source) callsFunction(words []template) bool {
	text := words[0].masked()
	if len(words) > 1 {
		text = shell.Quote(text)
	}
	return shell.ExportedFunction(text, append(os.Environ(), s.base.Env...)) != ""
}

// asOperand returns p for a place where a file named -rf would pass for an option. It gives ./-rf instead.
func (s *Source) asOperand(p part) part {
	plain := p.edit
	p.form, p.edit = operandForm+p.form, func(value string) string {
		text := plain(value)
		if strings.HasPrefix(text, "-") && s.namesFile(value) {
			return "./" + text
		}
		return text
	}
	return p
}

// operandForm marks the form of a part from asOperand, whose value may differ from that of the plain one.
const operandForm = "operand "

func (s *Source) namesFile(path string) bool {
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.base.Dir, path)
	}
	_, err := os.Lstat(path)
	return err == nil
}

func compilePatterns(flag string, texts []string, v *vocabulary) (patterns []template, err error) {
	for _, text := range texts {
		pattern, err := v.split(text)
		if err != nil {
			return nil, err
		}
		switch fault := tree.Check(pattern.masked()); {
		case pattern.has(func(p part) bool { return p.kind == slotNumber || p.kind == slotFromZero }):
			return nil, hint.Errorf("name the file after the item",
				"%s cannot hold the slot number, which differs from run to run", flag)
		case fault != nil:
			return nil, hint.Errorf(hint.Of(fault), "%s %q %w", flag, text, fault)
		case flag == "--outputs" && tree.Variable(text) != "":
			return nil, hint.Errorf("take off the single quotes",
				"--outputs %s names a variable, which only an input can", text)
		}
		patterns = append(patterns, pattern)
	}
	return patterns, nil
}

// fillPatterns takes each value for a path, never for a pattern.
func fillPatterns(patterns []template, it item) []string {
	isEmpty := func(pattern string) bool { return pattern == "" || pattern == "!" }
	return slices.DeleteFunc(fill(nil, patterns, it, tree.Escape), isEmpty)
}

// plainWords splits shell text to which a shell would do nothing else, which
// saves starting one for each item. It returns nil for any other text.
func plainWords(text template, v *vocabulary) (words []template) {
	masked, typed := text.masked(), text.typed()
	for _, field := range shell.PlainWords(masked) {
		start := strings.Index(masked, field)
		end := start + len(field)
		word, _ := v.split(typed[start:end]) // The whole text had no error.
		words, masked, typed = append(words, word), masked[end:], typed[end:]
	}
	if words == nil || words[0].has(part.isPlaceholder) {
		return nil
	}
	return words
}

// protectItems keeps several operands from handing an item to a shell as code.
// The script of sh -c gets it as a parameter, as a single operand does.
func (s *Source) protectItems(c *command, several bool) error {
	words := wordsOf(c.words)
	if err := refuseEval(words); err != nil && len(c.shell) > 0 {
		return err
	}
	call, found := findShellCall(words)
	if !found {
		return nil
	}
	if next := call.script + 1; next < len(words) && words[next].text == ";" && isOneOf(words[0].text, "find") {
		// This ends find's -exec, so it is no $0 for the parameters to follow.
		c.words = slices.Insert(c.words, next, template{{text: scriptName}})
	}
	text, rest := c.words[call.script], c.words[call.script+1:]
	isOnlyTheItem := len(slices.DeleteFunc(slices.Clone(text), func(p part) bool { return isBlank(p.text) })) == 1
	if !call.takesParameters || isOnlyTheItem {
		return call.refusal()
	}
	script, err := s.compileScript(text, []string{call.name}, false, several)
	if err != nil {
		return err
	}
	if several && (len(rest) > 0 && rest[0].has(part.isRepeated) || len(rest) > 1 && script.list.isData()) {
		return hint.Errorf(`keep {} either inside the script or after it, as in sh -c 'echo "$@"' sh {}`,
			"several values cannot be passed to %s -c beside other arguments", call.name)
	}
	script.keepsParameters = len(rest) > 0
	c.script, c.scriptAt = script, call.script
	return nil
}

// isScript reports whether the whole command is shell text.
func (c *command) isScript() bool { return c.script != nil && c.scriptAt == 0 }

func (c *command) parts() template {
	return slices.Concat(slices.Concat(c.words, c.inputs, c.outputs)...)
}

// namesColumns reports whether a command that was compiled without a header needs one with certain names.
func (c *command) namesColumns() bool {
	return c.parts().has(func(p part) bool { return p.byName })
}

// columnsUsed returns the number of columns that a row must have.
func (c *command) columnsUsed() (used int) {
	for _, p := range c.parts() {
		if p.isData() {
			used = max(used, p.column+1)
		}
	}
	return used
}

// job returns base with the command for one item. Its Cmd does the same as its Argv when pasted.
func (c *command) job(base job.Job, it item) job.Job {
	j := base
	j.Argv, j.Line = c.arguments(it), it.line
	j.Inputs, j.Outputs = fillPatterns(c.inputs, it), fillPatterns(c.outputs, it)
	switch {
	case c.isScript():
		j.Cmd = c.script.describe(it)
	case c.script != nil:
		words := append(fill(nil, c.words[:c.scriptAt], it, unchanged), c.script.describe(it))
		j.Cmd = shell.Join(fill(words, c.words[c.scriptAt+1:], it, unchanged))
	default:
		j.Cmd = shell.Join(j.Argv)
	}
	j.Cmd = showSlots(j.Cmd)
	if len(c.shell) > 0 && !c.isScript() {
		j.Argv = slices.Concat(c.shell, []string{"-c", `"$@"`, scriptName}, j.Argv)
	}
	return j
}

func (c *command) arguments(it item) []string {
	if c.script == nil {
		return fill(make([]string, 0, len(c.words)+len(it.values)), c.words, it, unchanged)
	}
	text, parameters := c.script.fill(it)
	start := append(fill(nil, c.words[:c.scriptAt], it, unchanged), text)
	if c.isScript() {
		start = shell.WithScript(slices.Clip(c.shell), text)
	}
	rest := fill(nil, c.words[c.scriptAt+1:], it, unchanged)
	if len(rest) == 0 {
		rest = []string{scriptName}
	}
	return slices.Concat(start, rest[:1], parameters, rest[1:])
}

// size returns the most that the kernel counts for the arguments of a job with these values.
func (c *command) size(values []string) (size int) {
	for _, argument := range c.arguments(item{values: values, number: math.MaxUint64}) {
		size += argumentSize(argument)
	}
	return size
}

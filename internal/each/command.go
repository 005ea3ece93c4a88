package each

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/taskq/taskq/internal/hint"
	"github.com/taskq/taskq/internal/shell"
)

// slotMark is what Job.Argv has for the slot number, which is not known yet.
const slotMark = "\x00"

// command is a program and its arguments, or shell text, ready to be filled in.
type command struct {
	// shell is the shell and its flags, or nil if none is needed.
	shell  []string
	words  [][]part
	script *script
}

func (s *Source) compile(header []string) (*command, error) {
	v := &vocabulary{replace: s.options.Replace, columns: len(s.lists), single: len(s.lists) == 1, named: s.options.Header, header: header}
	if s.isTable() {
		v.columns = cmp.Or(len(header), -1)
	}
	c := &command{shell: strings.Fields(s.options.Defaults.Shell)}
	if len(c.shell) > 0 && !slices.ContainsFunc(c.shell, shell.IsPOSIX) {
		return nil, hint.Errorf("use sh, bash, zsh or ksh, or make the shell the program and the item its argument",
			"each cannot pass items safely to --shell %q", s.options.Defaults.Shell)
	}
	appended := true
	for _, operand := range s.operands {
		parts, err := v.split(operand)
		if err != nil {
			return nil, err
		}
		c.words = append(c.words, parts)
		appended = appended && !slices.ContainsFunc(parts, func(p part) bool { return p.kind != literal })
	}
	if len(s.operands) == 1 {
		if words := plainWords(c.words[0]); words != nil && len(c.shell) == 0 && !s.inheritsFunctions() {
			c.words = words
		} else {
			return c, c.compileScript(appended, s.hasColumns() || s.options.MaxItems > 1)
		}
	}
	if appended {
		c.words = append(c.words, []part{wholeItem()})
	}
	return c, refuseAsCode(wordsOf(c.words), len(c.shell) > 0)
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
	for _, word := range c.words {
		for _, p := range word {
			if p.isData() {
				used = max(used, p.column+1)
			}
		}
	}
	return used
}

// render returns the arguments of a job, and a command that does the same when pasted.
func (c *command) render(values []string, sequence int) (argv []string, description string) {
	number := strconv.Itoa(sequence)
	if c.script != nil {
		argv, description = c.script.argv(c.shell, values, number), c.script.describe(values, number)
	} else {
		argv = c.arguments(values, number)
		description = shell.Join(argv)
		if len(c.shell) > 0 {
			argv = slices.Concat(c.shell, []string{"-c", `"$@"`, scriptName}, argv)
		}
	}
	return argv, strings.ReplaceAll(description, slotMark, "{%}")
}

// arguments fills in the words. One that stands for all values is repeated for each.
func (c *command) arguments(values []string, number string) []string {
	argv := make([]string, 0, len(c.words)+len(values))
	for _, word := range c.words {
		repeats := 1
		if slices.ContainsFunc(word, func(p part) bool { return p.isData() && p.column == allValues }) {
			repeats = len(values)
		}
		for i := range repeats {
			argument := ""
			for _, p := range word {
				argument += p.fill(values, i, number)
			}
			argv = append(argv, argument)
		}
	}
	return argv
}

// fill returns a part's text for one job. Of all values, it takes the one at index.
func (p part) fill(values []string, index int, number string) string {
	switch {
	case p.kind == literal:
		return p.text
	case p.kind == sequenceNumber:
		return number
	case p.kind == slotNumber:
		return slotMark
	case p.column == allValues:
		return p.of(values[index])
	}
	return p.of(values[p.column])
}

// size returns what the kernel counts for a job's arguments, at most.
func (c *command) size(values []string) int {
	const pointerAndNUL, widestNumber = 9, "18446744073709551615"
	var argv []string
	if c.script != nil {
		argv = c.script.argv(c.shell, values, widestNumber)
	} else {
		argv = c.arguments(values, widestNumber)
	}
	size := 0
	for _, argument := range argv {
		size += len(argument) + pointerAndNUL + strings.Count(argument, slotMark)*len(widestNumber)
	}
	return size
}

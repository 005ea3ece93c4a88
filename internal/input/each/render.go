package each

import (
	"slices"
	"strconv"
	"strings"

	spec "github.com/taskq/taskq/internal/job/command"
	"github.com/taskq/taskq/internal/text/shell"
)

// render returns the arguments of a job, and a command that does the same when pasted.
func (c *command) render(values []string, sequence int) (argv []string, description string) {
	number := strconv.Itoa(sequence)
	argv = c.arguments(values, number)
	switch {
	case c.isScript():
		description = c.script.describe(values, number)
	case c.script != nil:
		script := []string{c.script.describe(values, number)}
		description = shell.Join(slices.Concat(fillWords(c.words[:c.scriptAt], values, number), script, fillWords(c.words[c.scriptAt+1:], values, number)))
	default:
		description = shell.Join(argv)
	}
	if len(c.shell) > 0 && !c.isScript() {
		argv = slices.Concat(c.shell, []string{"-c", `"$@"`, scriptName}, argv)
	}
	description = strings.ReplaceAll(description, spec.SlotFromZeroMark, "{slot-1}")
	return argv, strings.ReplaceAll(description, spec.SlotMark, "{%}")
}

func (c *command) arguments(values []string, number string) []string {
	if c.script == nil {
		return fillWords(c.words, values, number)
	}
	text, parameters := c.script.fill(values, number)
	if c.isScript() {
		return slices.Concat(shell.WithScript(slices.Clip(c.shell), text), []string{scriptName}, parameters)
	}
	rest := fillWords(c.words[c.scriptAt+1:], values, number)
	name := scriptName
	if len(rest) > 0 {
		name, rest = rest[0], rest[1:]
	}
	return slices.Concat(fillWords(c.words[:c.scriptAt], values, number), []string{text, name}, parameters, rest)
}

// isRepeated reports whether a word stands for all values, and so appears once for each.
func isRepeated(word []part) bool {
	return slices.ContainsFunc(word, func(p part) bool { return p.isData() && p.column == allValues })
}

// fillWords fills in words that vocabulary.split has cut up.
func fillWords(words [][]part, values []string, number string) []string {
	argv := make([]string, 0, len(words)+len(values))
	for _, word := range words {
		if len(word) == 1 && word[0].vanishes(values) {
			continue
		}
		repeats := 1
		if isRepeated(word) {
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

// vanishes reports whether p names an item that a short last batch lacks, and has no default.
func (p part) vanishes(values []string) bool {
	return p.isData() && p.column >= len(values) && p.of("") == ""
}

// fill returns a part's text for one job. Of all values, it takes the one at index.
func (p part) fill(values []string, index int, number string) string {
	switch {
	case p.kind == literal:
		return p.text
	case p.kind == sequenceNumber:
		return number
	case p.kind == slotNumber:
		return spec.SlotMark
	case p.kind == slotFromZero:
		return spec.SlotFromZeroMark
	case p.column >= len(values):
		return p.of("")
	case p.column == allValues:
		return p.of(values[index])
	}
	return p.of(values[p.column])
}

// size returns what the kernel counts for a job's arguments, at most.
func (c *command) size(values []string) int {
	const pointerAndNUL, widestNumber = 9, "18446744073709551615"
	size := 0
	for _, argument := range c.arguments(values, widestNumber) {
		size += len(argument) + pointerAndNUL + strings.Count(argument, spec.SlotMark)*len(widestNumber)
	}
	return size
}

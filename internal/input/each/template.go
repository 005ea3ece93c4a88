package each

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	spec "github.com/taskq/taskq/internal/job/command"
	"github.com/taskq/taskq/internal/text/shell"
)

type kind uint8

const (
	literal kind = iota
	// data is an item or a column: the one kind that is not to be trusted.
	data
	sequenceNumber
	slotNumber
	slotFromZero
)

// allValues is the column of a placeholder that stands for all of a job's values.
const allValues = -1

// part is literal text, or a placeholder.
type part struct {
	// text is as it was typed.
	text string
	kind kind
	// column counts from 0.
	column int
	// form is what follows the column, such as "/." or "%.gz", and edit is what it does.
	form string
	edit edit
	// byName is set for a column that is named, and not yet found in a header.
	byName bool
}

func wholeItem(text string) part {
	return part{text: text, kind: data, column: allValues, edit: unchanged}
}

func (p part) isData() bool        { return p.kind == data }
func (p part) isPlaceholder() bool { return p.kind != literal }
func (p part) isRepeated() bool    { return p.kind == data && p.column == allValues }

// vanishes reports whether p names an item that a short last batch lacks, and has no default.
func (p part) vanishes(it item) bool {
	return p.isData() && p.column >= len(it.values) && p.edit("") == ""
}

// fill returns a part's text for one job. Of all values, it takes the one at index.
func (p part) fill(it item, index int) string {
	switch {
	case p.kind == literal:
		return p.text
	case p.kind == sequenceNumber:
		return strconv.FormatUint(it.number, 10)
	case p.kind == slotNumber:
		return spec.SlotMark
	case p.kind == slotFromZero:
		return spec.SlotFromZeroMark
	case p.column >= len(it.values):
		return p.edit("")
	case p.column == allValues:
		return p.edit(it.values[index])
	}
	return p.edit(it.values[p.column])
}

// showSlots puts the placeholders back in place of the marks that fill has left for the slot.
func showSlots(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, spec.SlotFromZeroMark, "{slot-1}"), spec.SlotMark, "{%}")
}

// argumentSize returns the most that the kernel counts for a filled argument.
func argumentSize(argument string) int {
	const pointerAndNUL, widestSlot = 9, 20
	return len(argument) + pointerAndNUL + strings.Count(argument, spec.SlotMark)*widestSlot
}

// template is an operand or a flag's value, cut into parts.
type template []part

func (t template) has(test func(part) bool) bool { return slices.ContainsFunc(t, test) }

// join returns the template with its literal text passed through one function, and its placeholders through another.
func (t template) join(text, placeholder edit) string {
	var joined strings.Builder
	for _, p := range t {
		if p.kind == literal {
			joined.WriteString(text(p.text))
		} else {
			joined.WriteString(placeholder(p.text))
		}
	}
	return joined.String()
}

func (t template) typed() string { return t.join(unchanged, unchanged) }

// quoted returns a shell word that leaves the placeholders bare.
func (t template) quoted() string { return cmp.Or(t.join(shell.Quote, unchanged), "''") }

// masked returns text of the same length, with each placeholder as plain letters.
func (t template) masked() string {
	return t.join(unchanged, func(text string) string { return strings.Repeat("X", len(text)) })
}

// fill appends the words that templates give for one job, with the values passed
// through escape. One that stands for all values gives a word for each.
func fill(words []string, templates []template, it item, escape edit) []string {
	for _, t := range templates {
		repeats := 1
		if t.has(part.isRepeated) {
			repeats = len(it.values)
		} else if len(t) == 1 && t[0].vanishes(it) {
			continue
		}
		for i := range repeats {
			word := ""
			for _, p := range t {
				if p.kind == literal {
					word += p.text
				} else {
					word += escape(p.fill(it, i))
				}
			}
			words = append(words, word)
		}
	}
	return words
}

package each

import (
	"slices"
	"strconv"
	"strings"

	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/text/hint"
)

// patterns are the values of --inputs or --outputs, ready to be filled in.
type patterns [][]part

func compilePatterns(flag string, texts []string, v *vocabulary) (compiled patterns, err error) {
	for _, text := range texts {
		parts, err := v.split(text)
		if err != nil {
			return nil, err
		}
		switch fault := tree.Check(masked(parts)); {
		case slices.ContainsFunc(parts, func(p part) bool { return p.kind == slotNumber || p.kind == slotFromZero }):
			return nil, hint.Errorf("name the file after the item", "%s cannot hold the slot number, which differs from run to run", flag)
		case fault != nil:
			return nil, hint.Errorf(hint.Of(fault), "%s %q %w", flag, text, fault)
		case flag == "--outputs" && tree.Variable(text) != "":
			return nil, hint.Errorf("take off the single quotes", "--outputs %s names a variable, which only an input can", text)
		}
		compiled = append(compiled, parts)
	}
	return compiled, nil
}

// fill takes each value for a path, never for a pattern.
func (all patterns) fill(values []string, sequence int) (filled []string) {
	if all == nil {
		return nil
	}
	filled = make([]string, 0, len(all))
	for _, parts := range all {
		repeats := 1
		if isRepeated(parts) {
			repeats = len(values)
		}
		for i := range repeats {
			var pattern strings.Builder
			for _, p := range parts {
				text := p.fill(values, i, strconv.Itoa(sequence))
				if p.kind != literal {
					text = tree.Escape(text)
				}
				pattern.WriteString(text)
			}
			if text := pattern.String(); text != "" && text != "!" {
				filled = append(filled, text)
			}
		}
	}
	return filled
}

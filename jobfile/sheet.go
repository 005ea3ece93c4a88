package jobfile

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/text/hint"
)

// Sheet is a table with a header.
type Sheet struct {
	Header []string
	// Key is the index of the column that was asked for.
	Key int
	// Rows each have a cell for every heading. Lines holds where each begins.
	Rows  [][]string
	Lines []int
}

// tableAxis reads {table: PATH}: a value from the axis's own column of each row, and a variable from each other one.
func (p *parser) tableAxis(name string, e entry) axis {
	a := axis{name: name}
	path, ok := p.word(e)
	if !ok {
		return a
	}
	if p.readSheet == nil {
		p.fail(e.value, "write a job for each row", "a table is only for a jobfile")
		return a
	}
	path = p.inFolder(path)
	sheet, err := p.readSheet(path, name)
	if errors.Is(err, fs.ErrNotExist) {
		p.sheets = append(p.sheets, path)
		a.missing = hint.Errorf("a table is read with the jobfile: if a job makes it, run that job alone first",
			"its table %s does not exist", path)
		return a
	}
	if err == nil && p.spend(positionOf(e.value), len(sheet.Rows)*len(sheet.Header)) {
		p.sheets, err = append(p.sheets, path), a.fill(path, sheet)
	}
	p.report(e.value, err)
	return a
}

func (a *axis) fill(path string, sheet *Sheet) error {
	var cells []int
	for i, heading := range sheet.Header {
		for _, variable := range variablesOf(heading) {
			switch {
			case variable == a.name && i == sheet.Key:
			case variable == a.name || slices.Contains(a.columns, variable):
				return hint.Errorf("rename one", "%s has two columns for the variable %s", path, variable)
			default:
				a.columns, cells = append(a.columns, variable), append(cells, i)
			}
		}
	}
	if len(sheet.Rows) == 0 {
		return hint.Errorf("add a row below the header", "%s has no rows, so the job would never run", path)
	}
	lines := make(map[string]int, len(sheet.Rows))
	for i, row := range sheet.Rows {
		value := strings.TrimSpace(row[sheet.Key])
		if value == "" {
			return hint.Errorf("it names the row's job", "%s:%d: this row has no %s", path, sheet.Lines[i], a.name)
		}
		if earlier, taken := lines[value]; taken {
			return hint.Errorf("name the matrix after a column that differs in each row",
				"%s:%d: line %d has the %s %.60q too", path, sheet.Lines[i], earlier, a.name, value)
		}
		pairs := make([]string, len(cells))
		for k, cell := range cells {
			pairs[k] = a.columns[k] + "=" + row[cell]
		}
		lines[value], a.pairs, a.rows = sheet.Lines[i], append(a.pairs, a.name+"="+value), append(a.rows, pairs)
	}
	return nil
}

// variablesOf names a column in small letters and as it is written, with _ for what a shell cannot read.
func variablesOf(heading string) []string {
	name := strings.Join(strings.FieldsFunc(heading, func(r rune) bool { return !isShellCharacter(r) }), "_")
	if name == "" {
		return nil
	}
	if !isShellName(name) {
		name = "_" + name
	}
	if slices.Contains([]string{"PATH", "HOME", "IFS", "SHELL", "TMPDIR", "LANG"}, name) { // Programs depend on these.
		name = strings.ToLower(name)
	}
	return slices.Compact([]string{strings.ToLower(name), name})
}

package each

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/taskq/taskq/internal/text/hint"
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

// part is a piece of a command: literal text, or a placeholder.
type part struct {
	// text is as it was typed.
	text string
	kind kind
	// column counts from 0.
	column int
	// form is what follows the column, such as "/." or "%.gz".
	form string
	// edit is set for the forms of --plus.
	edit edit
}

func (p part) isData() bool        { return p.kind == data }
func (p part) isPlaceholder() bool { return p.kind != literal }

// vocabulary decides which braces are placeholders.
type vocabulary struct {
	replace string
	plus    bool
	// columns is the highest {n}: zero where there is none, and -1 where only the rows can tell.
	columns int
	// named is set by --header. Until the header is read, any name will do.
	named  bool
	header []string
	// single is set if {1} is the whole item.
	single bool
	// noItems leaves only the numbers as placeholders.
	noItems bool
}

// split cuts text into parts.
func (v *vocabulary) split(text string) ([]part, error) {
	var parts []part
	start := 0
	for at := 0; at < len(text); at++ {
		found, err := v.placeholderAt(text[:at], text[at:])
		if err != nil {
			return nil, err
		}
		if found.kind == literal || v.noItems && found.isData() {
			continue
		}
		if start < at {
			parts = append(parts, part{text: text[start:at]})
		}
		parts, start = append(parts, found), at+len(found.text)
		at = start - 1
	}
	if start < len(text) {
		parts = append(parts, part{text: text[start:]})
	}
	return parts, nil
}

func (v *vocabulary) placeholderAt(before, text string) (part, error) {
	if v.replace != "" && strings.HasPrefix(text, v.replace) {
		return part{text: v.replace, kind: data, column: allValues}, nil
	}
	if text[0] != '{' {
		return part{}, nil
	}
	end := strings.IndexAny(text[1:], "{}") + 1
	if text[end] != '}' {
		return part{}, nil
	}
	found, inside := part{text: text[:end+1], kind: data, column: allValues}, text[1:end]
	name, path := cutPath(inside)
	if len(v.columnsNamed(inside)) > 0 {
		name, path = inside, ""
	}
	found.form = path
	switch {
	case inside == "" && v.replace != "":
		return part{}, nil
	case name == "":
		return found, nil
	case inside == "%":
		return part{text: found.text, kind: slotNumber}, nil
	case strings.HasSuffix(before, "$"): // the shell's ${1}, ${#} or ${name}
		return part{}, nil
	case inside == "#":
		return part{text: found.text, kind: sequenceNumber}, nil
	case v.plus && len(v.columnsNamed(name)) == 0:
		if further, err := v.plusPlaceholder(found.text, before); further.isPlaceholder() || err != nil {
			return further, err
		}
	}
	return v.ofColumn(found, name, before)
}

// ofColumn completes found with the column that name counts or names, if it does.
func (v *vocabulary) ofColumn(found part, name, before string) (part, error) {
	switch {
	case v.columns != 0 && isCount(name) && !v.isHeading(name):
		return v.numbered(found, name)
	case v.named:
		return v.byName(found, name, before)
	}
	return part{}, nil
}

func isCount(name string) bool { return name[0] != '0' && strings.Trim(name, "0123456789") == "" }

// plusPlaceholder reads braces as a column, if any, followed by a form of --plus.
func (v *vocabulary) plusPlaceholder(text, before string) (part, error) {
	inside := text[1 : len(text)-1]
	if inside == "slot-1" {
		return part{text: text, kind: slotFromZero}, nil
	}
	for cut := len(inside) - 1; cut >= 0; cut-- { // The longest name wins, since it may hold a dot or a slash.
		name, form := inside[:cut], inside[cut:]
		mayBeColumn := name == "" || isCount(name) || len(v.columnsNamed(name)) > 0 || v.named && looksLikeName(name)
		if !mayBeColumn {
			continue
		}
		change, err := plusEdit(form)
		found := part{text: text, kind: data, column: allValues, form: form, edit: change}
		switch {
		case err != nil:
			return part{}, err
		case change != nil && name == "":
			return found, nil
		case change != nil:
			return v.ofColumn(found, name, before)
		}
	}
	return part{}, nil
}

// isHeading reports whether digits name a column, such as 2024, and cannot count one.
func (v *vocabulary) isHeading(digits string) bool {
	number, _ := strconv.Atoi(digits)
	return number > len(v.header) && len(v.columnsNamed(digits)) > 0
}

func cutPath(inside string) (name, path string) {
	for _, path := range [...]string{"//", "/.", "/", "."} {
		if name, ok := strings.CutSuffix(inside, path); ok {
			return name, path
		}
	}
	return inside, ""
}

func (v *vocabulary) numbered(found part, digits string) (part, error) {
	number, err := strconv.Atoi(digits)
	if err != nil || v.columns > 0 && number > v.columns {
		return part{}, hint.Errorf("for literal braces, split them with quotes in a shell command: '{'"+digits+"'}'",
			"%s: there is no such column; the last is {%d}", found.text, max(v.columns, 1))
	}
	if !v.single {
		found.column = number - 1
	}
	return found, nil
}

func (v *vocabulary) byName(found part, name, before string) (part, error) {
	switch columns := v.columnsNamed(name); {
	case len(columns) == 1:
		found.column = columns[0]
		return found, nil
	case len(columns) > 1:
		return part{}, hint.Errorf(fmt.Sprintf("use {%d} or {%d}", columns[0]+1, columns[1]+1), "the header has two columns named %q", name)
	case !looksLikeName(name) || strings.HasSuffix(before, "%"): // curl's %{http_code}
		return part{}, nil
	case v.header == nil:
		found.column = 0
		return found, nil
	}
	advice := fmt.Sprintf("the header is %s; it must be the first row. For literal braces, write { %s }", describeHeader(v.header), name)
	if closest := hint.Closest(name, v.header); closest != "" {
		advice = fmt.Sprintf("did you mean {%s}?", strings.TrimSpace(closest))
	}
	return part{}, hint.Errorf(advice, "no column is named %q", name)
}

func describeHeader(header []string) string {
	return hint.Sprintf("%.200q", strings.Join(header, ", "))
}

// columnsNamed prefers exact matches to those that differ in case or spacing.
func (v *vocabulary) columnsNamed(name string) []int {
	if name == "" || name != strings.TrimSpace(name) {
		return nil
	}
	loosely := func(text string) string {
		return strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return unicode.IsSpace(r) || r == '_' || r == '-' }), " ")
	}
	var exact, loose []int
	for i, heading := range v.header {
		if heading == name {
			exact = append(exact, i)
		} else if !isBlank(heading) && loosely(heading) == loosely(name) {
			loose = append(loose, i)
		}
	}
	if exact != nil {
		return exact
	}
	return loose
}

func looksLikeName(text string) bool {
	return text == strings.TrimSpace(text) && !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_- ", r)
	})
}

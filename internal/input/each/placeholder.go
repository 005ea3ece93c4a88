package each

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/taskq/taskq/internal/text/hint"
)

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

func (v *vocabulary) split(text string) (parts template, err error) {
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

// leadingBraces returns the {…} with no brace inside that text begins with, or "".
func leadingBraces(text string) string {
	if text[0] == '{' {
		if end := strings.IndexAny(text[1:], "{}") + 1; text[end] == '}' {
			return text[:end+1]
		}
	}
	return ""
}

// placeholderAt returns the placeholder that text begins with, or else a literal part.
func (v *vocabulary) placeholderAt(before, text string) (part, error) {
	if v.replace != "" && strings.HasPrefix(text, v.replace) {
		return wholeItem(v.replace), nil
	}
	switch braces := leadingBraces(text); {
	case braces == "", braces == "{}" && v.replace != "":
		return part{}, nil
	case braces == "{%}":
		return part{text: braces, kind: slotNumber}, nil
	case strings.HasSuffix(before, "$") && pathEdit(braces[1:len(braces)-1]) == nil: // the shell's ${1} or ${name}
		return part{}, nil
	case braces == "{#}":
		return part{text: braces, kind: sequenceNumber}, nil
	case braces == "{slot-1}" && v.plus && v.columnsNamed("slot-1") == nil:
		return part{text: braces, kind: slotFromZero}, nil
	default:
		return v.itemIn(braces, before)
	}
}

// itemIn reads braces as a column, if any, and then a form. The longest name
// wins, since it may hold a dot or a slash.
func (v *vocabulary) itemIn(braces, before string) (found part, err error) {
	inside := braces[1 : len(braces)-1]
	for cut := len(inside); cut >= 0; cut-- {
		name, form := inside[:cut], inside[cut:]
		found = part{text: braces, kind: data, column: allValues, form: form, edit: pathEdit(form)}
		if found.edit == nil && (!v.plus || !strings.ContainsAny(form[:1], "./+:%#")) {
			continue
		}
		if name != "" && !isCount(name) && v.columnsNamed(name) == nil && (!v.named || !looksLikeName(name)) {
			continue
		}
		if found.edit == nil {
			found.edit, err = plusEdit(form)
		}
		switch {
		case err != nil:
			return part{}, err
		case found.edit == nil:
		case name == "":
			return found, nil
		case v.columns != 0 && isCount(name) && !v.isHeading(name):
			return v.byNumber(found, name)
		case v.named:
			return v.byName(found, name, before)
		}
	}
	return part{}, nil
}

func isCount(name string) bool { return name[0] != '0' && strings.Trim(name, "0123456789") == "" }

// isHeading reports whether digits name a column, such as 2024, and cannot count one.
func (v *vocabulary) isHeading(digits string) bool {
	number, _ := strconv.Atoi(digits)
	return number > len(v.header) && v.columnsNamed(digits) != nil
}

func (v *vocabulary) byNumber(found part, digits string) (part, error) {
	number, err := strconv.Atoi(digits)
	if v.single && number > 1 { // It may count the repeats of a pattern. If not, strayBraces refuses it.
		return part{}, nil
	}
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
		return part{}, hint.Errorf(fmt.Sprintf("use {%d} or {%d}", columns[0]+1, columns[1]+1),
			"the header has two columns named %q", name)
	case !looksLikeName(name) || strings.HasSuffix(before, "%"): // curl's %{http_code}
		return part{}, nil
	case v.header == nil:
		found.column, found.byName = 0, true
		return found, nil
	}
	advice := fmt.Sprintf("the header is %s. For literal braces, write { %s }",
		describeHeader(v.header), name)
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
		isSpacing := func(r rune) bool { return unicode.IsSpace(r) || r == '_' || r == '-' }
		return strings.Join(strings.FieldsFunc(strings.ToLower(text), isSpacing), " ")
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

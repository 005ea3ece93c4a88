package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"

	cron "github.com/netresearch/go-cron"
)

// field is one of the five parts of a rule.
type field struct {
	name        string
	first, last int
	// period is the number of different values. Weekdays have eight numbers for
	// seven values, as both 0 and 7 are Sunday.
	period int
	// names holds the names of the values from first on.
	names string
}

const dayField, weekdayField = 2, 4

var fields = [...]field{
	{"minute", 0, 59, 60, ""},
	{"hour", 0, 23, 24, ""},
	{"day", 1, 31, 31, ""},
	{"month", 1, 12, 12, "january february march april may june july august september october november december"},
	{"weekday", 0, 7, 7, "sunday monday tuesday wednesday thursday friday saturday"},
}

// parseCrontab reads a rule in lower case as crontab(5) does. The library
// differs from that on steps, on names and on days with weekdays, so it is given
// plain lists of numbers and told how the two kinds of day combine.
func parseCrontab(text string) (cron.Schedule, error) {
	if strings.HasPrefix(text, "@") {
		rule, err := cron.MustNewParser(cron.Descriptor).Parse(text)
		if err != nil {
			return nil, errors.New("no rule has that name")
		}
		return rule, nil
	}
	parts := strings.Fields(text)
	if len(parts) != len(fields) {
		return nil, fmt.Errorf("a rule has 5 fields, not %d", len(parts))
	}
	options := cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Extended
	if !startsWithStar(parts[dayField]) && !startsWithStar(parts[weekdayField]) {
		options |= cron.DowOrDom
	}
	for i, part := range parts {
		list, err := fields[i].spellOut(part)
		if err != nil {
			return nil, err
		}
		parts[i] = strings.Join(list, ",")
	}
	return cron.MustNewParser(options).Parse(strings.Join(parts, " "))
}

func startsWithStar(part string) bool { return part[0] == '*' || part[0] == '?' }

// spellOut lists, once each, the values that a part of a rule stands for.
func (f field) spellOut(part string) ([]string, error) {
	var list []string
	for term := range strings.FieldsFuncSeq(part, func(r rune) bool { return r == ',' }) {
		values, err := f.term(term)
		if err != nil {
			return nil, err
		}
		for _, value := range values {
			if !slices.Contains(list, value) {
				list = append(list, value)
			}
		}
	}
	if list == nil {
		return nil, fmt.Errorf("it names no %s", f.name)
	}
	return list, nil
}

// term reads an item of a list. One that depends on the month, such as its last
// day or its second Monday, is left for the library to work out.
func (f field) term(term string) ([]string, error) {
	switch {
	case f == fields[dayField] && strings.ContainsAny(term, "lw"):
		return []string{term}, nil
	case f == fields[weekdayField] && (strings.Contains(term, "#") || len(term) > 1 && strings.HasSuffix(term, "l")):
		weekday, nth, found := strings.Cut(term, "#")
		if !found {
			weekday, nth = strings.TrimSuffix(term, "l"), "l"
		}
		number, err := f.value(weekday)
		return []string{strconv.Itoa(number) + "#" + nth}, err
	}
	return f.steps(term)
}

// steps reads a value or a range, with or without a step.
func (f field) steps(term string) ([]string, error) {
	span, stepText, hasStep := strings.Cut(term, "/")
	from, to, err := f.bounds(span, hasStep)
	if err != nil {
		return nil, err
	}
	step := 1
	if hasStep {
		step, err = strconv.Atoi(stepText)
	}
	if err != nil || step < 1 {
		return nil, fmt.Errorf("the step in %q must be a whole number, 1 or more", term)
	}
	if to < from { // The range wraps around, as fri-mon does.
		to += f.period
	}
	var values []string
	for i := range (to-from)/step + 1 {
		values = append(values, strconv.Itoa(f.first+(from+i*step-f.first)%f.period))
	}
	return values, nil
}

// bounds returns the ends of a range. A single value with a step begins a range
// that lasts to the end of the field.
func (f field) bounds(span string, hasStep bool) (from, to int, err error) {
	if span == "*" || span == "?" {
		return f.first, f.last, nil
	}
	fromText, toText, isRange := strings.Cut(span, "-")
	from, err = f.value(fromText)
	switch {
	case err != nil:
		return 0, 0, err
	case isRange:
		to, err = f.value(toText)
		return from, to, err
	case hasStep:
		return from, f.last, nil
	}
	return from, from, nil
}

// value reads a number, or a name cut to no fewer than three letters.
func (f field) value(text string) (int, error) {
	if number, err := strconv.Atoi(text); err == nil && f.first <= number && number <= f.last {
		return number, nil
	}
	for i, name := range strings.Fields(f.names) {
		if len(text) >= 3 && strings.HasPrefix(name, text) {
			return f.first + i, nil
		}
	}
	allowed := fmt.Sprintf("from %d to %d", f.first, f.last)
	if f.names != "" {
		allowed += " or a name"
	}
	return 0, fmt.Errorf("the %s must be %s, not %q", f.name, allowed, text)
}

// IsField reports whether a word is a time field, and so no program. A sixth one is a weekday or a year.
func IsField(word string) bool {
	_, err := fields[weekdayField].spellOut(strings.ToLower(word))
	return err == nil || strings.ContainsAny(word[:1], "0123456789*") && strings.Trim(word, "0123456789*,/-") == ""
}

// Choose replaces each random range of a rule, such as 0~30 or ~, by one of its
// values. The same seed gives the same one, so that a job keeps its time.
func Choose(rule, seed string) string {
	parts := strings.Fields(strings.ToLower(rule))
	if !strings.Contains(rule, "~") || len(parts) != len(fields) {
		return rule
	}
	for i, f := range fields {
		terms := strings.Split(parts[i], ",")
		for k, term := range terms {
			low, high, isRandom := strings.Cut(term, "~")
			from, to, err := f.bounds(cmp.Or(low, strconv.Itoa(f.first))+"-"+cmp.Or(high, strconv.Itoa(f.last)), false)
			if isRandom && err == nil && from <= to {
				sum := crc32.ChecksumIEEE([]byte(f.name + seed))
				terms[k] = strconv.Itoa(from + int(sum%uint32(to-from+1)))
			}
		}
		parts[i] = strings.Join(terms, ",")
	}
	return strings.Join(parts, " ")
}

// Package dotenv reads files of environment variables, and expands the variables
// in a value. It knows nothing of jobs.
//
// It uses no library, since those for the format drop characters after a $, or
// make an unset variable a blank.
package dotenv

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/records"
)

const (
	largestFile = 1 << 20
	blanks      = " \t\u00a0\ufeff"
)

// Read returns the files' variables as NAME=value, in the order of their first
// lines. A later value replaces an earlier one. No error holds any part of a value.
func Read(paths ...string) ([]string, error) { return ReadAfter(nil, paths...) }

// ReadAfter is Read for files that follow the earlier pairs, and may refer to them.
func ReadAfter(earlier []string, paths ...string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	var v Variables
	v.SetAll(earlier)
	for _, path := range paths {
		text, err := readText(path)
		if err != nil {
			return nil, err
		}
		for rest := text; rest != ""; {
			start := len(text) - len(rest)
			if rest, err = v.assign(rest); err != nil {
				return nil, fmt.Errorf("%s:%d: %w", path, 1+strings.Count(text[:start], "\n"), err)
			}
		}
	}
	return v.Pairs(), nil
}

func readText(path string) (string, error) {
	var data []byte
	in, err := os.Open(path)
	if err == nil {
		defer in.Close()
		data, err = io.ReadAll(io.LimitReader(records.Text(in), largestFile+1))
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	switch {
	case err != nil:
		return "", hint.Errorf("check the file's name and permissions", "cannot read the env file %s: %w", path, err)
	case len(data) > largestFile:
		return "", hint.Errorf("pass so much in a file that the job reads",
			"the env file %s is larger than the limit of 1 MiB", path)
	case !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0:
		return "", hint.Errorf("save it as UTF-8", "the env file %s is not UTF-8 text", path)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), nil
}

// assign reads the line or the assignment that text begins with, and returns the rest.
func (v *Variables) assign(text string) (rest string, err error) {
	name, text := cutKey(text)
	if next, after := cutKey(text); name == "export" && next != "" {
		name, text = next, after
	}
	if rest, isOver := cutComment(text); isOver {
		if value, isSet := v.lookup(name); isSet { // A bare name passes on the value that it has.
			v.Set(name, value)
		}
		return rest, nil
	}
	if name == "" || text[0] != '=' && text[0] != ':' {
		return "", hint.Errorf("write NAME=value, or begin a comment with #", "this line sets no variable")
	}
	value, rest, err := v.cutValue(text[1:])
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	v.Set(name, value)
	return rest, nil
}

// cutKey also drops the blanks on either side.
func cutKey(text string) (name, rest string) {
	text = strings.TrimLeft(text, blanks)
	rest = strings.TrimLeft(text, nameCharacters+".-")
	return text[:len(text)-len(rest)], strings.TrimLeft(rest, blanks)
}

// cutComment returns the lines after the first, and whether that has nothing but a comment.
func cutComment(text string) (rest string, isOver bool) {
	line, rest, _ := strings.Cut(text, "\n")
	line = strings.TrimLeft(line, blanks)
	return rest, line == "" || line[0] == '#'
}

func (v *Variables) cutValue(text string) (value, rest string, err error) {
	quoted := strings.TrimLeft(text, blanks)
	if !strings.HasPrefix(quoted, `"`) && !strings.HasPrefix(quoted, "'") {
		value, rest, _ = strings.Cut(text, "\n")
		value, _, _ = strings.Cut(value, " #")
		value, _, _ = strings.Cut(value, "\t#")
		value, err = v.Expand(strings.Trim(value, blanks))
		return value, rest, err
	}
	end := 1
	for ; end < len(quoted) && quoted[end] != quoted[0]; end++ {
		if quoted[0] == '"' && quoted[end] == '\\' {
			end++
		}
	}
	rest, isOver := cutComment(quoted[min(end+1, len(quoted)):])
	switch {
	case end >= len(quoted) || !isOver:
		return "", "", hint.Errorf(`put the whole value in one pair of quotes, and write \" for one inside "…"`,
			"its value has no closing quote, or more text after that")
	case quoted[0] == '\'':
		return quoted[1:end], rest, nil
	}
	value, err = v.expand(quoted[1:end], quotedEscapes, 0)
	return value, rest, err
}

// Package dotenv reads files of environment variables. It knows nothing of jobs.
//
// The library does the parsing, but is given one assignment at a time. On a
// whole file it loses the order, quotes secrets in its errors, and makes any
// variable that the file does not set empty without a word.
package dotenv

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/joho/godotenv"

	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/records"
)

const (
	largestFile = 1 << 20
	// mostLines bounds the search for a closing quote, which starts over at each line.
	mostLines = 500
	// mark stands on both sides of a variable's name until its value is filled in.
	mark = "\x00"
)

// Read returns the files' variables as NAME=value, in the order of their first
// lines. A later value replaces an earlier one. No error holds any part of a value.
func Read(paths ...string) ([]string, error) { return ReadAfter(nil, paths...) }

// ReadAfter is Read for files that follow the earlier pairs, and may refer to them.
func ReadAfter(earlier []string, paths ...string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	v := newVariables()
	for _, pair := range earlier {
		name, value, _ := strings.Cut(pair, "=")
		if err := v.set(name, value); err != nil {
			return nil, err
		}
	}
	for _, path := range paths {
		if err := v.read(path); err != nil {
			return nil, err
		}
	}
	pairs := make([]string, len(v.names))
	for i, name := range v.names {
		pairs[i] = name + "=" + v.values[name]
	}
	return pairs, nil
}

func (v *variables) read(path string) error {
	text, err := readText(path)
	if err != nil {
		return err
	}
	lines := strings.Split(text, "\n")
	for next := 0; next < len(lines); {
		used, err := v.assign(lines[next:])
		if err != nil {
			return fmt.Errorf("%s:%d: %w", path, next+1, err)
		}
		next += used
	}
	return nil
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
	case !utf8.Valid(data) || bytes.Contains(data, []byte(mark)):
		return "", hint.Errorf("save it as UTF-8", "the env file %s is not UTF-8 text", path)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), nil
}

// variables are those that have been read so far.
type variables struct {
	names  []string
	values map[string]string
	size   int // of all values, which references can multiply

	head, comment, reference, unsupported *regexp.Regexp
}

func newVariables() *variables {
	return &variables{
		values:      map[string]string{},
		head:        regexp.MustCompile(`^\s*(?:export\s+)?([\w.]+)\s*[=:]`),
		comment:     regexp.MustCompile(`\s#.*`),
		reference:   regexp.MustCompile(`\$\{?(\w+)`),
		unsupported: regexp.MustCompile(`(?:^|[^\\])\$(?:\{\w*[^\w}]|\{\w*[a-z]|[A-Z0-9_]+[a-z])`),
	}
}

// assign reads the assignment that lines begin with, and returns how many it took.
func (v *variables) assign(lines []string) (used int, err error) {
	if first := strings.TrimSpace(lines[0]); first == "" || first[0] == '#' {
		return 1, nil
	}
	head := v.head.FindStringSubmatch(lines[0])
	if head == nil {
		return 0, hint.Errorf("write NAME=value, or begin a comment with #", "this line sets no variable")
	}
	name, text := head[1], lines[0][len(head[0]):]
	if openingQuote(text) == "" {
		text = v.comment.ReplaceAllString(text, "") // The library would cut only at the last #.
	}
	for used = 1; ; used++ {
		value, err := v.parse(text)
		switch {
		case err == nil:
			return used, v.set(name, value)
		case !errors.Is(err, errQuotes) || used == min(len(lines), mostLines):
			return 0, fmt.Errorf("%s: %w", name, err)
		}
		text += "\n" + lines[used]
	}
}

// parse returns the value that text stands for.
func (v *variables) parse(text string) (string, error) {
	const literalHint = "put a literal $ in single quotes"
	text, err := throughClosingQuote(hideEscapes(text))
	if err != nil {
		return "", err
	}
	parsed, err := godotenv.Unmarshal("value=" + text + "\n")
	if err != nil || len(parsed) != 1 {
		return "", errQuotes
	}
	if openingQuote(text) == "'" || !strings.Contains(text, "$") {
		return reveal(parsed["value"]), nil
	}
	if v.unsupported.MatchString(text) {
		return "", hint.Errorf(literalHint, "only $NAME and ${NAME}, in capitals, can be expanded")
	}
	var marked strings.Builder
	for _, match := range v.reference.FindAllStringSubmatch(text, -1) {
		fmt.Fprintf(&marked, "%s='%s'\n", match[1], mark+match[1]+mark)
	}
	parsed, _ = godotenv.Unmarshal(marked.String() + "value=" + text + "\n") // It has parsed without the marks.
	parts, size := strings.Split(reveal(parsed["value"]), mark), 0
	for i := 1; i < len(parts); i += 2 {
		value, isSet := v.values[parts[i]]
		if !isSet {
			value, isSet = os.LookupEnv(parts[i])
		}
		parts[i], size = value, size+len(value)
		switch {
		case !isSet:
			return "", hint.Errorf("set that first, or "+literalHint, "its value names a variable that is not set")
		case size > largestFile:
			return "", errTooLarge
		}
	}
	return strings.Join(parts, ""), nil
}

var errTooLarge = errors.New("the values expand to more than the limit of 1 MiB")

func (v *variables) set(name, value string) error {
	if _, known := v.values[name]; !known {
		v.names = append(v.names, name)
	}
	v.values[name] = value
	v.size += len(value)
	if v.size > largestFile {
		return errTooLarge
	}
	return nil
}

var errQuotes = errors.New("its value has no closing quote, or more text after that")

// openingQuote returns the quote mark that a value begins with, or "".
func openingQuote(text string) string {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, `"`) || strings.HasPrefix(text, "'") {
		return text[:1]
	}
	return ""
}

// throughClosingQuote drops the comment after a quoted value whose escapes are hidden.
func throughClosingQuote(text string) (string, error) {
	opening := openingQuote(text)
	if opening == "" {
		return text, nil
	}
	inside, after, closed := strings.Cut(strings.TrimSpace(text)[1:], opening)
	after = strings.TrimSpace(after)
	if !closed || after != "" && after[0] != '#' {
		return "", errQuotes
	}
	return opening + inside + opening, nil
}

// Within quotes, the library drops a backslash that escapes nothing, loses an
// escaped quote at the end of a value, and reads on past a closing quote that
// follows a backslash. So it is given these in their place, which UTF-8 never holds.
const backslash, quote = "\xfe", "\xff"

// hideEscapes leaves to the library only \n, \r and \$ of a quoted value.
func hideEscapes(text string) string {
	switch opening := openingQuote(text); {
	case !strings.Contains(text, `\`):
	case opening == "'":
		return strings.ReplaceAll(text, `\`, backslash)
	case opening == `"`:
		return strings.NewReplacer(`\n`, `\n`, `\r`, `\r`, `\$`, `\$`, `\t`, "\t", `\"`, quote, `\\`, backslash,
			`\`, backslash).Replace(text)
	}
	return text
}

func reveal(value string) string {
	return strings.ReplaceAll(strings.ReplaceAll(value, backslash, `\`), quote, `"`)
}

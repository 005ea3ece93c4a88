package each

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/shell"
)

// The insides of braces that are placeholders elsewhere, or with other options.
var (
	numberedForm = lazyPattern(`^-?[1-9][0-9]*(\.|/|//|/\.)?$`)
	parallelForm = lazyPattern(`^([1-9][0-9]*)?(##|0[#%]|:[0-9]+(:[0-9]+)?|=.*=|\^\^?[^ ]+)$|^seq-1$`)
	perlForm     = lazyPattern(`\{=[0-9]* [^{}]* =\}`) // Its spaces may spread it over several words.
	namedForm    = lazyPattern(`^\pL[\pL\pN_ -]*(\.[\pL\pN_-]+)*(/?\.{1,3}|//?)?$`)
)

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// strayBraces finds the first braces that look like a placeholder and are none.
func (s *Source) strayBraces(c *command, header []string) error {
	for _, words := range c.simpleCommands() {
		if code := perlForm().FindString(strings.Join(words, " ")); code != "" && !slices.ContainsFunc(words, hasPlaceholdersOfItsOwn) {
			return notAPlaceholder(code[1:len(code)-1], inShell)
		}
		hasOwnBraces := false
		for _, text := range words {
			for field := range strings.FieldsSeq(shell.Unquote(text)) {
				if isOneOf(field, placeholderPrograms) {
					return nil
				}
				hasOwnBraces = hasOwnBraces || isOneOf(field, bracePrograms)
			}
			if problem := s.strayBracesIn(text, hasOwnBraces, c.appended, header); problem != nil {
				return problem
			}
		}
	}
	return nil
}

// simpleCommands returns the words of each command, with the placeholders masked.
func (c *command) simpleCommands() [][]string {
	if !c.isScript() {
		words := make([]string, len(c.words))
		for i, parts := range c.words {
			words[i] = masked(parts)
		}
		return [][]string{words}
	}
	text := masked(c.words[0])
	if !strings.Contains(text, "{") {
		return nil
	}
	scanned := shell.Scan(text)
	var commands [][]string
	for _, command := range append(scanned.Commands, shell.Command{Words: scanned.Operands}) {
		var words []string
		for _, span := range slices.Concat(command.Redirects, command.Assignments, command.Words) {
			words = append(words, span.In(text))
		}
		commands = append(commands, words)
	}
	return commands
}

func (s *Source) strayBracesIn(word string, hasOwnBraces, appended bool, header []string) error {
	for at := range len(word) {
		if word[at] != '{' {
			continue
		}
		length := strings.IndexAny(word[at+1:], "{}")
		if length < 1 || word[at+1+length] != '}' {
			continue
		}
		before, inside, after := word[:at], word[at+1:at+1+length], word[at+2+length:]
		if belongsToProgram(before, inside, after, hasOwnBraces) {
			continue
		}
		if advice := s.adviceOnBraces(inside, appended, header); advice != "" {
			return notAPlaceholder(inside, advice)
		}
	}
	return nil
}

const inShell = `work on the item in a shell command, as in 'f={}; echo "${f%%.*}"'`

func notAPlaceholder(inside, advice string) error {
	return hint.Errorf(advice, "{%s} is not a placeholder here, and stays as it is", inside)
}

func hasPlaceholdersOfItsOwn(word string) bool {
	return slices.ContainsFunc(strings.Fields(shell.Unquote(word)), func(field string) bool { return isOneOf(field, placeholderPrograms) })
}

// belongsToProgram recognises ${1}, HEAD@{1}, %{code}, {{.Name}}, a{2} and the text of an awk program.
func belongsToProgram(before, inside, after string, hasOwnBraces bool) bool {
	const quotes, separators = `'"`, " \t\n/=:,_-<>"
	before, after = strings.TrimLeft(before, quotes), strings.TrimRight(after, quotes)
	if around := before + after; hasOwnBraces && around != "" && (shell.Quote(around) != around || !numberedForm().MatchString(inside)) {
		return true
	}
	if before == "" {
		return false
	}
	last := before[len(before)-1:]
	repeatsLast := strings.Trim(inside, "0123456789") == "" && !strings.ContainsAny(last, separators+quotes)
	return strings.ContainsAny(last, `$@%\{`) || repeatsLast && (inside != "1" || hasOwnBraces || strings.ContainsAny(last, "])"))
}

// adviceOnBraces returns what to write instead, or "" if the braces look like no placeholder.
func (s *Source) adviceOnBraces(inside string, appended bool, header []string) string {
	_, path := cutPath(inside)
	withPlus := vocabulary{plus: true, columns: -1, named: header != nil, header: header}
	further, _ := withPlus.plusPlaceholder("{"+inside+"}", "")
	switch isNumbered := numberedForm().MatchString(inside); {
	case isNumbered && inside[0] == '-':
		return "count lists and columns from the left, as in {1}"
	case isNumbered && s.options.MaxItems > 1:
		return "add --plus, which names the items of a batch"
	case isNumbered:
		return "write {" + path + "} for the item, or add --csv, --tsv or --colsep for columns"
	case further.isPlaceholder() && !strings.Contains(inside, " "):
		return "add --plus"
	case parallelForm().MatchString(inside):
		return inShell
	case !s.isTable() || inside != strings.TrimSpace(inside):
		return ""
	case header == nil && appended && namedForm().MatchString(inside):
		return "add --header if the first row names the columns"
	case header == nil:
		return ""
	}
	if closest := hint.Closest(inside, header); closest != "" && !strings.ContainsAny(inside, ",:$") {
		return "did you mean {" + strings.TrimSpace(closest) + "}?"
	}
	if namedForm().MatchString(inside) {
		return "the columns are " + describeHeader(header)
	}
	return ""
}

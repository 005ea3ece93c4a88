package each

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/shell"
)

// Braces that are placeholders elsewhere, or with other options.
var (
	numberedForm = lazyPattern(`^\{-?[1-9][0-9]*(\.|/|//|/\.)?\}$`)
	parallelForm = lazyPattern(`^([1-9][0-9]*)?(##|0[#%]|:[0-9]+(:[0-9]+)?|=.*=|\^\^?[^ ]+)$|^seq-1$`)
	perlForm     = lazyPattern(`\{=[0-9]* [^{}]* =\}`) // Its spaces may spread it over several words.
	namedForm    = lazyPattern(`^\pL[\pL\pN_ -]*(\.[\pL\pN_-]+)*(/?\.{1,3}|//?)?$`)
)

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// strayBraces finds the first braces that look like a placeholder and are none.
func (s *Source) strayBraces(c *command, header []string) error {
	if s.options.Replace != "" && s.options.Replace != "{}" { // Whoever frees the braces has a use for them.
		return nil
	}
	for _, words := range c.simpleCommands() {
		if all := strings.Join(words, " "); strings.Contains(all, "{=") && !namesOneOf(all, placeholderPrograms) {
			if code := perlForm().FindString(all); code != "" {
				return notAPlaceholder(code, inShell)
			}
		}
		hasOwnBraces := false
		for _, word := range words {
			if namesOneOf(word, placeholderPrograms) {
				return nil
			}
			hasOwnBraces = hasOwnBraces || namesOneOf(word, bracePrograms)
			for at := range len(word) {
				braces := leadingBraces(word[at:])
				if len(braces) <= len("{}") ||
					belongsToProgram(word[:at], braces, word[at+len(braces):], hasOwnBraces) {
					continue
				}
				if advice := s.adviceOnBraces(braces, c.appended, header); advice != "" {
					return notAPlaceholder(braces, advice)
				}
			}
		}
	}
	return nil
}

// simpleCommands returns the words of each command, with the placeholders masked.
func (c *command) simpleCommands() (commands [][]string) {
	if !c.isScript() {
		words := make([]string, len(c.words))
		for i, word := range c.words {
			words[i] = word.masked()
		}
		return [][]string{words}
	}
	parsed := c.script.parsed
	for _, command := range append(slices.Clip(parsed.Commands), shell.Command{Words: parsed.Operands}) {
		var words []string
		for _, word := range slices.Concat(command.Redirects, command.Assignments, command.Words) {
			words = append(words, word.Text)
		}
		commands = append(commands, words)
	}
	return commands
}

const inShell = `work on the item in a shell command, as in 'f={}; echo "${f%%.*}"'`

func notAPlaceholder(braces, advice string) error {
	return hint.Errorf("for literal braces, name the item with -I; otherwise "+advice,
		"%s is not a placeholder here", braces)
}

// namesOneOf reports whether one of the programs in list stands anywhere in shell text.
func namesOneOf(text, list string) bool {
	fields := strings.Fields(shell.Unquote(text))
	return slices.ContainsFunc(fields, func(field string) bool { return isOneOf(field, list) })
}

// belongsToProgram recognises ${1}, HEAD@{1}, %{code}, {{.Name}}, a{2} and the text of an awk program.
func belongsToProgram(before, braces, after string, hasOwnBraces bool) bool {
	const quotes, separators = `'"`, " \t\n/=:,_-<>"
	before, after = strings.TrimLeft(before, quotes), strings.TrimRight(after, quotes)
	around := before + after
	if hasOwnBraces && around != "" && (shell.Quote(around) != around || !numberedForm().MatchString(braces)) {
		return true
	}
	if before == "" {
		return false
	}
	last := before[len(before)-1:]
	repeatsLast := strings.Trim(braces, "{0123456789}") == "" && !strings.ContainsAny(last, separators+quotes)
	return strings.ContainsAny(last, `$@%\{`) ||
		repeatsLast && (braces != "{1}" || hasOwnBraces || strings.ContainsAny(last, "])"))
}

// adviceOnBraces returns what to write instead, or "" if the braces look like no placeholder.
func (s *Source) adviceOnBraces(braces string, appended bool, header []string) string {
	inside := braces[1 : len(braces)-1]
	withPlus := vocabulary{plus: true, columns: -1, named: header != nil, header: header}
	further, _ := withPlus.placeholderAt("", braces)
	needsPlus := further.kind == slotFromZero || further.isData() && pathEdit(further.form) == nil
	switch isNumbered := numberedForm().MatchString(braces); {
	case isNumbered && inside[0] == '-':
		return "count lists and columns from the left, as in {1}"
	case isNumbered && s.options.MaxItems > 1:
		return "add --plus, which names the items of a batch"
	case isNumbered:
		form := strings.TrimLeft(inside, "0123456789")
		return "write {" + form + "} for the item, or add --csv, --tsv or --colsep for columns"
	case needsPlus && !strings.ContainsAny(inside, " ,"): // {/usr/bin,/opt/bin} is for bash to expand.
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

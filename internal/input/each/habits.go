package each

import (
	"cmp"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/shell"
)

// refuseHabits finds what works in xargs or parallel, and would run another
// command here. Each check passes a command that is plainly meant as written.
func (s *Source) refuseHabits() error {
	var braces error
	if s.options.Pipe != nil {
		braces = s.itemInPipe()
	} else if !s.options.Header { // Otherwise it waits for the names of the columns.
		braces = s.strayBraces(s.command, nil)
	}
	return cmp.Or(s.headerColon(), s.quotedOperator(), s.flagAmongItems(),
		s.placeholderInEnv(), s.placeholderInOutputDir(), braces)
}

// warn passes on a problem, and reports whether there is one.
func (s *Source) warn(problem error) bool {
	if problem != nil && s.options.Warn != nil {
		s.options.Warn(problem)
	}
	return problem != nil
}

func (s *Source) headerColon() error {
	if !s.options.Header || s.operands[0] != ":" {
		return nil
	}
	return hint.Errorf("remove it", `--header takes no value, so ":" would be the command`)
}

// quotedOperator finds the \; or '|' that parallel would pass on to a shell.
func (s *Source) quotedOperator() error {
	if s.command.isScript() {
		return nil
	}
	words := s.command.words
	if s.command.appended {
		words = words[:len(words)-1]
	}
	var found string
	asScript := make([]string, len(words))
	for i, word := range words {
		operator, text := operatorAt(words, i), word.typed()
		found, asScript[i] = cmp.Or(found, operator), word.quoted()
		isShellText := i == 0 && strings.Contains(text, " ") && !strings.Contains(text, "/") // as in 'echo {}' '|' cat
		if operator != "" || isShellText {
			asScript[i] = text
		}
	}
	if found == "" {
		return nil
	}
	operand := shell.Quote(strings.Join(asScript, " "))
	return hint.Errorf("a shell reads it, unless it is in quotes, if the command is one operand: "+operand,
		"%q would be passed to %s as an argument", found, words[0].typed())
}

// operatorAt returns the shell operator that words[i] seems meant to be, or "".
func operatorAt(words []template, i int) string {
	before := wordsOf(words[:i])
	follows := func(list string) bool {
		return slices.ContainsFunc(before, func(w word) bool { return isOneOf(w.text, list) })
	}
	if i == 0 || follows(joiners) || follows("[ expr printf test") {
		return ""
	}
	text, hasOperand := words[i].typed(), i+1 < len(words) && !strings.HasPrefix(words[i+1].typed(), "-")
	if len(words[i]) == 2 && words[i][0].isData() && words[i][1].text == ";" && hasOperand {
		return ";"
	}
	afterItem := slices.ContainsFunc(before, func(w word) bool { return w.hasData })
	afterOption := strings.HasPrefix(before[i-1].text, "-")
	if afterItem && !afterOption && isRedirection(text) {
		return text
	}
	switch text {
	case "2>&1", ">&2", ">/dev/null", "2>/dev/null":
		afterOption, hasOperand = false, true
	case "&&", "||", ">>", "2>", "<":
		afterOption = false // Unlike those below, these are hardly ever the separator in -d ';'.
	case ";", "|", ">":
	default:
		return ""
	}
	endsExec := text == ";" && follows("-exec -execdir -ok -okdir -x -X --exec --exec-batch") &&
		follows("find gfind bfs fd fdfind")
	if !hasOperand || endsExec || !afterItem && (afterOption || follows(textPrograms)) {
		return ""
	}
	return text
}

// isRedirection recognises >{}.out, but not the >{} that begins a FASTA record or the >=1 of a version.
func isRedirection(text string) bool {
	target, redirects := strings.CutPrefix(strings.TrimPrefix(text, "2"), ">")
	return redirects && strings.ContainsAny(target, "./") && !strings.ContainsAny(target, " =<") &&
		!strings.ContainsAny(target[:1], "0123456789") && !strings.HasSuffix(target, "}")
}

// flagAmongItems looks only at lists that begin with an ordinary item, since
// one such as ::: -O1 -v tries out the program's own flags.
func (s *Source) flagAmongItems() error {
	for _, l := range s.lists {
		list := l.words
		if s.options.IsFlag == nil || len(list) == 0 || list[0] == "" || list[0][0] == '-' {
			continue
		}
		isFlag := func(word string) bool { return s.options.IsFlag(word) && !s.namesFile(word) }
		if i := slices.IndexFunc(list, isFlag); i > 0 {
			return hint.Errorf("put taskq's flags before the command; to pass it as an item, pipe the items in",
				"%s stands among the items", list[i])
		}
	}
	return nil
}

// firstPlaceholder splits a text that is never filled in. The index is -1 if it
// has no placeholder, or would not do as a template.
func (s *Source) firstPlaceholder(text string) (parts template, index int) {
	parts, err := s.vocabulary(nil).split(text)
	if err != nil {
		return nil, -1
	}
	return parts, slices.IndexFunc(parts, part.isPlaceholder)
}

// placeholderInOutputDir finds the out/{} of parallel's --results.
func (s *Source) placeholderInOutputDir() error {
	parts, first := s.firstPlaceholder(s.options.OutputDir)
	if first < 0 || parts[first].text[0] != '{' { // The word of -I may be there by chance.
		return nil
	}
	return hint.Errorf("name one directory, in which the files are named after the items",
		"%s is not filled in within --output-dir", parts[first].text)
}

func (s *Source) placeholderInEnv() error {
	for _, pair := range s.options.Defaults.Env {
		name, value, _ := strings.Cut(pair, "=")
		parts, first := s.firstPlaceholder(value)
		if first < 0 || strings.ContainsAny(parts.masked(), `{["`) {
			continue
		}
		if strings.Contains(value, " ") && parts[first].text == "{}" { // as in a command for find or fzf
			continue
		}
		advice := "begin the command with: env " + name + "=" + parts.quoted()
		if s.command.isScript() {
			advice = "begin the command with: export " + name + "=" + parts.quoted() + ";"
		}
		if s.command.appended && parts.has(func(p part) bool { return !p.isData() && p.isPlaceholder() }) {
			advice = "put {} where the item goes, and " + advice
		}
		if value == "{}" {
			advice = "for empty JSON write { }; for the item, " + advice
		}
		return hint.Errorf(advice, "%s is not filled in within --env", parts[first].text)
	}
	return nil
}

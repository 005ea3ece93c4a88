package each

import (
	"path"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/hint"
	"github.com/taskq/taskq/internal/shell"
)

// word is a word of a command, without its quotes.
type word struct {
	text    string
	hasData bool
}

func wordsOf(operands [][]part) []word {
	words := make([]word, len(operands))
	for i, parts := range operands {
		words[i] = word{masked(parts), slices.ContainsFunc(parts, part.isData)}
	}
	return words
}

func unsafeContext(p *piece) error {
	refuse := func(place, advice string) error {
		return hint.Errorf(advice, "%s cannot stay literal text inside %s", p.text, place)
	}
	assign := "assign it first, as in x=" + p.text + "; and use $x there"
	switch p.context {
	case shell.Arithmetic:
		return refuse("arithmetic", "use expr, as in $(expr "+p.text+" + 1)")
	case shell.Backquotes:
		return refuse("backquotes", "use $(…) instead")
	case shell.HereDocument:
		return refuse("a here-document", assign)
	case shell.DollarQuotes:
		return refuse("$'…'", "close the quotes before it")
	}
	return refuse("${…}", assign)
}

// refuseInScript looks at each command of shell text. isData marks where items begin.
func refuseInScript(text string, scanned shell.Script, isData []bool, usesList bool) error {
	for _, spans := range scanned.Commands {
		words := make([]word, len(spans))
		for i, span := range spans {
			raw := text[span.Start:span.End]
			words[i] = word{shell.Unquote(raw), slices.Contains(isData[span.Start:span.End], true)}
			if name, _, ok := strings.Cut(raw, "]="); ok && i == 0 && slices.Contains(isData[span.Start:span.Start+len(name)], true) {
				return hint.Errorf("use {#} as the index", "an item cannot stay literal text as the index of an array")
			}
		}
		if err := refuseAsCode(words, true); err != nil {
			return err
		}
		if strings.Contains(text, "[[") && comparesData(words) {
			return hint.Errorf("use [ … ] instead", "an item cannot stay literal text inside [[ … ]], which compares numbers by arithmetic")
		}
		definesFunction := words[0].text == "function" || strings.HasPrefix(strings.TrimLeft(text[spans[0].End:], " "), "()")
		if usesList && (definesFunction || changesParameters(words)) {
			return hint.Errorf(`put the commands in a script, which gets the values as "$@"`,
				`several values are passed as "$@", which a function, shift or set would change`)
		}
	}
	return nil
}

func changesParameters(words []word) bool {
	return words[0].text == "shift" ||
		words[0].text == "set" && len(words) > 1 && (words[1].text == "--" || strings.TrimLeft(words[1].text, "+-") == words[1].text)
}

func comparesData(words []word) bool {
	if words[0].text == "[" || words[0].text == "test" {
		return false
	}
	for i := 1; i+1 < len(words); i++ {
		switch words[i].text {
		case "-eq", "-ne", "-lt", "-le", "-gt", "-ge":
			if words[i-1].hasData || words[i+1].hasData {
				return true
			}
		}
	}
	return false
}

// refuseAsCode refuses a command that would hand an item to a shell as code.
func refuseAsCode(words []word, inShell bool) error {
	hasData := func(w word) bool { return w.hasData }
	program := slices.IndexFunc(words, func(w word) bool {
		return !strings.Contains(w.text, "=") && w.text != "command" && w.text != "builtin" && w.text != "time"
	})
	if inShell && program >= 0 && slices.ContainsFunc(words[program:], hasData) {
		switch name := words[program].text; name {
		case "eval", "let", "trap":
			return hint.Errorf(`assign it first, as in x={}; and write '"$x"' there; to run lines as commands, use taskq run`,
				"%s would run the item as shell code", name)
		}
	}
	for i, w := range words {
		if name := path.Base(w.text); takesScript(name) && scriptOperand(words[i+1:]).hasData {
			return hint.Errorf(`give each the script as its only operand, or pass the item after it: sh -c 'echo "$1"' sh {}`,
				"%s -c would run the item as shell code", name)
		}
	}
	return nil
}

func takesScript(program string) bool {
	return shell.IsPOSIX(program) || slices.Contains([]string{"fish", "csh", "tcsh"}, program)
}

// scriptOperand returns the operand of -c among the arguments of a shell, if there is one.
func scriptOperand(arguments []word) word {
	sawC := false
	for i := 0; i < len(arguments); i++ {
		switch text := arguments[i].text; {
		case arguments[i].hasData || text == "" || text[0] != '-' && text[0] != '+':
			if sawC {
				return arguments[i]
			}
			return word{}
		case text == "--rcfile" || text == "--init-file":
			i++
		case !strings.HasPrefix(text, "--"):
			sawC = sawC || strings.Contains(text, "c")
			i += strings.Count(strings.ToLower(text), "o") // each takes the name of an option
		}
	}
	return word{}
}

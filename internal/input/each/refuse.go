package each

import (
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/shell"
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
	holdsData := func(span shell.Word) bool { return slices.Contains(isData[span.Start:span.End], true) }
	switch {
	case slices.ContainsFunc(scanned.Indexes, holdsData):
		return hint.Errorf("use {#} as the index", "an item cannot stay literal text as the index of an array")
	case slices.ContainsFunc(scanned.Compared, holdsData):
		return hint.Errorf("use [ … ] instead", "an item cannot stay literal text inside [[ … ]], which compares numbers by arithmetic")
	}
	losesList := scanned.DefinesFunction
	for _, command := range scanned.Commands {
		words := make([]word, len(command.Words))
		for i, span := range command.Words {
			words[i] = word{shell.Unquote(span.In(text)), holdsData(span)}
		}
		if err := refuseEval(words); err != nil {
			return err
		}
		if call, found := findShellCall(words); found {
			return call.refusal()
		}
		losesList = losesList || changesParameters(words)
	}
	if usesList && losesList {
		return hint.Errorf(`put the commands in a script, which gets the values as "$@"`,
			`several values are passed as "$@", which a function, shift or set would change`)
	}
	return nil
}

func changesParameters(words []word) bool {
	return len(words) > 0 && words[0].text == "shift" ||
		len(words) > 1 && words[0].text == "set" && (words[1].text == "--" || strings.TrimLeft(words[1].text, "+-") == words[1].text)
}

// refuseEval refuses a builtin that would run an item as code.
func refuseEval(words []word) error {
	program := slices.IndexFunc(words, func(w word) bool {
		return !slices.Contains([]string{"command", "builtin", "time", "-p", "--"}, w.text)
	})
	if program < 0 || !slices.ContainsFunc(words[program:], func(w word) bool { return w.hasData }) {
		return nil
	}
	switch name := words[program].text; name {
	case "eval", "let", "trap":
		return hint.Errorf(`assign it first, as in x={}; and write '"$x"' there; to run lines as commands, use taskq run`,
			"%s would run the item as shell code", name)
	}
	return nil
}

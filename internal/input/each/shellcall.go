package each

import (
	"path"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/shell"
)

// shellCall is an "sh -c SCRIPT" among the words of a command, with an item in its script.
type shellCall struct {
	name string
	// script is the index of its word.
	script int
	// takesParameters is set if the words after the script are sure to reach it as $0, $1 and so on.
	takesParameters bool
}

func (c shellCall) refusal() error {
	advice := `give each the script as its only operand, or pass the item after it: sh -c 'echo "$1"' sh {}`
	return hint.Errorf(advice+"; to run lines as commands, use taskq run", "%s -c would run the item as shell code", c.name)
}

// findShellCall tells a shell that is started from one that is only named, as in grep bash -c {}.
func findShellCall(words []word) (shellCall, bool) {
	for i, w := range words {
		name := path.Base(w.text)
		if !shell.IsPOSIX(name) && !isOneOf(name, "fish csh tcsh") {
			continue
		}
		script := scriptOperand(words, i+1)
		if script < 0 || !words[script].hasData {
			continue
		}
		call, before := shellCall{name: name, script: script}, words[:i]
		switch {
		case rejoinsArguments(before):
		case i > 0 && isOneOf(words[0].text, textPrograms):
			continue
		case i == 0 || isOneOf(words[0].text, wrappers):
			if i > 0 && isOneOf(words[i-1].text, textPrograms) {
				continue
			}
			call.takesParameters = shell.IsPOSIX(name)
		case shell.Quote(words[script].text) == words[script].text:
			continue // To an unknown program, one plain word is a file name sooner than a script.
		}
		return call, true
	}
	return shellCall{}, false
}

// rejoinsArguments reports whether the words start a program that joins its arguments for another shell.
func rejoinsArguments(words []word) bool {
	for i, w := range words {
		isLogin := i > 0 && isOneOf(words[0].text, "sudo") && slices.Contains([]string{"-i", "-s", "-iu", "--login", "--shell"}, w.text)
		if isLogin || isOneOf(w.text, joiners) {
			return true
		}
	}
	return false
}

// scriptOperand returns the index of the operand of -c among the arguments of a
// shell, which begin at first. It returns -1 if there is none.
func scriptOperand(words []word, first int) int {
	sawC := false
	for i := first; i < len(words); i++ {
		switch text := words[i].text; {
		case words[i].hasData || text == "" || text[0] != '-' && text[0] != '+':
			if sawC {
				return i
			}
			return -1
		case text == "--rcfile" || text == "--init-file":
			i++
		case !strings.HasPrefix(text, "--"):
			sawC = sawC || strings.Contains(text, "c")
			i += strings.Count(strings.ToLower(text), "o") // Each takes the name of an option.
		}
	}
	return -1
}

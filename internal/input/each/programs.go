package each

import (
	"path"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/shell"
)

// What well-known programs do with their arguments.
const (
	// wrappers start the program that their arguments name, and pass the rest on unchanged.
	wrappers = "apptainer builtin busybox caffeinate chroot chrt command doas docker env exec find flock gtimeout " +
		"ionice kubectl nice nohup nsenter numactl podman setsid singularity srun stdbuf strace sudo taskset " +
		"time timeout unshare xargs"
	// joiners make one text of their arguments, for a shell to read.
	joiners = "adb eval mosh parallel rsh screen ssh su tmux watch"
	// textPrograms take patterns or any other text, and run none of it.
	textPrograms = "ack ag echo egrep fgrep grep pgrep printf rg tr zgrep"
	// bracePrograms have a language of their own in which braces mean something.
	bracePrograms = "ack ag awk egrep expr find gawk git grep jq mawk node perl pgrep php pwsh python python3 " +
		"rename rg ruby sed yq zgrep"
	// placeholderPrograms have placeholders of their own.
	placeholderPrograms = "fd fdfind fzf hyperfine parallel rush taskq xargs"
)

// isOneOf reports whether program, which may be a path, is among the names in list.
func isOneOf(program, list string) bool {
	return slices.Contains(strings.Fields(list), path.Base(program))
}

// word is a word of a command, without its quotes.
type word struct {
	text    string
	hasData bool
}

func wordsOf(operands []template) []word {
	words := make([]word, len(operands))
	for i, t := range operands {
		words[i] = word{t.masked(), t.has(part.isData)}
	}
	return words
}

const orUseRun = "; to run lines as commands, use taskq run"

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
		return hint.Errorf(`assign it first, as in x={}; and write '"$x"' there`+orUseRun,
			"%s would run the item as shell code", name)
	}
	return nil
}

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
	return hint.Errorf(advice+orUseRun, "%s -c would run the item as shell code", c.name)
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
		case i > 0 && isOneOf(words[0].text, textPrograms),
			isOneOf(words[0].text, wrappers) && isOneOf(words[i-1].text, textPrograms):
			continue
		case i == 0 || isOneOf(words[0].text, wrappers):
			call.takesParameters = shell.IsPOSIX(name)
		case shell.Quote(words[script].text) == words[script].text:
			continue // For an unknown program, one plain word is more likely a file than a script.
		}
		return call, true
	}
	return shellCall{}, false
}

// rejoinsArguments reports whether the words start a program that joins its arguments for another shell.
func rejoinsArguments(words []word) bool {
	return slices.ContainsFunc(words, func(w word) bool {
		isLogin := slices.Contains([]string{"-i", "-s", "-iu", "--login", "--shell"}, w.text)
		return isLogin && isOneOf(words[0].text, "sudo") || isOneOf(w.text, joiners)
	})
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

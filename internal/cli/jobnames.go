package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/input"
)

// completeJobs prints the names that Tab can offer after words, the last of
// which is being typed. It reads a jobfile, and never runs or reports anything.
func completeJobs(words []string) error {
	if len(words) < 2 || words[0] != "run" {
		return nil
	}
	before, prefix := words[1:len(words)-1], words[len(words)-1]
	line, err := findCommand("run").split(before)
	if err != nil { // The last of them may be a flag that waits for this word.
		line, _ = findCommand("run").split(before[:len(before)-1])
	}
	if slices.Contains(before, "--") && len(line.operands) > 0 {
		return nil
	}
	names := input.Peek(jobfileOf(line)).Names(prefix)
	if len(names) == 0 {
		return nil
	}
	return show(strings.Join(names, "\n") + "\n")
}

// jobfileOf returns the file of a line that the shell has not expanded yet, or "".
func jobfileOf(line commandLine) string {
	expand := func(path string) string {
		if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
			return filepath.Join(os.Getenv("HOME"), rest)
		}
		return path
	}
	for _, typed := range slices.Backward(line.flags) {
		if path, isFile := strings.CutPrefix(typed, "--file="); isFile {
			return expand(path)
		}
	}
	if len(line.operands) > 0 && input.NamesFile(expand(line.operands[0])) {
		return expand(line.operands[0])
	}
	if project := usableProject(); project != nil {
		return project.Path()
	}
	return ""
}

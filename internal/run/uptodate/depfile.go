package uptodate

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/job"
)

// Found returns the sorted paths that a job's depfile names, from its directory. One that
// is missing names none: it is among the job's outputs, so the job then runs.
func Found(j *job.Job) []string {
	if j.Depfile == "" {
		return nil
	}
	text, _ := os.ReadFile(tree.New(j.Dir, nil).Locate(tree.Unescape(j.Depfile)))
	return prerequisites(string(text))
}

// prerequisites reads rules as compilers write them for make.
func prerequisites(text string) (paths []string) {
	// Two bytes that no path holds stand for the blanks and colons that are part of one.
	text = strings.NewReplacer("\\\r\n", " ", "\\\n", " ",
		`\ `, "\x00", `\:`, "\x01", `\#`, "#", "$$", "$").Replace(text)
	restore := strings.NewReplacer("\x00", " ", "\x01", ":")
	for line := range strings.Lines(text) {
		words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\r\n", r) })
		colon := slices.IndexFunc(words, func(word string) bool { return strings.HasSuffix(word, ":") })
		if colon < 0 || strings.HasPrefix(line, "#") {
			continue
		}
		for _, word := range words[colon+1:] {
			paths = append(paths, path.Clean(restore.Replace(word)))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func escapeAll(paths []string) (patterns []string) {
	for _, name := range paths {
		patterns = append(patterns, tree.Escape(name))
	}
	return patterns
}

// touchOfFound looks for an edit, while the job ran, of a file that its new depfile names.
func (c *Check) touchOfFound(after *reading) string {
	entries, _ := after.found.without(c.outputs)
	for _, e := range entries {
		i, known := tree.Search(c.seen.found.entries, e.Path)
		if known && c.seen.found.entries[i].Stamp != e.Stamp || !known && e.Changed >= c.began.UnixNano() {
			return "input " + e.Path + " changed"
		}
	}
	return ""
}

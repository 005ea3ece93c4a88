package uptodate

import (
	"os"
	"path"
	"path/filepath"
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
	dir := tree.New(j.Dir, nil).Dir
	text, _ := os.ReadFile(dir.Locate(tree.Unescape(j.Depfile)))
	paths := prerequisites(string(text))
	for i, name := range paths {
		paths[i] = cleanIn(dir, name)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// cleanIn is path.Clean, but for a .. after a linked directory, which leads to the parent of the link's target.
func cleanIn(dir tree.Dir, name string) string {
	clean, last := path.Clean(name), strings.LastIndex(name, "/../")
	if last < 0 {
		return clean
	}
	parent, rest := name[:last+len("/..")], name[last+len("/../"):]
	target, err := filepath.EvalSymlinks(dir.Locate(parent))
	if plain, _ := filepath.EvalSymlinks(dir.Locate(path.Clean(parent))); err != nil || plain == target {
		return clean
	}
	base, _ := filepath.EvalSymlinks(dir.Locate("."))
	if relative, err := filepath.Rel(base, target); err == nil && !path.IsAbs(name) {
		target = relative
	}
	return path.Join(target, rest)
}

// prerequisites reads rules as compilers write them for make.
func prerequisites(text string) (paths []string) {
	// Two bytes that no path holds stand for the blanks and colons that are part of one.
	text = strings.NewReplacer("\\\r\n", " ", "\\\n", " ",
		`\ `, "\x00", `\:`, "\x01", `\#`, "#", "$$", "$").Replace(text)
	restore := strings.NewReplacer("\x00", " ", "\x01", ":")
	for line := range strings.Lines(text) {
		// A compiler leaves the colons in a name as they are, so one before a blank counts first.
		_, names, found := strings.Cut(strings.Join(strings.FieldsFunc(line, isBlank), " ")+" ", ": ")
		if !found {
			_, names, _ = strings.Cut(line, ":")
		}
		if strings.HasPrefix(line, "#") {
			continue
		}
		for word := range strings.FieldsFuncSeq(names, isBlank) {
			paths = append(paths, restore.Replace(word))
		}
	}
	return paths
}

func isBlank(r rune) bool { return strings.ContainsRune(" \t\r\n", r) }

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

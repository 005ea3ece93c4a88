// Package tree turns the patterns of inputs and outputs into files. It knows
// nothing of jobs, and never reads a file's contents.
//
// A pattern is a path or a doublestar glob. One that matches a directory stands
// for all files below it, and one that starts with ! leaves out what it matches,
// wherever it stands in the list. Wildcards match dot files, but pass over .git
// and .taskq.
package tree

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/taskq/taskq/internal/text/hint"
)

// File is a regular file, seen through any links. A link that leads nowhere, or
// to a directory that another link has led to, is a File with fs.ModeSymlink.
type File struct {
	// Path is clean, and relative to the set's directory unless its pattern is absolute.
	Path string
	Mode fs.FileMode
	Stamp
}

// Set is a list of patterns, ready for use.
type Set struct {
	dir                  string
	included, exclusions []pattern
}

// New takes patterns that are relative to dir. It passes over those that name a Variable.
func New(dir string, patterns []string) Set {
	set := Set{dir: dir}
	for _, text := range patterns {
		if excluded, isExclusion := strings.CutPrefix(text, "!"); isExclusion {
			set.exclusions = append(set.exclusions, parseAll(excluded)...)
		} else if Variable(text) == "" {
			set.included = append(set.included, parseAll(text)...)
		}
	}
	return set
}

// Files returns the set's files, sorted by path, and the patterns that match
// neither a file nor a directory.
func (s Set) Files() (files []File, unmatched []string, err error) {
	matched := false // by any of the patterns that one text has given so far
	for i, p := range s.included {
		w := walk{set: s, pattern: p, files: files, matched: matched}
		if err := w.start(); err != nil {
			return nil, nil, err
		}
		textGoesOn := i+1 < len(s.included) && s.included[i+1].text == p.text
		files, matched = w.files, w.matched && textGoesOn
		if !w.matched && !textGoesOn {
			unmatched = append(unmatched, p.text)
		}
	}
	return Sorted(files), unmatched, nil
}

// Visible is Files, less those in any place that cannot be read.
func (s Set) Visible() (files []File) {
	for _, p := range s.included {
		w := walk{set: s, pattern: p, files: files, lenient: true}
		_ = w.start()
		files = w.files
	}
	return Sorted(files)
}

// Sorted sorts files by path, in place, and keeps one of each.
func Sorted(files []File) []File {
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return slices.CompactFunc(files, func(a, b File) bool { return a.Path == b.Path })
}

// Contains reports whether a file with such a Path would be in the set.
func (s Set) Contains(file string) bool {
	return slices.ContainsFunc(s.included, func(p pattern) bool { return p.covers(file) && !p.passesOver(file) }) && !s.excludes(file)
}

func (s Set) excludes(file string) bool {
	return slices.ContainsFunc(s.exclusions, func(p pattern) bool { return p.covers(file) || p.matchesAnywhere(file) })
}

// Locate returns the name by which to open a file of the set.
func (s Set) Locate(file string) string {
	if s.dir == "" || filepath.IsAbs(file) {
		return file
	}
	return s.dir + "/" + file // Join would take the .. of a linked directory for its parent.
}

// Variable returns the name in a pattern $NAME or ${NAME}, which stands for no file, or "".
func Variable(pattern string) string {
	name, found := strings.CutPrefix(pattern, "$")
	if strings.HasPrefix(name, "{") && strings.HasSuffix(name, "}") {
		name = name[1 : len(name)-1]
	}
	const inNames = "_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	if !found || strings.Trim(name, inNames) != "" {
		return ""
	}
	return name
}

// Check returns what is wrong with a pattern, in words that follow its name.
func Check(pattern string) error {
	pattern = strings.TrimPrefix(pattern, "!")
	if pattern == "" || !doublestar.ValidatePattern(pattern) {
		return hint.Errorf(`give a path or a glob: close the bracket or brace, or write \ before a literal one`, "is not a valid glob")
	}
	if _, fits := writeOut(pattern); !fits {
		return hint.Errorf("give ., .. and each absolute path a pattern of its own", "has braces that stand for more than the limit of 64 KiB")
	}
	return nil
}

// Escape returns the pattern that matches just this text.
func Escape(text string) string {
	var escaped strings.Builder
	for i := range len(text) {
		if strings.IndexByte(`\*?[]{}!$`, text[i]) >= 0 {
			escaped.WriteByte('\\')
		}
		escaped.WriteByte(text[i])
	}
	return escaped.String()
}

// Unescape returns a pattern as people would name it: if it has no wildcard, as its path.
func Unescape(pattern string) string {
	if p := parse(pattern); p.glob == "" {
		return p.base
	}
	return pattern
}

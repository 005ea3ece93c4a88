// Package tree turns the patterns of inputs and outputs into sorted lists of
// files, with their modes and digests. It knows nothing of jobs.
//
// A pattern is a path or a doublestar glob. One that matches a directory stands
// for all files below it, and one that starts with ! leaves out what it matches,
// wherever it stands in the list. Wildcards match dot files, but skip .git and .taskq.
package tree

import (
	"os"
	"path"
	"slices"
	"strings"
)

// Set is a list of patterns, ready for use.
type Set struct {
	Dir
	included []inclusion
	excluded exclusions
}

// inclusion is a pattern as the user wrote it, and those that its braces stand for.
type inclusion struct {
	text     string
	patterns []pattern
}

// New takes patterns that are relative to dir. It ignores those that name a Variable.
func New(dir string, patterns []string) Set {
	set := Set{Dir: Dir{path: dir}}
	for _, text := range patterns {
		if excluded, isExclusion := strings.CutPrefix(text, "!"); isExclusion {
			for _, p := range parseAll(excluded) {
				set.excluded.add(p)
			}
		} else if Variable(text) == "" {
			set.included = append(set.included, inclusion{text, parseAll(text)})
		}
	}
	return set
}

// Listing is what a walk of a set has found. All its paths are as in File.
type Listing struct {
	// Files are sorted by path.
	Files []File
	// Unmatched holds the patterns that match neither a file nor a directory. It is empty if Err is set.
	Unmatched []string
	// Err is for the first place that could not be read. The walk goes on past it.
	Err error
	// Special is one of the paths that a File cannot describe: a pipe, a device, or one with a set-id or sticky bit.
	Special string

	// A change to the set shows in one of these. Bases are the paths that the patterns begin
	// with, which need not exist. Dirs were searched, and Links were followed from them.
	Bases, Dirs, Links []string
	// Searched has the stamps of Dirs.
	Searched []File
}

// List walks the set. It reads no file's contents.
func (s Set) List() (l Listing) {
	for _, included := range s.included {
		matched := false
		for _, p := range included.patterns {
			l.Bases = append(l.Bases, p.base)
			matched = s.walk(p, &l) || matched
		}
		if !matched {
			l.Unmatched = append(l.Unmatched, included.text)
		}
	}
	if l.Err != nil {
		l.Unmatched = nil
	}
	l.Files = Sorted(l.Files)
	return l
}

// Files is List, for a caller that watches nothing.
func (s Set) Files() (files []File, unmatched []string, err error) {
	l := s.List()
	return l.Files, l.Unmatched, l.Err
}

// IsEmpty reports whether the set has no pattern that could match a file.
func (s Set) IsEmpty() bool { return len(s.included) == 0 }

// Contains reports whether a file with such a Path would be in the set.
func (s Set) Contains(file string) bool {
	return s.anyIncluded(func(p pattern) bool { return p.covers(file) && !p.skips(file) }) && !s.excludes(file)
}

// MayOverlap reports whether a file could be in both sets, whose patterns must be absolute.
// It goes only by their text up to the first wildcard.
func (s Set) MayOverlap(other Set) bool {
	return s.anyIncluded(func(p pattern) bool {
		return other.anyIncluded(func(q pattern) bool {
			return strings.HasPrefix(p.head(), q.head()) || strings.HasPrefix(q.head(), p.head())
		})
	})
}

// LeadsInto reports whether files of the set could lie below a directory that is itself below a base.
func (s Set) LeadsInto(dir string) bool {
	leads := func(p pattern) bool {
		rest, isBelow := p.below(dir)
		return isBelow && p.leadsInto(rest)
	}
	return s.anyIncluded(leads) && !IsSkipped(path.Base(dir)) && !s.excludes(dir)
}

func (s Set) anyIncluded(test func(pattern) bool) bool {
	return slices.ContainsFunc(s.included, func(i inclusion) bool { return slices.ContainsFunc(i.patterns, test) })
}

func (s Set) excludes(file string) bool { return s.excluded.match(file) }

// Subtract returns the entries, which are sorted and relative to dir, less those in the set. It
// leaves them all if dir is not the set's own. It copies the list only if that changes.
func (s Set) Subtract(dir Dir, entries []Entry) []Entry {
	if path.Clean(dir.path) != path.Clean(s.path) {
		return entries
	}
	isIn := func(e Entry) bool { return s.Contains(e.Path) }
	hasAny := s.anyIncluded(func(p pattern) bool {
		head := p.head()
		for i, _ := Search(entries, head); i < len(entries) && strings.HasPrefix(entries[i].Path, head); i++ {
			if isIn(entries[i]) {
				return true
			}
		}
		return false
	})
	if !hasAny {
		return entries
	}
	return slices.DeleteFunc(slices.Clone(entries), isIn)
}

// MakeParents makes the directories that the set's files are to go into, as far as the patterns
// spell them out. It takes dist/** for dist, which a command may want to make itself. What it
// cannot make is left for that command to report, as is the set's own directory if that is missing.
func (s Set) MakeParents() {
	if _, err := os.Stat(s.Locate(".")); err != nil {
		return
	}
	for _, included := range s.included {
		for _, p := range included.patterns {
			dir := p.base
			if p.glob == "" || p.glob == "**" {
				dir = path.Dir(dir)
			}
			_ = os.MkdirAll(s.Locate(dir), 0o777)
		}
	}
}

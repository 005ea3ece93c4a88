package tree

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sys/unix"

	"github.com/taskq/taskq/internal/files/state"
)

// walk finds the files of one pattern. Unlike doublestar's own walk, it stays
// out of excluded directories, and names each file relative to its open
// directory, which spares the system most of the work of a stat.
type walk struct {
	set     Set
	pattern pattern
	files   []File
	matched bool
	// lenient passes over an entry that cannot be read, where the walk would end.
	lenient bool
	// places, if set, is told where the walk has been.
	places *Places
	// linked holds the directories that a link has led to. Each is entered once, so circles end.
	linked map[[2]uint64]bool
}

func (w *walk) start() error {
	base := w.pattern.base
	if w.set.excludes(base) {
		w.matched = true
		return nil
	}
	return w.visit(unix.AT_FDCWD, w.set.Locate(base), base, w.pattern.glob == "", false)
}

// visit takes in the entry name of the open directory parent.
func (w *walk) visit(parent int, name, path string, matches, isLink bool) error {
	var stat unix.Stat_t
	err := statAt(parent, name, &stat, 0)
	if isAbsent(err) {
		err = statAt(parent, name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	}
	if isAbsent(err) {
		return nil
	} else if err != nil {
		return &fs.PathError{Op: "stat", Path: w.set.Locate(path), Err: err}
	}
	w.matched = w.matched || matches
	file := File{path, fs.FileMode(stat.Mode).Perm(), Stamp{stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano(), stat.Ino}}
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFDIR:
		if !isLink || w.isFirstLinkTo(&stat) {
			return w.enter(path, matches)
		}
		file.Mode |= fs.ModeSymlink
	case unix.S_IFLNK:
		file.Mode |= fs.ModeSymlink
	case unix.S_IFREG:
	default: // A pipe or a device has no contents to compare.
		return nil
	}
	if matches {
		w.files = append(w.files, file)
	}
	return nil
}

func (w *walk) isFirstLinkTo(dir *unix.Stat_t) bool {
	id := [2]uint64{uint64(dir.Dev), dir.Ino} //nolint:unconvert // The type of Dev differs between systems.
	if w.linked == nil {
		w.linked = map[[2]uint64]bool{}
	}
	first := !w.linked[id]
	w.linked[id] = true
	return first
}

// enter visits the entries of a directory. If it is whole, all of them match.
func (w *walk) enter(path string, whole bool) error {
	// O_NONBLOCK spares the four calls with which package os would set it and take it back.
	dir, err := os.OpenFile(w.set.Locate(path), os.O_RDONLY|unix.O_DIRECTORY|unix.O_NONBLOCK, 0)
	if isAbsent(err) {
		return nil
	} else if err != nil {
		return err
	}
	defer dir.Close()
	entries, err := dir.ReadDir(-1)
	if err != nil && !isAbsent(err) {
		return err
	}
	if slices.ContainsFunc(entries, isLink) { // Which link comes first must not be left to chance.
		slices.SortFunc(entries, byName)
	}
	if w.places != nil {
		w.places.Directories = append(w.places.Directories, path)
	}
	prefix, fd := asPrefix(path), int(dir.Fd())
	w.files = slices.Grow(w.files, len(entries))
	for _, entry := range entries {
		name := entry.Name()
		child := prefix + name
		rest, _ := w.pattern.below(child)
		matches := whole || doublestar.MatchUnvalidated(w.pattern.glob, rest)
		leadsOn := !matches && (entry.IsDir() || isLink(entry)) && w.pattern.leadsInto(rest)
		if !matches && !leadsOn || isPassedOver(name) || w.set.excludes(child) {
			continue
		}
		if w.places != nil && isLink(entry) {
			w.places.Links = append(w.places.Links, child)
		}
		if err := w.visit(fd, name, child, matches, isLink(entry)); err != nil && !w.lenient {
			return err
		}
	}
	return nil
}

func asPrefix(dir string) string {
	switch dir {
	case ".":
		return ""
	case "/":
		return dir
	}
	return dir + "/"
}

func statAt(parent int, name string, stat *unix.Stat_t, flags int) error {
	for {
		if err := unix.Fstatat(parent, name, stat, flags); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

func isPassedOver(name string) bool { return name == ".git" || name == state.DirName }
func isLink(entry fs.DirEntry) bool { return entry.Type()&fs.ModeSymlink != 0 }
func byName(a, b fs.DirEntry) int   { return strings.Compare(a.Name(), b.Name()) }

func isAbsent(err error) bool {
	return err != nil && (errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP))
}

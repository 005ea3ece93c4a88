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

// walk adds the files of one pattern to a listing. Unlike doublestar's own walk, it
// stays out of excluded directories, and names each file relative to its open
// directory, which spares the system most of the work of a stat.
type walk struct {
	*Listing
	set     Set
	pattern pattern
	matched bool
	// linked holds the directories that a link has led to. Each is entered once, so cycles end.
	linked map[[2]uint64]bool
}

// walk reports whether the pattern matches a file or a directory.
func (s Set) walk(p pattern, into *Listing) (matched bool) {
	if s.excludes(p.base) {
		return true
	}
	w := walk{Listing: into, set: s, pattern: p}
	w.visit(unix.AT_FDCWD, s.Locate(p.base), p.base, p.glob == "", false)
	return w.matched
}

// fail keeps the first error. A file that has gone since it was listed is none.
func (w *walk) fail(err error) {
	if w.Err == nil && !isAbsent(err) {
		w.Err = err
	}
}

// visit lists the entry name of the open directory parent.
func (w *walk) visit(parent int, name, path string, matches, isLink bool) {
	var stat unix.Stat_t
	err := statAt(parent, name, &stat, 0)
	if isAbsent(err) {
		err = statAt(parent, name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	}
	if err != nil {
		w.fail(&fs.PathError{Op: "stat", Path: w.set.Locate(path), Err: err})
		return
	}
	w.matched = w.matched || matches
	if matches && isSpecial(&stat) {
		w.Special = path
	}
	file := File{path, fs.FileMode(stat.Mode).Perm(), Stamp{stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano(), stat.Ino}}
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFDIR:
		if !isLink || w.isFirstLinkTo(&stat) {
			w.Searched = append(w.Searched, file)
			w.enter(path, matches)
			return
		}
		file.Mode |= fs.ModeSymlink
	case unix.S_IFLNK:
		file.Mode |= fs.ModeSymlink
	case unix.S_IFREG:
	default: // A pipe or a device has no contents to compare.
		return
	}
	if matches {
		w.Files = append(w.Files, file)
	}
}

func isSpecial(stat *unix.Stat_t) bool {
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFREG, unix.S_IFLNK:
		return stat.Mode&(unix.S_ISUID|unix.S_ISGID) != 0
	case unix.S_IFDIR: // It inherits the bit for a group from its parent.
		return stat.Mode&unix.S_ISVTX != 0
	}
	return true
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
func (w *walk) enter(path string, whole bool) {
	// O_NONBLOCK spares the four calls with which package os would set it and take it back.
	dir, err := os.OpenFile(w.set.Locate(path), os.O_RDONLY|unix.O_DIRECTORY|unix.O_NONBLOCK, 0)
	if err != nil {
		w.fail(err)
		return
	}
	defer dir.Close()
	entries, err := dir.ReadDir(-1)
	w.fail(err)
	if slices.ContainsFunc(entries, isLink) { // The order decides which link to a directory is followed.
		slices.SortFunc(entries, byName)
	}
	w.Dirs = append(w.Dirs, path)
	prefix, fd := asPrefix(path), int(dir.Fd())
	w.Files = slices.Grow(w.Files, len(entries))
	for _, entry := range entries {
		name := entry.Name()
		child := prefix + name
		rest, _ := w.pattern.below(child)
		matches := whole || doublestar.MatchUnvalidated(w.pattern.glob, rest)
		leadsOn := !matches && (entry.IsDir() || isLink(entry)) && w.pattern.leadsInto(rest)
		if !matches && !leadsOn || IsSkipped(name) || w.set.excludes(child) {
			continue
		}
		if isLink(entry) {
			w.Links = append(w.Links, child)
		}
		w.visit(fd, name, child, matches, isLink(entry))
	}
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

// IsSkipped reports whether wildcards pass over the entries with this name.
func IsSkipped(name string) bool { return name == ".git" || name == state.DirName }

func isLink(entry fs.DirEntry) bool { return entry.Type()&fs.ModeSymlink != 0 }
func byName(a, b fs.DirEntry) int   { return strings.Compare(a.Name(), b.Name()) }

func isAbsent(err error) bool {
	return err != nil && (errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP))
}

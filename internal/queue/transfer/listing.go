package transfer

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/files/tree"
)

// listing gathers what is to be sent from under a root. All its paths are real: it lists
// a link as a link, and what lies behind one at its own place.
type listing struct {
	root  *os.Root
	files []tree.File
	dirs  map[string]fs.FileMode
	// links has the target of each.
	links map[string]string
	// resolved remembers the results of resolve.
	resolved map[string]string
}

func newListing(root *os.Root) *listing {
	return &listing{
		root: root, dirs: map[string]fs.FileMode{}, links: map[string]string{}, resolved: map[string]string{},
	}
}

// include adds what the patterns match.
func (l *listing) include(patterns []string) error {
	set := tree.New(l.root.Name(), patterns)
	found := set.List()
	for _, file := range found.Files {
		name, err := l.resolve(file.Path)
		if err != nil {
			return err
		}
		if file.Mode&fs.ModeSymlink != 0 {
			l.addDir(name)
		} else {
			file.Path = name
			l.files = append(l.files, file)
		}
	}
	for _, dir := range found.Dirs {
		if !set.Contains(dir) {
			continue
		}
		name, err := l.resolve(dir)
		if err != nil {
			return err
		}
		l.addDir(name)
	}
	return found.Err
}

// addDir reports whether name is a directory, and if so adds it.
func (l *listing) addDir(name string) bool {
	info, err := l.root.Lstat(name)
	if err != nil || !info.IsDir() {
		return false
	}
	if name != "." {
		l.dirs[name] = info.Mode().Perm()
	}
	return true
}

// resolve returns the real path of name, which need not exist, and adds the links on the way there.
func (l *listing) resolve(name string) (string, error) {
	if resolved, known := l.resolved[name]; known || name == "." {
		return cmp.Or(resolved, name), nil
	}
	resolved, err := l.resolve(path.Dir(name))
	if err != nil {
		return "", err
	}
	link := path.Join(resolved, path.Base(name))
	l.resolved[name] = link // This also ends a cycle of links.
	target, isLink := l.targetOf(link)
	if !isLink {
		return link, nil
	}
	l.links[link] = target
	if _, err := l.root.Stat(link); errors.Is(tree.Explain(link, err), tree.ErrEscapes) {
		if _, absent := os.Stat(l.locate(link)); absent == nil {
			return "", tree.Explain(link, err)
		}
		target = path.Base(link) // It leads nowhere, so there is nothing more to send.
	}
	for part := range strings.SplitSeq(target, "/") {
		if resolved, err = l.resolve(path.Join(".", path.Join("/", resolved, part))); err != nil {
			return "", err
		}
	}
	l.resolved[name] = resolved
	return resolved, nil
}

func (l *listing) locate(name string) string { return filepath.Join(l.root.Name(), name) }

func (l *listing) targetOf(name string) (target string, isLink bool) {
	target, err := os.Readlink(l.locate(name))
	return target, err == nil
}

// finish must follow the last include. It checks the limits before any file is read.
func (l *listing) finish() error {
	l.files = tree.Sorted(l.files)
	return checkTree(l.files, slices.AppendSeq(slices.Collect(maps.Keys(l.dirs)), maps.Keys(l.links)))
}

// isAsListed reports whether the file or link at a real path is still what the listing found there, if anything.
func (l *listing) isAsListed(name string) bool {
	if target, wasLink := l.links[name]; wasLink {
		now, _ := l.targetOf(name)
		return now == target
	}
	info, err := l.root.Lstat(name)
	i, wasFile := slices.BinarySearchFunc(l.files, name, func(f tree.File, name string) int {
		return strings.Compare(f.Path, name)
	})
	if !wasFile {
		return err != nil || info.IsDir()
	}
	return err == nil && info.Size() == l.files[i].Size && info.ModTime().UnixNano() == l.files[i].Modified
}

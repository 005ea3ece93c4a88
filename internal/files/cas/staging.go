package cas

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/taskq/taskq/internal/files/state"
	"github.com/taskq/taskq/internal/files/tree"
)

// incoming holds the staging directories. No wildcard matches what is in it.
const incoming = state.DirName + "/incoming"

// Staging is a tree that has been fetched and verified, and is ready to replace files in a root.
type Staging struct {
	root     *os.Root
	Manifest Manifest
	// dir holds each file under its index. It is locked, so one that is not was left by a killed process.
	dir  string
	lock *os.File
	// undo has a step for each change that Install has made.
	undo []func() error
}

// Stage fetches a tree, and changes none of root's own files. All its files get the
// present time, by this machine's clock. Call Close, with or without Install.
func Stage(ctx context.Context, root *os.Root, m Manifest, from Source) (*Staging, error) {
	s := &Staging{root: root, Manifest: m, dir: incoming + "/" + rand.Text()}
	if err := s.makeDir(); err != nil {
		return nil, tree.Explain(incoming, err)
	}
	contents, now := from(ctx, m.blobs()...), tree.Stamp{Modified: time.Now().UnixNano()}
	for i, file := range m.Files {
		fill := func(to *os.File) error { return blobOf(file).Copy(ctx, to, contents) }
		if err := create(root, tree.File{Path: s.staged(i), Mode: file.Mode, Stamp: now}, fill); err != nil {
			s.Close()
			return nil, tree.Explain(file.Path, err)
		}
	}
	return s, nil
}

func (s *Staging) staged(i int) string { return s.dir + "/" + strconv.Itoa(i) }

// makeDir also removes the staging directories that killed processes have left.
func (s *Staging) makeDir() error {
	if _, err := s.root.Stat(incoming); err != nil {
		if err := errors.Join(state.In(s.root.Name()).Create(), s.root.MkdirAll(incoming, 0o777)); err != nil {
			return err
		}
	}
	// This lock keeps others from removing a directory that is made and not yet locked.
	parent, err := s.root.Open(incoming)
	if err != nil {
		return err
	}
	defer parent.Close()
	if err := syscall.Flock(int(parent.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	others, _ := parent.Readdirnames(-1) // The next Stage tries again.
	for _, other := range others {
		if lock, _ := tryLock(s.root.Open(incoming + "/" + other)); lock != nil {
			_ = s.root.RemoveAll(incoming + "/" + other)
			lock.Close()
		}
	}
	if err := s.root.Mkdir(s.dir, 0o700); err != nil {
		return err
	}
	s.lock, err = tryLock(s.root.Open(s.dir))
	return err
}

// Install makes every change of the manifest, or else leaves all as they were.
func (s *Staging) Install() error {
	err := s.installEach()
	if err != nil {
		for _, step := range slices.Backward(s.undo) {
			_ = step() // The error that matters is the first.
		}
	}
	return err
}

func (s *Staging) installEach() error {
	m := s.Manifest
	for i, name := range deepestFirst(m.Removed) {
		if err := s.remove(name, s.staged(i)+".removed"); err != nil {
			return tree.Explain(name, err)
		}
	}
	for _, dir := range m.Dirs {
		if err := s.makeDirs(dir); err != nil {
			return tree.Explain(dir, err)
		}
	}
	for i, file := range m.Files {
		if err := s.replace(file.Path, s.staged(i)); errors.Is(err, syscall.EXDEV) {
			return fmt.Errorf("%s is not on the file system of %s", file.Path, state.DirName)
		} else if err != nil {
			return tree.Explain(file.Path, err)
		}
	}
	if err := s.installLinks(); err != nil {
		return err
	}
	return m.setModes(s.root)
}

// installLinks refuses one that leads out of the root, which shows only when all are in place.
func (s *Staging) installLinks() error {
	links := slices.Sorted(maps.Keys(s.Manifest.Links))
	for i, link := range links {
		staged := s.staged(i) + ".link"
		err := s.root.Symlink(s.Manifest.Links[link], staged)
		if err == nil {
			err = s.replace(link, staged)
		}
		if err != nil {
			return tree.Explain(link, err)
		}
	}
	for _, link := range links {
		if _, err := s.root.Stat(link); errors.Is(tree.Explain(link, err), tree.ErrEscapes) {
			return tree.Explain(link, err)
		}
	}
	return nil
}

// remove keeps a file under another name until Close. It leaves a directory that still holds something.
func (s *Staging) remove(name, kept string) error {
	info, err := s.root.Lstat(name)
	switch {
	case err != nil:
		return err
	case !info.IsDir():
		s.undo = append(s.undo, func() error { return s.root.Rename(kept, name) })
		return s.root.Rename(name, kept)
	case s.root.Remove(name) == nil:
		s.undo = append(s.undo, func() error { return s.root.Mkdir(name, info.Mode().Perm()) })
	}
	return nil
}

func (s *Staging) makeDirs(dir string) error {
	if _, err := s.root.Stat(dir); !errors.Is(err, fs.ErrNotExist) || dir == "." {
		return err
	}
	if err := s.makeDirs(path.Dir(dir)); err != nil {
		return err
	}
	s.undo = append(s.undo, func() error { return s.root.Remove(dir) })
	// A private directory is never open to others. Unlike Mkdir, this succeeds if another has just made it.
	return s.root.MkdirAll(dir, cmp.Or(s.Manifest.Modes[dir], 0o777)|0o700)
}

// replace saves the old file as a hard link, so that name is never missing.
func (s *Staging) replace(name, staged string) error {
	if err := s.makeDirs(path.Dir(name)); err != nil {
		return err
	}
	old := staged + ".old"
	restore := func() error { return s.root.Rename(old, name) }
	switch info, err := s.root.Lstat(name); {
	case errors.Is(err, fs.ErrNotExist):
		restore = func() error { return s.root.Remove(name) }
	case err != nil:
		return err
	case info.IsDir():
		return syscall.EISDIR
	case s.root.Link(name, old) != nil: // Not every file system has hard links.
		if err := s.root.Rename(name, old); err != nil {
			return err
		}
	}
	s.undo = append(s.undo, restore)
	return s.root.Rename(staged, name)
}

// Close removes what has not been installed, and the files that were replaced.
func (s *Staging) Close() {
	_ = s.root.RemoveAll(s.dir) // The next Stage removes what stays.
	s.lock.Close()
}

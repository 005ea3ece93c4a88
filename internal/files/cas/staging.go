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
	"strings"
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
	// dir holds the staged files. It is locked, so one that is not was left by a killed process.
	dir  string
	lock *os.File
	// newDirs has the staged copy of each topmost directory that the root lacks. The files
	// below one are staged in it, so that one rename puts them all in place.
	newDirs map[string]string
	// undo has a step for each change that Install has made.
	undo []func() error
}

// Stage writes a tree, fetching what is not held, and changes none of root's own files. The files get the present
// time, by this machine's clock, a nanosecond apart; Manifest has those. Call Close, with or without Install.
func Stage(ctx context.Context, root *os.Root, m Manifest, held Held, from Source) (*Staging, error) {
	m.Files = slices.Clone(m.Files)
	s := &Staging{root: root, Manifest: m, dir: incoming + "/" + rand.Text(), newDirs: map[string]string{}}
	if err := s.makeDir(); err != nil {
		return nil, tree.Explain(incoming, err)
	}
	err := s.stageDirs()
	if err == nil {
		err = s.stageFiles(ctx, held, from)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Staging) stageDirs() error {
	for i, dir := range slices.Sorted(slices.Values(s.Manifest.Dirs)) {
		staged, top := s.inNewDir(dir)
		if top == "" {
			if _, err := s.root.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
				continue
			}
			staged = s.staged(i) + ".dir"
			s.newDirs[dir] = staged
		}
		if err := s.root.MkdirAll(staged, s.firstMode(dir)); err != nil {
			return tree.Explain(dir, err)
		}
	}
	return nil
}

func (s *Staging) stageFiles(ctx context.Context, held Held, from Source) error {
	isHeld := func(blob Blob) bool {
		contents, found := held[blob.Digest]
		return found && int64(len(contents)) == blob.Size
	}
	fetched := from(ctx, slices.DeleteFunc(s.Manifest.blobs(), isHeld)...)
	into, now := creator{root: s.root}, time.Now().UnixNano()
	defer into.close()
	for i := range s.Manifest.Files {
		file := &s.Manifest.Files[i]
		file.Modified = now + int64(i)
		staged := file.File
		staged.Path, _ = s.stagedFile(i)
		fill := func(to *os.File) error {
			if !isHeld(blobOf(*file)) {
				return blobOf(*file).Copy(ctx, to, fetched)
			}
			_, err := to.Write(held[file.Digest])
			return err
		}
		if err := into.create(staged, fill); err != nil {
			return tree.Explain(file.Path, err)
		}
	}
	return nil
}

func (s *Staging) staged(i int) string { return s.dir + "/" + strconv.Itoa(i) }

// stagedFile returns where a file of the manifest is staged, and the one of newDirs that it is in, if any.
func (s *Staging) stagedFile(i int) (staged, top string) {
	staged, top = s.inNewDir(s.Manifest.Files[i].Path)
	return cmp.Or(staged, s.staged(i)), top
}

// inNewDir is stagedFile for any path. It returns nothing for one that is in none of newDirs.
func (s *Staging) inNewDir(name string) (staged, top string) {
	for top = name; top != path.Dir(top); top = path.Dir(top) {
		if staged, isNew := s.newDirs[top]; isNew {
			return staged + strings.TrimPrefix(name, top), top
		}
	}
	return "", ""
}

// firstMode is what a directory has until setModes. A private one is never open to others.
func (s *Staging) firstMode(dir string) fs.FileMode {
	return cmp.Or(s.Manifest.Modes[dir], 0o777) | 0o700
}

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
	for _, name := range slices.AppendSeq(slices.Clone(m.Removed), maps.Keys(m.Modes)) {
		s.makeWritable(name)
	}
	for i, name := range deepestFirst(m.Removed) {
		if err := s.remove(name, s.staged(i)+".removed"); err != nil {
			return tree.Explain(name, err)
		}
	}
	moved := map[string]bool{}
	for dir, staged := range s.newDirs {
		moved[dir] = s.moveDir(dir, staged)
	}
	for _, dir := range m.Dirs {
		if err := s.makeDirs(dir); err != nil {
			return tree.Explain(dir, err)
		}
	}
	for i, file := range m.Files {
		staged, top := s.stagedFile(i)
		if moved[top] {
			continue
		}
		if err := s.replace(file.Path, staged, s.staged(i)+".old"); errors.Is(err, syscall.EXDEV) {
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

// makeWritable is for a path that is to be removed or to get its mode, and may be a read-only directory.
func (s *Staging) makeWritable(name string) {
	info, err := s.root.Lstat(name)
	if err == nil && info.IsDir() && info.Mode()&0o200 == 0 && s.root.Chmod(name, info.Mode()|0o200) == nil {
		s.undo = append(s.undo, func() error { return s.root.Chmod(name, info.Mode()) })
	}
}

// moveDir fails if the directory has been made meanwhile. Its files then go one by one, which reports any fault.
func (s *Staging) moveDir(dir, staged string) (moved bool) {
	if s.makeDirs(path.Dir(dir)) != nil {
		return false
	}
	if _, err := s.root.Lstat(dir); err == nil || s.root.Rename(staged, dir) != nil {
		return false
	}
	s.undo = append(s.undo, func() error { return s.root.Rename(dir, staged) })
	return true
}

// installLinks refuses one that leads out of the root, which shows only when all are in place.
func (s *Staging) installLinks() error {
	links := slices.Sorted(maps.Keys(s.Manifest.Links))
	for i, link := range links {
		staged := s.staged(i) + ".link"
		err := s.root.Symlink(s.Manifest.Links[link], staged)
		if err == nil {
			err = s.replace(link, staged, staged+".old")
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
	return s.root.MkdirAll(dir, s.firstMode(dir)) // Unlike Mkdir, this succeeds if another has just made it.
}

// replace saves the file that is there as the hard link old, so that name is never missing.
func (s *Staging) replace(name, staged, old string) error {
	if err := s.makeDirs(path.Dir(name)); err != nil {
		return err
	}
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

// RemoveStagingDir takes back the directory that Stage has made in root, unless it is in use or holds anything else.
func RemoveStagingDir(root string) {
	if os.Remove(path.Join(root, incoming)) == nil {
		state.In(root).RemoveIfEmpty()
	}
}

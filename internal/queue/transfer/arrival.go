package transfer

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/taskq/taskq/internal/files/state"
	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/queue"
)

// incoming is where outputs gather, out of sight of every wildcard.
const incoming = state.DirName + "/incoming"

// arrival is a job's outputs on the submitter, before they are put in their places.
type arrival struct {
	root *os.Root
	manifest
	// dir holds each file under its number. It is locked, so that one which a killed taskq left can be told.
	dir  string
	lock *os.File
}

// receive fetches what a worker offers, if all of it is among the outputs.
func receive(ctx context.Context, worker peer, offer queue.Content, root *os.Root, outputs []string) (*arrival, error) {
	offered, err := worker.fetchManifest(ctx, offer)
	if err != nil {
		return nil, err
	}
	declared := tree.New("", outputs)
	for _, name := range offered.paths() {
		if !declared.Contains(name) || isPassedOver(name, outputs) {
			return nil, fmt.Errorf("%s is not among them", name)
		}
	}
	a := &arrival{root: root, manifest: offered}
	err = a.makeDir()
	if err == nil {
		err = a.fetch(ctx, worker)
	}
	if err != nil {
		a.discard()
		return nil, err
	}
	return a, nil
}

// isPassedOver reports whether the path is in a directory that no wildcard enters, and that no pattern names.
func isPassedOver(name string, patterns []string) bool {
	for part := range strings.SplitSeq(name, "/") {
		names := func(pattern string) bool {
			return pattern[0] != '!' && slices.Contains(strings.Split(pattern, "/"), part)
		}
		if (strings.EqualFold(part, ".git") || strings.EqualFold(part, state.DirName)) && !slices.ContainsFunc(patterns, names) {
			return true
		}
	}
	return false
}

func (a *arrival) makeDir() error {
	if _, err := a.root.Stat(incoming); err != nil {
		if err := errors.Join(state.In(a.root.Name()).Create(), a.root.MkdirAll(incoming, 0o777)); err != nil {
			return explain(incoming, err)
		}
	}
	// This lock keeps a sweep from finding a directory that is made and not yet locked.
	parent, err := a.root.Open(incoming)
	if err != nil {
		return explain(incoming, err)
	}
	defer parent.Close()
	if err := syscall.Flock(int(parent.Fd()), syscall.LOCK_EX); err != nil {
		return explain(incoming, err)
	}
	others, _ := parent.Readdirnames(-1) // The next job sweeps again.
	for _, other := range others {
		if lock, _ := tryLock(a.root.Open(incoming + "/" + other)); lock != nil {
			_ = a.root.RemoveAll(incoming + "/" + other)
			lock.Close()
		}
	}
	a.dir = incoming + "/" + queue.NewID()
	if err := a.root.Mkdir(a.dir, 0o700); err != nil {
		return explain(incoming, err)
	}
	a.lock, err = tryLock(a.root.Open(a.dir))
	return err
}

func (a *arrival) staged(i int) string { return a.dir + "/" + strconv.Itoa(i) }

// fetch gives all the files one time, by this machine's clock.
func (a *arrival) fetch(ctx context.Context, worker peer) error {
	contents := make([]queue.Content, len(a.Files))
	for i, file := range a.Files {
		contents[i] = file.content()
	}
	download, now := worker.download(ctx, contents...), time.Now().UnixNano()
	for i, file := range a.Files {
		staged := entry{Path: queue.Text(a.staged(i)), Mode: file.Mode, Modified: now}
		if err := writeFile(a.root, staged, func(to *os.File) error { return download.copyTo(to, contents[i]) }); err != nil {
			return explain(string(file.Path), err)
		}
	}
	return nil
}

// install puts every file in its place, or else leaves all as they were.
func (a *arrival) install() error {
	var undo []func() error
	err := a.installEach(&undo)
	if err != nil {
		for _, step := range slices.Backward(undo) {
			_ = step() // The error that matters is the first.
		}
	}
	return err
}

func (a *arrival) installEach(undo *[]func() error) error {
	for _, dir := range a.Dirs {
		if err := a.makeDirs(string(dir), undo); err != nil {
			return explain(string(dir), err)
		}
	}
	for i, file := range a.Files {
		name := string(file.Path)
		err := a.makeDirs(path.Dir(name), undo)
		if err == nil {
			err = a.replace(name, a.staged(i), undo)
		}
		if errors.Is(err, syscall.EXDEV) {
			return fmt.Errorf("%s is not on the file system of %s", name, state.DirName)
		} else if err != nil {
			return explain(name, err)
		}
	}
	return nil
}

func (a *arrival) makeDirs(dir string, undo *[]func() error) error {
	if _, err := a.root.Stat(dir); !errors.Is(err, fs.ErrNotExist) || dir == "." {
		return err
	}
	if err := a.makeDirs(path.Dir(dir), undo); err != nil {
		return err
	}
	*undo = append(*undo, func() error { return a.root.Remove(dir) })
	return a.root.MkdirAll(dir, 0o777) // Unlike Mkdir, it lets another job be first.
}

// replace keeps the old file under a second name, so that its own is never without a file.
func (a *arrival) replace(name, staged string, undo *[]func() error) error {
	old := staged + ".old"
	restore := func() error { return a.root.Rename(old, name) }
	switch info, err := a.root.Lstat(name); {
	case errors.Is(err, fs.ErrNotExist):
		restore = func() error { return a.root.Remove(name) }
	case err != nil:
		return err
	case info.IsDir():
		return syscall.EISDIR
	case a.root.Link(name, old) != nil: // Not every file system has hard links.
		if err := a.root.Rename(name, old); err != nil {
			return err
		}
	}
	*undo = append(*undo, restore)
	return a.root.Rename(staged, name)
}

// discard may be called on nil.
func (a *arrival) discard() {
	if a == nil || a.lock == nil {
		return
	}
	_ = a.root.RemoveAll(a.dir) // What stays is swept by the next arrival.
	a.lock.Close()
}

package transfer

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/taskq/taskq/internal/files/cas"
)

// Isolation is both ends of a transfer on one machine, with no queue between them.
type Isolation struct {
	// Dir is where the command is to run.
	Dir string

	// temporary lies outside the project, since many programs look for files in the directories above theirs.
	// It stays locked, which tells it from one whose process was killed.
	temporary *os.File
	bundle    *Bundle
	workspace Workspace
	discard   bool
}

// Isolate makes a directory that holds only the order's files. Call Close when the command has ended.
func Isolate(ctx context.Context, order *Order) (*Isolation, error) {
	sweepOnce.Do(removeAbandoned)
	temporary, err := makeLocked()
	if err != nil {
		return nil, err
	}
	i := &Isolation{temporary: temporary, bundle: &Bundle{submitter: &isolations, offered: offered{}}}
	if err := i.fill(ctx, order); err != nil {
		i.Close()
		return nil, err
	}
	return i, nil
}

// isolations has no store. All isolations share its hasher, and its lock on installing.
var isolations Submitter

func (i *Isolation) fill(ctx context.Context, order *Order) error {
	dir, m, err := i.bundle.list(ctx, order)
	if err != nil {
		return err
	}
	store := cas.New(i.temporary.Name(), 0)
	defer store.Close()
	w := &i.workspace
	if w.root, err = store.TempDir(); err != nil {
		return err
	}
	w.Dir, i.discard = dir, order.discards()
	err = w.checkout(ctx, store, m.Manifest, i.bundle.offered.source)
	i.Dir = w.Dir
	return err
}

// Finish brings back what a command that has succeeded did to its outputs.
func (i *Isolation) Finish(ctx context.Context) error {
	if i.discard {
		return nil
	}
	contents := offered{}
	m, err := i.workspace.listChanges(ctx, contents, i.bundle.outputs)
	if err != nil {
		return err
	}
	staging, err := i.bundle.stage(ctx, m, contents.source)
	if staging == nil {
		return err
	}
	defer staging.Close()
	return i.bundle.install(staging)
}

// Close removes the directory.
func (i *Isolation) Close() {
	i.bundle.Close()
	_ = i.workspace.Close() // What stays is in the system's temporary directory.
	_ = cas.RemoveAll(i.temporary.Name())
	i.temporary.Close()
}

const isolationPrefix = "taskq-isolated-"

var sweepOnce sync.Once

func makeLocked() (*os.File, error) {
	name, err := os.MkdirTemp("", isolationPrefix)
	if err != nil {
		return nil, err
	}
	dir, err := os.Open(name)
	if err == nil {
		_ = syscall.Flock(int(dir.Fd()), syscall.LOCK_EX) // Where there are no locks, nothing is swept either.
	}
	return dir, err
}

// removeAbandoned removes this user's isolations that are not locked. An empty one may be about to be.
func removeAbandoned() {
	entries, _ := os.ReadDir(os.TempDir()) // What cannot be listed stays.
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), isolationPrefix) {
			continue
		}
		dir, err := os.OpenFile(filepath.Join(os.TempDir(), entry.Name()), syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
		if err != nil {
			continue
		}
		var stat syscall.Stat_t
		isOurs := syscall.Fstat(int(dir.Fd()), &stat) == nil && int(stat.Uid) == os.Geteuid()
		names, _ := dir.Readdirnames(1)
		if isOurs && len(names) > 0 && syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
			_ = cas.RemoveAll(dir.Name())
		}
		dir.Close()
	}
}

// source is a cas.Source of what has been offered.
func (o offered) source(_ context.Context, blobs ...cas.Blob) io.Reader {
	contents := make([]io.Reader, len(blobs))
	for i, blob := range blobs {
		contents[i] = io.NewSectionReader(o[blob.Digest.String()], 0, blob.Size)
	}
	return io.MultiReader(contents...)
}

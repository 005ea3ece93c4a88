// Package cas keeps the contents of files by their digests, and puts trees of
// files in place. It checks all that it takes in against its digest, and writes
// through an os.Root, so never outside it. It knows nothing of jobs or queues.
package cas

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/files/tree"
)

// Blob names the contents of a file.
type Blob struct {
	Digest tree.Digest
	Size   int64
}

func blobOf(file tree.Entry) Blob { return Blob{file.Digest, file.Size} }

// ErrDamaged is for contents that are not those of their Blob.
var ErrDamaged = errors.New("what arrived does not match its hash")

// Copy copies the blob's contents, which come next in from, and checks them.
func (b Blob) Copy(ctx context.Context, to io.Writer, from io.Reader) error {
	digest, size, err := tree.Copy(ctx, to, io.LimitReader(from, b.Size))
	if err == nil && b != (Blob{digest, size}) {
		return ErrDamaged
	}
	return err
}

// Source returns the contents of some blobs, one after the other.
type Source func(ctx context.Context, blobs ...Blob) io.Reader

// Held is contents that are in memory, and have been checked against their digests.
type Held map[tree.Digest][]byte

// Opener returns the contents of one blob.
type Opener func(Blob) (io.ReadCloser, error)

// Manifest lists a tree of files, by paths that are relative to its root.
type Manifest struct {
	Files []tree.Entry
	// Dirs are to exist even if no file is in them.
	Dirs []string
	// Modes has the permissions of those of Dirs that are to get any.
	Modes map[string]fs.FileMode
	// Links has the target of each symbolic link.
	Links map[string]string
	// Removed are the files, links and directories that Install is to remove first.
	Removed []string
}

// Replaces returns the paths that Install would write or remove, other than those of Dirs.
func (m Manifest) Replaces() []string {
	paths := slices.AppendSeq(slices.Clone(m.Removed), maps.Keys(m.Links))
	for _, file := range m.Files {
		paths = append(paths, file.Path)
	}
	return paths
}

// deepestFirst orders paths so that a directory comes after all that is in it.
func deepestFirst(paths []string) []string {
	return slices.SortedFunc(slices.Values(paths), func(a, b string) int { return strings.Compare(b, a) })
}

// setModes comes last, since a directory's permissions may forbid writing in it.
func (m Manifest) setModes(root *os.Root) error {
	for _, dir := range deepestFirst(m.Dirs) {
		if mode, known := m.Modes[dir]; known {
			if err := root.Chmod(dir, mode); err != nil {
				return tree.Explain(dir, err)
			}
		}
	}
	return nil
}

func (m Manifest) blobs() []Blob {
	blobs := make([]Blob, len(m.Files))
	for i, file := range m.Files {
		blobs[i] = blobOf(file)
	}
	return blobs
}

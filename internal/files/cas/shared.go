package cas

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/taskq/taskq/internal/files/tree"
)

// This file has what any number of processes may do with one store at once. Each file is
// renamed into place whole, and its modification time is that of its last use.

// Open returns a blob's contents, which the caller is to check, as Blob.Copy does.
func (s *Store) Open(blob Blob) (io.ReadCloser, error) {
	path := s.dir.pathOf(blob.Digest)
	markUsed(path)
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // The flag spares package os four calls.
}

// Has reports whether the store has a file for the blob.
func (s *Store) Has(blob Blob) bool { return !s.dir.modified(blob).IsZero() }

// Put stores a blob, unless it is there already.
func (s *Store) Put(ctx context.Context, blob Blob, open Opener) error {
	if s.Has(blob) {
		markUsed(s.dir.pathOf(blob.Digest))
		return nil
	}
	from, err := open(blob)
	if err != nil {
		return err
	}
	defer from.Close()
	return s.write(s.dir.pathOf(blob.Digest), blob.Size, func(to io.Writer) error { return blob.Copy(ctx, to, from) })
}

// DropDamaged removes those of the blobs that do not match their digests.
func (s *Store) DropDamaged(ctx context.Context, blobs []Blob) {
	for _, blob := range blobs {
		if !s.dir.holds(ctx, blob) && ctx.Err() == nil {
			_ = os.Remove(s.dir.pathOf(blob.Digest)) // It may be missing.
		}
	}
}

// Entry returns what PutEntry has stored under the key, or nil. The caller is to check it.
func (s *Store) Entry(key tree.Digest) []byte {
	path := s.dir.pathOfEntry(key)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	markUsed(path)
	return data
}

// PutEntry stores data that is found by a key, and not by its digest. It is dropped before the blobs that it names.
func (s *Store) PutEntry(key tree.Digest, data []byte, names ...Blob) error {
	err := s.write(s.dir.pathOfEntry(key), int64(len(data)), func(to io.Writer) error {
		_, err := to.Write(data)
		return err
	})
	for _, blob := range names {
		markUsed(s.dir.pathOf(blob.Digest))
	}
	return err
}

func markUsed(path string) {
	_ = os.Chtimes(path, time.Time{}, time.Now()) // At worst it is dropped too soon.
}

func (s *Store) write(path string, size int64, fill func(io.Writer) error) error {
	dir, err := s.Dir()
	if err != nil {
		return err
	}
	file, err := os.CreateTemp(s.dir.blobs(), partial)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(filepath.Join(dir, blobsDir), 0o700); err == nil {
			file, err = os.CreateTemp(s.dir.blobs(), partial)
		}
	}
	if err != nil {
		return err
	}
	if err = errors.Join(fill(file), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		os.Remove(file.Name())
		return err
	}
	s.written.Add(max(size, blockSize))
	return nil
}

// Dir is where the store is, or will be.
func (s *Store) Dir() (string, error) { return s.dir.parent() }

// Limit is the most bytes that the store keeps.
func (s *Store) Limit() int64 { return s.limit }

// Size returns the number of bytes that the store holds.
func (s *Store) Size() (size int64) {
	for _, file := range s.dir.files() {
		size += max(file.Size(), blockSize)
	}
	return size
}

// Trim drops what was used longest ago, until the store is within its limit. It does nothing
// unless this process has written to it, and lists the store only if a running total says so.
func (s *Store) Trim() {
	written := s.written.Swap(0)
	if written == 0 {
		return
	}
	s.updateTotal(func(total int64, known bool) int64 {
		if known && total+written <= s.limit {
			return total + written
		}
		return s.shrinkTo(s.limit)
	})
}

// TrimIfDue is Trim for a process that goes on writing. It waits for a sixteenth of the limit.
func (s *Store) TrimIfDue() {
	if s.written.Load() >= s.limit/16 {
		s.Trim()
	}
}

// Clear removes all blobs and entries.
func (s *Store) Clear() error {
	dir, err := s.Dir()
	if err != nil {
		return err
	}
	s.dir.adoptOldBlobs()
	for _, file := range s.dir.files() {
		if err := os.Remove(filepath.Join(s.dir.blobs(), file.Name())); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	_ = os.Remove(filepath.Join(dir, totalFile)) // One that is too high only costs a listing.
	return nil
}

// updateTotal changes the running total of the store's size, under a lock.
func (s *Store) updateTotal(change func(total int64, known bool) int64) {
	dir, _ := s.Dir() // It has been written to.
	file, err := os.OpenFile(filepath.Join(dir, totalFile), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		change(0, false)
		return
	}
	defer file.Close()
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_EX) // Without it, the total is only less exact.
	text, _ := io.ReadAll(file)
	total, err := strconv.ParseInt(string(text), 10, 64)
	total = change(total, err == nil)
	if file.Truncate(0) == nil {
		_, _ = file.WriteAt(strconv.AppendInt(nil, total, 10), 0) // An empty file reads as unknown.
	}
}

// shrinkTo returns the size that is left. It spares a partial file that may still be written to.
func (s *Store) shrinkTo(limit int64) (size int64) {
	full := false
	for _, file := range slices.Backward(s.dir.files()) {
		room, isPartial := max(file.Size(), blockSize), strings.HasPrefix(file.Name(), partial)
		if isPartial && time.Since(file.ModTime()) < time.Hour {
			continue
		}
		if full = full || !isPartial && size+room > limit; full || isPartial {
			os.Remove(filepath.Join(s.dir.blobs(), file.Name()))
		} else {
			size += room
		}
	}
	return size
}

package tree

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"slices"
	"sync"
	"time"
)

// Digest is the SHA-256 of some contents. The zero value matches none.
type Digest [sha256.Size]byte

// String is in hex.
func (d Digest) String() string { return hex.EncodeToString(d[:]) }

// ParseDigest is the reverse of String. It returns zero for any other text.
func ParseDigest(text string) Digest {
	sum, err := hex.DecodeString(text)
	if err != nil || len(sum) != sha256.Size {
		return Digest{}
	}
	return Digest(sum)
}

var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// Copy is io.Copy that also hashes what it copies, and stops within a large file when ctx ends.
func Copy(ctx context.Context, to io.Writer, from io.Reader) (digest Digest, size int64, err error) {
	sum, buffer := sha256.New(), buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
	for ctx.Err() == nil {
		n, err := from.Read(buffer[:])
		if n > 0 {
			if _, err := to.Write(buffer[:n]); err != nil {
				return Digest{}, size, err
			}
			sum.Write(buffer[:n])
			size += int64(n)
		}
		if errors.Is(err, io.EOF) {
			return Digest(sum.Sum(nil)), size, nil
		} else if err != nil {
			return Digest{}, size, err
		}
	}
	return Digest{}, size, context.Cause(ctx)
}

// Entry is a file as it was when it was hashed.
type Entry struct {
	File
	// Digest is zero if the file could not be read. That of a link covers its target's name.
	Digest Digest
	// Settled is set if any later write must have changed the stamp.
	Settled bool
}

// isCurrent reports whether the entry's digest still holds for a file that has just been listed.
func (e Entry) isCurrent(f File) bool { return e.Settled && e.File == f }

// RunBit is the one permission that counts as part of a file's contents, as it does for git.
const RunBit = 0o100

// SameContents is for Diff.
func SameContents(a, b Entry) bool { return a.Digest == b.Digest && a.Mode&RunBit == b.Mode&RunBit }

// Search returns where a path is, or would be, in a sorted list.
func Search(entries []Entry, path string) (index int, found bool) {
	return slices.BinarySearchFunc(entries, path, func(e Entry, path string) int { return cmp.Compare(e.Path, path) })
}

// Diff yields each file that differs between two sorted lists. Where it is absent, it is nil.
func Diff(before, after []Entry, same func(a, b Entry) bool) iter.Seq2[*Entry, *Entry] {
	return func(yield func(before, after *Entry) bool) {
		for more := true; more && len(before)+len(after) > 0; {
			switch {
			case len(after) == 0 || len(before) > 0 && before[0].Path < after[0].Path:
				more, before = yield(&before[0], nil), before[1:]
			case len(before) == 0 || before[0].Path > after[0].Path:
				more, after = yield(nil, &after[0]), after[1:]
			default:
				more = same(before[0], after[0]) || yield(&before[0], &after[0])
				before, after = before[1:], after[1:]
			}
		}
	}
}

// mostRemembered bounds a Hasher's memory.
const mostRemembered = 100_000

// Hasher reads a file once for all its callers, on any goroutines, while the file's
// stamp stays the same. The zero value is ready.
type Hasher struct {
	mu         sync.Mutex
	remembered map[File]*memo
}

// memo is locked while its file is read.
type memo struct {
	sync.Mutex
	digest Digest
}

// Hash returns an entry for each of the files. It takes from known, an earlier result that may
// be nil, those that are still current. Both lists are sorted by path. It goes on past a file
// that it cannot read, and returns the first such error. If ctx ends, it returns no entries.
func (h *Hasher) Hash(ctx context.Context, dir Dir, files []File, known []Entry) (entries []Entry, first error) {
	if slices.EqualFunc(known, files, Entry.isCurrent) {
		return known, nil
	}
	entries = make([]Entry, len(files))
	for i, f := range files {
		for len(known) > 0 && known[0].Path < f.Path {
			known = known[1:]
		}
		if len(known) > 0 && known[0].isCurrent(f) {
			entries[i] = known[0]
			continue
		}
		entry, err := h.hash(ctx, dir, f)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		entries[i], first = entry, cmp.Or(first, err)
	}
	return entries, first
}

// Expect spares the next Hash the reading of files that the caller has just written. It must have
// given each a modification time of its own, to the nanosecond, which no later write would leave.
func (h *Hasher) Expect(dir Dir, written []Entry) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, e := range written {
		h.remember(asWritten(dir.Locate(e.Path), e.Stamp), &memo{digest: e.Digest})
	}
}

// asWritten is as much of a file as its writer knows.
func asWritten(path string, s Stamp) File {
	return File{Path: path, Stamp: Stamp{Size: s.Size, Modified: s.Modified}}
}

func (h *Hasher) hash(ctx context.Context, dir Dir, f File) (Entry, error) {
	m := h.memoOf(File{dir.Locate(f.Path), f.Mode, f.Stamp})
	if m == nil {
		return read(ctx, dir, f)
	}
	m.Lock()
	defer m.Unlock()
	if m.digest == (Digest{}) {
		entry, err := read(ctx, dir, f)
		if err != nil || entry.Size != f.Size {
			return entry, err
		}
		m.digest = entry.Digest
	}
	return Entry{f, m.digest, true}, nil
}

// memoOf returns nil for a file that could still be written without a change to its stamp.
func (h *Hasher) memoOf(f File) *memo {
	h.mu.Lock()
	defer h.mu.Unlock()
	if m := h.remembered[f]; m != nil {
		return m
	}
	written := asWritten(f.Path, f.Stamp)
	m := h.remembered[written]
	switch {
	case m != nil:
		delete(h.remembered, written) // From now on the whole stamp counts.
	case f.IsSettled(time.Now()):
		m = &memo{}
	default:
		return nil
	}
	h.remember(f, m)
	return m
}

func (h *Hasher) remember(f File, m *memo) {
	if h.remembered == nil || len(h.remembered) == mostRemembered {
		h.remembered = map[File]*memo{}
	}
	h.remembered[f] = m
}

// read gives the entry the size that was hashed, in case the file has changed since it was listed.
func read(ctx context.Context, dir Dir, f File) (Entry, error) {
	entry := Entry{File: f}
	if f.Mode&fs.ModeSymlink != 0 {
		target, err := os.Readlink(dir.Locate(f.Path))
		if err == nil {
			entry.Digest = sha256.Sum256([]byte("link to " + target))
		}
		return entry, err
	}
	file, err := dir.Open(f.Path)
	if err != nil {
		return entry, err
	}
	defer file.Close()
	entry.Digest, entry.Size, err = Copy(ctx, io.Discard, file)
	return entry, err
}

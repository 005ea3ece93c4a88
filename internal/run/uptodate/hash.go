package uptodate

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/taskq/taskq/internal/files/tree"
)

// digest is the first half of a SHA-256.
type digest [16]byte

func digestOf(data []byte) digest {
	sum := sha256.Sum256(data)
	return digest(sum[:])
}

// mostShared bounds the digests that the jobs of a run share.
const mostShared = 50_000

// hasher hashes a file once for all the jobs that read it.
type hasher struct {
	mu     sync.Mutex
	shared map[tree.File]digest
}

// hashAll reads the files whose stamps are not among those known. Both lists are sorted.
// It goes on past a file that it cannot read, which gets no digest, and returns the first error.
func (h *hasher) hashAll(ctx context.Context, set tree.Set, found []tree.File, known []file) (files []file, firstErr error) {
	if slices.EqualFunc(known, found, file.vouchesFor) {
		return known, nil
	}
	files = make([]file, len(found))
	for i, f := range found {
		for len(known) > 0 && known[0].path < f.Path {
			known = known[1:]
		}
		if len(known) > 0 && known[0].vouchesFor(f) {
			files[i] = known[0]
			continue
		}
		settled := f.IsSettled(time.Now())
		f.Path = set.Locate(f.Path)
		sum, err := h.hash(ctx, f, settled)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		files[i], firstErr = file{found[i].Path, f.Stamp, sum, settled && err == nil}, cmp.Or(firstErr, err)
	}
	return files, firstErr
}

func (h *hasher) hash(ctx context.Context, f tree.File, settled bool) (digest, error) {
	h.mu.Lock()
	sum, known := h.shared[f]
	h.mu.Unlock()
	if known {
		return sum, nil
	}
	sum, err := hashFile(ctx, f)
	if err != nil || !settled {
		return sum, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.shared == nil || len(h.shared) == mostShared {
		h.shared = map[tree.File]digest{}
	}
	h.shared[f] = sum
	return sum, nil
}

var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

func hashFile(ctx context.Context, f tree.File) (digest, error) {
	if f.Mode&fs.ModeSymlink != 0 {
		target, err := os.Readlink(f.Path)
		return digestOf([]byte("link to " + target)), err
	}
	contents, err := os.Open(f.Path)
	if err != nil {
		return digest{}, err
	}
	defer contents.Close()
	sum, buffer := sha256.New(), buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
	for ctx.Err() == nil { // Unlike io.Copy, this lets Ctrl-C stop it within a large file.
		n, err := contents.Read(buffer[:])
		sum.Write(buffer[:n])
		if errors.Is(err, io.EOF) {
			return digest(sum.Sum(nil)), nil
		} else if err != nil {
			return digest{}, err
		}
	}
	return digest{}, context.Cause(ctx)
}

package transfer

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/taskq/taskq/internal/files/tree"
)

var errChanged = errors.New("it changed while it was being sent")

// treeFile is a file as it was when it was listed. It is open only while it is read.
type treeFile struct {
	root  *os.Root
	path  string
	stamp tree.Stamp
}

// use fails if the file is not, or does not stay, as it was listed.
func (f treeFile) use(read func(*os.File) error) error {
	// Without O_NONBLOCK, a pipe that has taken the file's place would block for ever.
	file, err := f.root.OpenFile(f.path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return explain(f.path, err)
	}
	defer file.Close()
	err = read(file)
	if info, statErr := file.Stat(); statErr == nil && (info.Size() != f.stamp.Size || info.ModTime().UnixNano() != f.stamp.Modified) {
		err = errChanged
	}
	if err != nil {
		return explain(f.path, err)
	}
	return nil
}

func (f treeFile) ReadAt(into []byte, offset int64) (int, error) {
	err := f.use(func(file *os.File) error {
		_, err := file.ReadAt(into, offset)
		return err
	})
	if err != nil {
		return 0, err
	}
	return len(into), nil
}

// hashes lets the many jobs that share a file read it once. The zero value is ready.
type hashes struct {
	mu    sync.Mutex
	known map[hashKey]*knownHash
}

type hashKey struct {
	root, path string
	stamp      tree.Stamp
}

type knownHash struct {
	reading sync.Mutex
	hash    string
}

func (h *hashes) of(ctx context.Context, file treeFile) (hash string, err error) {
	known := h.entry(hashKey{file.root.Name(), file.path, file.stamp})
	known.reading.Lock()
	defer known.reading.Unlock()
	if known.hash != "" {
		return known.hash, nil
	}
	settled := file.stamp.IsSettled(time.Now())
	err = file.use(func(open *os.File) error {
		content, err := contentOf(interruptible{ctx, open})
		hash = content.Hash
		return err
	})
	if err == nil && settled {
		known.hash = hash
	}
	return hash, err
}

func (h *hashes) entry(key hashKey) *knownHash {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.known == nil || len(h.known) > mostFiles {
		h.known = map[hashKey]*knownHash{}
	}
	if h.known[key] == nil {
		h.known[key] = &knownHash{}
	}
	return h.known[key]
}

// interruptible keeps a large file from holding up a stop.
type interruptible struct {
	ctx  context.Context
	from io.Reader
}

func (r interruptible) Read(into []byte) (int, error) {
	if err := context.Cause(r.ctx); err != nil {
		return 0, err
	}
	return r.from.Read(into)
}

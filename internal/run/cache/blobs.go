package cache

import (
	"io"

	"github.com/taskq/taskq/internal/files/cas"
)

// blobReader reads blobs one after the other, with one open at a time.
type blobReader struct {
	open    cas.Opener
	blobs   []cas.Blob
	current io.ReadCloser
	left    int64
	failed  bool
}

func (r *blobReader) Read(into []byte) (n int, err error) {
	if r.left == 0 && len(r.blobs) == 0 {
		return 0, io.EOF
	}
	if r.left == 0 {
		r.close()
		next, err := r.open(r.blobs[0])
		if r.failed = err != nil; r.failed {
			return 0, err
		}
		r.current, r.left, r.blobs = next, r.blobs[0].Size, r.blobs[1:]
	}
	n, err = r.current.Read(into[:max(0, min(int64(len(into)), r.left))])
	r.left -= int64(n)
	return n, err
}

func (r *blobReader) close() {
	if r.current != nil {
		r.current.Close()
		r.current = nil
	}
}

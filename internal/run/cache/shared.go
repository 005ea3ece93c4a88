// Package cache stores what jobs have made, by key, and puts it back. It knows nothing
// of how a key is made, of scheduling or of the display.
package cache

import (
	"context"
	"io"

	"github.com/taskq/taskq/internal/files/cas"
	"github.com/taskq/taskq/internal/files/tree"
)

// Shared is a second store, which other machines use too. Any goroutine may call its
// methods. An error from one is a miss, and nothing that it returns is trusted.
type Shared interface {
	// Get returns what Put stored under the key, or nil.
	Get(ctx context.Context, key tree.Digest) (entry []byte, err error)
	// Open returns the contents of a blob.
	Open(ctx context.Context, blob cas.Blob) (io.ReadCloser, error)
	// LacksAny reports whether one of the blobs is known to be missing.
	LacksAny(ctx context.Context, blobs []cas.Blob) bool
	// MayWrite is false for a store that is only read.
	MayWrite() bool
	// Put stores an entry and the blobs that it names.
	Put(ctx context.Context, key tree.Digest, entry []byte, blobs []cas.Blob, open cas.Opener) error
}

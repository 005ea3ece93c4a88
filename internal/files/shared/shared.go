// Package shared is a cache that several machines use: a directory, or a server that speaks
// Bazel's HTTP cache protocol. Both hold entries under ac/KEY and blobs under cas/DIGEST.
// It knows nothing of what an entry means.
package shared

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/taskq/taskq/internal/files/cas"
	"github.com/taskq/taskq/internal/files/tree"
)

const (
	// atOnce bounds the requests of one Put.
	atOnce = 16
	// largestEntry is far above the list of any job's files.
	largestEntry = 128 << 20
	// retryAfter is how long a store that has failed is left alone, so that one slow server costs one wait.
	retryAfter = time.Minute
)

// backend keeps files by name. A missing one is fs.ErrNotExist. No reader sees a part of a file.
type backend interface {
	get(ctx context.Context, name string) (io.ReadCloser, error)
	put(ctx context.Context, name string, contents io.Reader, size int64) error
	// find is get for a caller that wants no contents.
	find(ctx context.Context, name string) (io.ReadCloser, error)
}

// Options say where a Store is, and how it is used.
type Options struct {
	// Address is a directory, or an http or https URL.
	Address string
	// Token is sent as a bearer token. Password is for the user that Address names.
	Token, Password string
	// Write lets Put store anything.
	Write bool
}

// Store is a shared cache. Any goroutine may call its methods.
type Store struct {
	backend backend
	// name holds no password.
	name          string
	mayWrite      bool
	reads, writes health
}

// health is the state of one direction, since a store that refuses writes may still be read.
type health struct {
	// downUntil is in Unix nanoseconds.
	downUntil atomic.Int64
}

func (h *health) isDown() bool { return time.Now().UnixNano() < h.downUntil.Load() }

// These concern one entry, and say nothing of the store as a whole.
var (
	errDamaged  = errors.New("an entry is damaged or incomplete")
	errTooLarge = errors.New("it refused a file as too large (413)")
)

// New checks the address, and touches neither disk nor network.
func New(o Options) (*Store, error) {
	if !strings.Contains(o.Address, "://") {
		return &Store{backend: &directory{o.Address, patience, !o.Write}, name: o.Address, mayWrite: o.Write}, nil
	}
	server, err := newServer(o)
	if err != nil {
		return nil, err
	}
	return &Store{backend: server, name: server.base.String(), mayWrite: o.Write}, nil
}

// fail names the store in an error, and leaves the store alone for a while unless only one entry is at fault.
func (s *Store) fail(ctx context.Context, h *health, err error) error {
	if ctx.Err() == nil && !errors.Is(err, errDamaged) && !errors.Is(err, errTooLarge) {
		h.downUntil.Store(time.Now().Add(retryAfter).UnixNano())
	}
	return fmt.Errorf("%s: %w", s.name, err)
}

// Get returns what Put has stored under the key, or nil. So it does for a while after an error.
func (s *Store) Get(ctx context.Context, key tree.Digest) (entry []byte, err error) {
	if s.reads.isDown() {
		return nil, nil
	}
	body, err := s.backend.get(ctx, "ac/"+key.String())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil {
		defer body.Close()
		entry, err = io.ReadAll(io.LimitReader(body, largestEntry))
	}
	if err == nil {
		entry, err = decodeEntry(key, entry)
	}
	if err != nil {
		return nil, s.fail(ctx, &s.reads, err)
	}
	return entry, nil
}

// Open returns the contents of a blob, which the caller is to check.
func (s *Store) Open(ctx context.Context, blob cas.Blob) (io.ReadCloser, error) {
	if blob.Size == 0 {
		return http.NoBody, nil
	}
	body, err := s.backend.get(ctx, nameOf(blob))
	if errors.Is(err, fs.ErrNotExist) {
		err = errDamaged
	}
	if err != nil {
		return nil, s.fail(ctx, &s.reads, err)
	}
	return blobBody{body, func(err error) error { return s.fail(ctx, &s.reads, err) }}, nil
}

// blobBody counts a download that breaks off or stalls as a fault of the store.
type blobBody struct {
	io.ReadCloser
	fail func(error) error
}

func (b blobBody) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	if err != nil && !errors.Is(err, io.EOF) {
		err = b.fail(err)
	}
	return n, err
}

// LacksAny reports whether the store says that one of the blobs is missing.
func (s *Store) LacksAny(ctx context.Context, blobs []cas.Blob) bool {
	looks, looking := errgroup.WithContext(ctx)
	looks.SetLimit(atOnce)
	for _, blob := range blobs {
		if blob.Size == 0 {
			continue
		}
		looks.Go(func() error {
			body, err := s.backend.find(looking, nameOf(blob))
			if err == nil {
				body.Close()
			}
			return err
		})
	}
	return errors.Is(looks.Wait(), fs.ErrNotExist)
}

// MayWrite reports whether Put stores anything.
func (s *Store) MayWrite() bool { return s.mayWrite }

// Put stores the blobs and then the entry, so that no reader finds an entry before its blobs.
// It sends those that the store has too, which mends any that are damaged.
func (s *Store) Put(ctx context.Context, key tree.Digest, entry []byte, blobs []cas.Blob, open cas.Opener) error {
	if !s.mayWrite || s.writes.isDown() {
		return nil
	}
	puts, putting := errgroup.WithContext(ctx)
	puts.SetLimit(atOnce)
	var listed []cas.Blob
	seen := map[cas.Blob]bool{}
	for _, blob := range blobs {
		if blob.Size == 0 || seen[blob] {
			continue
		}
		seen[blob], listed = true, append(listed, blob)
		puts.Go(func() error {
			contents, err := open(blob)
			if err != nil { // The local store may have dropped it.
				return fmt.Errorf("%w: %w", errDamaged, err)
			}
			defer contents.Close()
			return s.backend.put(putting, nameOf(blob), contents, blob.Size)
		})
	}
	err := puts.Wait()
	if err == nil {
		data := encodeEntry(key, entry, listed)
		err = s.backend.put(ctx, "ac/"+key.String(), bytes.NewReader(data), int64(len(data)))
	}
	if err != nil {
		return s.fail(ctx, &s.writes, err)
	}
	return nil
}

func nameOf(blob cas.Blob) string { return "cas/" + blob.Digest.String() }

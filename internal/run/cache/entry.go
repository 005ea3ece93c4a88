package cache

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/files/cas"
	"github.com/taskq/taskq/internal/files/tree"
)

// Printed is what a job wrote to its two streams.
type Printed struct {
	Stdout, Stderr string
	// Mixed is set if both went through one pipe, and are in Stdout.
	Mixed bool
}

// entry is what is stored under a key.
type entry struct {
	Tree    cas.Manifest
	Printed Printed
	// Inline lists the small files whose contents are part of the entry. As blobs, each
	// would cost a file in the store, and a request.
	Inline []cas.Blob
	// Depends stands in place of all that for a job with a depfile. It has the lists of files that
	// its runs have read, the latest first. Each leads to another key.
	Depends [][]string

	// held has the contents of Inline.
	held cas.Held
}

// An entry holds files of up to largestInline bytes, and up to mostInline bytes of them.
const largestInline, mostInline = 64 << 10, 2 << 20

var errDamaged = errors.New("its entry is damaged")

// encode writes the key, the entry, the inline contents and a checksum of all that.
// It uses gob, which keeps paths that are not UTF-8.
func (e *entry) encode(key tree.Digest) ([]byte, error) {
	data := bytes.NewBuffer(slices.Clone(key[:]))
	err := gob.NewEncoder(data).Encode(e)
	for _, blob := range e.Inline {
		data.Write(e.held[blob.Digest])
	}
	return binary.BigEndian.AppendUint32(data.Bytes(), crc32.ChecksumIEEE(data.Bytes())), err
}

func decode(key tree.Digest, data []byte) (*entry, error) {
	end := len(data) - crc32.Size
	if end < len(key) || tree.Digest(data) != key ||
		crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return nil, errDamaged
	}
	e, rest := entry{held: cas.Held{}}, bytes.NewBuffer(data[len(key):end])
	if gob.NewDecoder(rest).Decode(&e) != nil {
		return nil, errDamaged
	}
	for _, blob := range e.Inline {
		if blob.Size < 0 || blob.Size > int64(rest.Len()) {
			return nil, errDamaged
		}
		e.held[blob.Digest] = rest.Next(int(blob.Size))
	}
	return &e, nil
}

// verify is for an entry from another machine. The checksum then vouches for the inline contents.
func (e *entry) verify() error {
	for digest, contents := range e.held {
		if sha256.Sum256(contents) != digest {
			return errDamaged
		}
	}
	return nil
}

// blobs returns the contents that the entry names and does not hold, each once.
func (e *entry) blobs() (blobs []cas.Blob) {
	seen := map[tree.Digest]bool{}
	for _, file := range e.Tree.Files {
		if _, isInline := e.held[file.Digest]; !isInline && !seen[file.Digest] {
			seen[file.Digest], blobs = true, append(blobs, cas.Blob{Digest: file.Digest, Size: file.Size})
		}
	}
	return blobs
}

// takeInSmall makes the small blobs inline.
func (e *entry) takeInSmall(ctx context.Context, open cas.Opener) error {
	blobs, room := e.blobs(), int64(mostInline)
	e.held = cas.Held{}
	for _, blob := range blobs {
		if blob.Size > min(largestInline, room) {
			continue
		}
		from, err := open(blob)
		if err != nil {
			return err
		}
		contents := bytes.NewBuffer(make([]byte, 0, blob.Size))
		if err := errors.Join(blob.Copy(ctx, contents, from), from.Close()); err != nil {
			return err
		}
		e.Inline = append(e.Inline, blob)
		e.held[blob.Digest], room = contents.Bytes(), room-blob.Size
	}
	return nil
}

// checkTree refuses a tree that would write anywhere but in the outputs. links are those that will be in place.
func checkTree(m cas.Manifest, outputs tree.Set, links map[string]string) error {
	for _, name := range slices.Concat(m.Replaces(), m.Dirs) {
		if !filepath.IsLocal(name) || name != path.Clean(name) || !outputs.Contains(name) || isProtected(name) {
			return fmt.Errorf("%s is not among its outputs, or not inside its directory", name)
		}
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if _, isLink := links[dir]; isLink {
				return fmt.Errorf("%s lies behind the link %s", name, dir)
			}
		}
	}
	for _, link := range slices.Sorted(maps.Keys(m.Links)) {
		if target := m.Links[link]; path.IsAbs(target) || !filepath.IsLocal(path.Join(path.Dir(link), target)) {
			return fmt.Errorf("%s %w", link, tree.ErrEscapes)
		}
	}
	return nil
}

// isProtected ignores case, as the file system may.
func isProtected(name string) bool {
	return slices.ContainsFunc(strings.Split(strings.ToLower(name), "/"), tree.IsSkipped)
}

package transfer

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/taskq/taskq/internal/files/cas"
	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/queue"
)

// mostInline is the largest content that travels in a job's record, which is
// written again with each batch of the job's output.
const mostInline = 4 << 10

// offered is all that one end lets the other ask for, by hash.
type offered map[string]io.ReaderAt

func (o offered) addBytes(data []byte) queue.Content {
	content := queue.Content{Hash: tree.Digest(sha256.Sum256(data)).String(), Size: int64(len(data))}
	o[content.Hash] = bytes.NewReader(data)
	if len(data) <= mostInline {
		content.Data = data
	}
	return content
}

// addFiles hashes the files, offers them, and returns their manifest.
func (o offered) addFiles(ctx context.Context, l *listing, hasher *tree.Hasher) (m manifest, err error) {
	dir := tree.Confined(l.root)
	files, err := hasher.Hash(ctx, dir, l.files, nil)
	for _, file := range files {
		if file.Digest == (tree.Digest{}) {
			return m, tree.Explain(file.Path, err)
		}
		o[file.Digest.String()] = listedFile{dir, file.File}
	}
	m.Manifest = cas.Manifest{Files: files, Dirs: slices.Sorted(maps.Keys(l.dirs)), Modes: l.dirs, Links: l.links}
	return m, err
}

func (o offered) addManifest(m manifest) (queue.Content, error) {
	data, err := encodeManifest(m)
	return o.addBytes(data), err
}

func (o offered) read(piece queue.Piece) ([]byte, error) {
	var data []byte
	for _, segment := range piece {
		from, start := o[segment.Hash], len(data)
		if from == nil || segment.Size <= 0 || segment.Size > int64(pieceSize-start) {
			return nil, errors.New("the other end asked for something that was not offered")
		}
		data = append(data, make([]byte, segment.Size)...)
		if n, err := from.ReadAt(data[start:], segment.Offset); int64(n) < segment.Size {
			return nil, err
		}
	}
	return data, nil
}

// listedFile is open only while it is read, since a job may have more files than there are descriptors.
type listedFile struct {
	dir tree.Dir
	tree.File
}

// ReadAt fails if the file is not as it was listed.
func (f listedFile) ReadAt(into []byte, offset int64) (int, error) {
	file, err := f.dir.Open(f.Path)
	if err != nil {
		return 0, tree.Explain(f.Path, err)
	}
	defer file.Close()
	n, err := file.ReadAt(into, offset)
	if info, _ := file.Stat(); info != nil && (info.Size() != f.Size || info.ModTime().UnixNano() != f.Modified) {
		n, err = 0, errors.New("it changed while it was being sent")
	}
	return n, tree.Explain(f.Path, err)
}

// Package transfer carries a remote job's stdin and files between its submitter
// and its worker, through the queue's store. It knows nothing of jobfiles, of
// scheduling or of which store that is.
//
// The end that lacks something asks for a few pieces of it at a time, and the
// other puts them in the store as blobs. A worker asks in the job's record, and
// a submitter in a blob. An ask that is not answered is made again, so the store
// may lose any blob at any time.
package transfer

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"time"

	"github.com/taskq/taskq/internal/files/cas"
	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/queue"
)

const (
	// pieceSize is just under a power of two, past which Redis would allocate a quarter more.
	pieceSize        = 500 << 10
	segmentsPerPiece = 128
	piecesPerAsk     = 8
	// askAgainAfter is how long an ask may go unanswered.
	askAgainAfter = 3 * time.Second
	// outageTimeout bounds the tries of one step, which a link may be too slow to ever finish.
	outageTimeout = time.Minute
)

// link is one submitter's blobs in the store. They expire when it stops renewing them.
type link struct {
	store queue.BlobStore
	owner string
}

func persist(ctx context.Context, step func() error) error {
	outage, cancel := context.WithTimeout(ctx, outageTimeout)
	defer cancel()
	return queue.Persist(outage, step)
}

func (l link) put(ctx context.Context, name string, data []byte) error {
	return persist(ctx, func() error { return l.store.PutBlob(ctx, l.owner, name, data, queue.DefaultLease) })
}

func (l link) putAll(ctx context.Context, from offered, prefix string, pieces []queue.Piece) error {
	for _, piece := range pieces {
		data, err := from.read(piece)
		if err != nil {
			return err
		}
		if err := l.put(ctx, prefix+nameOf(piece), data); err != nil {
			return err
		}
	}
	return nil
}

func (l link) drop(ctx context.Context, names ...string) error {
	if len(names) == 0 {
		return nil
	}
	return persist(ctx, func() error { return l.store.DropBlobs(ctx, l.owner, names...) })
}

// await returns a blob once it is there and wanted, or nil when it is time to ask again.
func (l link) await(ctx context.Context, name string, wanted func([]byte) bool) (data []byte, err error) {
	began := time.Now()
	for pause := time.Millisecond; time.Since(began) < askAgainAfter; pause = min(pause*3/2, 100*time.Millisecond) {
		err := persist(ctx, func() (err error) {
			data, err = l.store.Blob(ctx, l.owner, name)
			return err
		})
		if err != nil || data != nil && wanted(data) {
			return data, err
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(pause):
		}
	}
	return nil, nil
}

// nameOf depends only on what the piece holds, so workers that want the same share a blob.
func nameOf(piece queue.Piece) string {
	sum := sha256.New()
	for _, segment := range piece {
		fmt.Fprintln(sum, segment.Hash, segment.Offset, segment.Size)
	}
	return tree.Digest(sum.Sum(nil)).String()
}

// mailboxOf names the blob in which an attempt's submitter asks for its outputs.
// The names of their pieces begin with it.
func mailboxOf(running *queue.Record) string { return running.Ticket() + ":" }

// peer is the other end, as seen by the one that lacks something.
type peer struct {
	link
	// prefix begins the names of the blobs that it puts.
	prefix string
	ask    func(context.Context, queue.Ask) error
	// endsTurn has each download end with an empty ask, which lets a submitter give its turn to another job.
	endsTurn bool
}

// fetch copies one content, and checks it.
func (p peer) fetch(ctx context.Context, to io.Writer, content queue.Content) error {
	blob := blobOf(content)
	if content.Data != nil {
		return blob.Copy(ctx, to, bytes.NewReader(content.Data))
	}
	return blob.Copy(ctx, to, p.download(ctx, blob))
}

func blobOf(content queue.Content) cas.Blob {
	return cas.Blob{Digest: tree.ParseDigest(content.Hash), Size: content.Size}
}

// download is a cas.Source. It asks for nothing until it is read.
func (p peer) download(ctx context.Context, blobs ...cas.Blob) io.Reader {
	var pieces []queue.Piece
	var room int64
	for _, blob := range blobs {
		for offset := int64(0); offset < blob.Size; offset += pieceSize {
			segment := queue.Segment{Hash: blob.Digest.String(), Offset: offset, Size: min(blob.Size-offset, pieceSize)}
			if segment.Size > room || len(pieces[len(pieces)-1]) == segmentsPerPiece {
				pieces, room = append(pieces, nil), pieceSize
			}
			last := &pieces[len(pieces)-1]
			*last, room = append(*last, segment), room-segment.Size
		}
	}
	return &pieceReader{ctx: ctx, from: p, pieces: pieces}
}

// pieceReader reads pieces from a peer, one after the other.
type pieceReader struct {
	ctx  context.Context
	from peer
	// Of the pieces still to come, the first few have been asked for.
	pieces []queue.Piece
	asked  int
	unread bytes.Reader
}

func (r *pieceReader) Read(into []byte) (int, error) {
	for again := false; r.unread.Len() == 0 && len(r.pieces) > 0; again = true {
		if err := r.awaitPiece(again); err != nil {
			return 0, err
		}
	}
	return r.unread.Read(into)
}

// awaitPiece leaves unread empty if the next piece has to be asked for again.
func (r *pieceReader) awaitPiece(again bool) error {
	if again || r.asked == 0 {
		r.asked = min(len(r.pieces), piecesPerAsk)
		if err := r.from.ask(r.ctx, queue.Ask{Pieces: r.pieces[:r.asked], Again: again}); err != nil {
			return err
		}
	}
	data, err := r.from.await(r.ctx, r.from.prefix+nameOf(r.pieces[0]), func([]byte) bool { return true })
	if data == nil {
		return err
	}
	r.unread.Reset(data)
	r.pieces, r.asked = r.pieces[1:], r.asked-1
	if len(r.pieces) == 0 && r.from.endsTurn {
		return r.from.ask(r.ctx, queue.Ask{})
	}
	return nil
}

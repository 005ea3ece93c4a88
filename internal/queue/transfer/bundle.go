package transfer

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/taskq/taskq/internal/files/cas"
	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/queue"
)

// Bundle is the submitter's end of one job's transfers. One goroutine uses it.
type Bundle struct {
	submitter *Submitter
	offered   offered
	// spool holds a stdin that is too long for the job's record.
	spool *os.File
	// root is nil unless the job has files.
	root    *os.Root
	outputs []string
	// sent is what the job starts with.
	sent *listing
	// responder is for the latest attempt that has asked for anything.
	responder *responder
}

// Bundle notes in spec what the job is to get: a stdin, files, both or neither.
// It sends nothing yet. Call Close when the job has ended.
func (s *Submitter) Bundle(ctx context.Context, spec *queue.Spec, stdin io.Reader, order *Order) (*Bundle, error) {
	b := &Bundle{submitter: s, offered: offered{}}
	if stdin != nil {
		content, err := b.addStdin(ctx, stdin)
		if err != nil {
			b.Close()
			return nil, fmt.Errorf("cannot read its input: %w", err)
		}
		spec.Remote.Stdin = &content
	}
	if order != nil {
		if err := b.addFiles(ctx, spec, order); err != nil {
			b.Close()
			return nil, unsendable(err)
		}
	}
	return b, nil
}

func unsendable(err error) error { return fmt.Errorf("cannot send its files: %w", err) }

// addStdin keeps the whole of it, since the job starts again if its worker dies.
func (b *Bundle) addStdin(ctx context.Context, stdin io.Reader) (queue.Content, error) {
	var head bytes.Buffer
	_, size, err := tree.Copy(ctx, &head, io.LimitReader(stdin, mostInline+1))
	if err != nil || size <= mostInline {
		return b.offered.addBytes(head.Bytes()), err
	}
	if b.spool, err = newSpool(); err != nil {
		return queue.Content{}, err
	}
	digest, size, err := tree.Copy(ctx, b.spool, io.LimitReader(io.MultiReader(&head, stdin), mostBytes+1))
	if err != nil || size > mostBytes {
		return queue.Content{}, cmp.Or(err, errors.New("it is more than the limit of 10 GiB"))
	}
	b.offered[digest.String()] = b.spool
	return queue.Content{Hash: digest.String(), Size: size}, nil
}

// newSpool returns a temporary file that is deleted when it is closed.
func newSpool() (*os.File, error) {
	file, err := os.CreateTemp("", "taskq-stdin-")
	if err != nil {
		return nil, fmt.Errorf("cannot keep its stdin: %w", err)
	}
	_ = os.Remove(file.Name()) // It works with a name too.
	return file, nil
}

func (b *Bundle) addFiles(ctx context.Context, spec *queue.Spec, order *Order) error {
	dir, m, err := b.list(ctx, order)
	if err != nil {
		return err
	}
	list, err := b.offered.addManifest(m)
	spec.Dir = dir
	spec.Remote.Files = &queue.Files{Manifest: list, Outputs: convert[queue.Text](b.outputs), Discard: order.discards()}
	return err
}

// list offers the order's files. It returns the command's directory among them, and their manifest.
func (b *Bundle) list(ctx context.Context, order *Order) (dir string, m manifest, err error) {
	plan, err := order.plan()
	if err != nil {
		return "", m, err
	}
	if b.root, err = os.OpenRoot(plan.root); err != nil {
		return "", m, tree.Explain(plan.root, err)
	}
	if b.sent, err = plan.list(b.root); err != nil {
		return "", m, err
	}
	b.outputs = plan.outputs
	m, err = b.offered.addFiles(ctx, b.sent, &b.submitter.hasher)
	return plan.dir, m, err
}

// Serve answers, in the background, what the worker asks in the job's latest record. ctx
// bounds all use of the store. If the job cannot be given what it asks for, stop is called.
func (b *Bundle) Serve(ctx context.Context, record *queue.Record, stop func()) {
	sameAttempt := b.responder != nil && record.SameAttempt(b.responder.record)
	if record.Attempt == nil || record.Attempt.Ask == nil {
		if b.responder != nil && !sameAttempt {
			b.responder.cancel()
		}
		return
	}
	if !sameAttempt || b.responder.ctx.Err() != nil {
		b.responder.close()
		b.submitter.used.Store(true)
		b.responder = b.startResponder(ctx, record, stop)
	}
	b.responder.notify(record.Attempt.Ask)
}

// Finish takes the job's last record. If the job has succeeded, it puts the
// outputs in their places. An error is why the job has failed after all.
func (b *Bundle) Finish(finished *queue.Record, succeeded bool) error {
	var staging *cas.Staging
	if r := b.responder; r != nil && r.isFor(finished.Last.Attempt) {
		r.stop()
		if r.failure != nil {
			return r.failure
		}
		staging = r.staging
	}
	switch {
	case !succeeded || len(b.outputs) == 0:
		return nil
	case staging == nil:
		return errors.New("its outputs did not arrive")
	}
	if err := b.install(staging); err != nil {
		return untakable(err)
	}
	return nil
}

// install refuses to undo what was done here, by a person or another job, since the files were sent.
func (b *Bundle) install(staging *cas.Staging) error {
	b.submitter.installing.Lock()
	defer b.submitter.installing.Unlock()
	for _, name := range staging.Manifest.Replaces() {
		if !b.sent.isAsListed(name) {
			return fmt.Errorf("%s changed here too while the job ran", name)
		}
	}
	return staging.Install()
}

// Close discards any outputs that have not been put in their places.
func (b *Bundle) Close() {
	b.responder.close()
	if b.spool != nil {
		b.spool.Close()
	}
	if b.root != nil {
		b.root.Close()
	}
}

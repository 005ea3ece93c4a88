package transfer

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"

	"github.com/taskq/taskq/internal/files/cas"
	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/queue"
)

// Workspace is the worker's end of one attempt's transfers.
type Workspace struct {
	// Stdin is nil unless the job has one.
	Stdin io.Reader
	// Dir is where the command is to run.
	Dir string

	queue     queue.Queue
	record    *queue.Record
	submitter peer
	serial    int
	spool     *os.File
	// root is nil unless the job has files.
	root *os.Root
	// sent is what root was to hold at the start, and before what it then held.
	sent   cas.Manifest
	before snapshot
}

// NewWorkspace is for a remote job, and starts nothing. Call Close when the attempt has ended.
func NewWorkspace(q queue.Queue, claimed *queue.Record) *Workspace {
	w := &Workspace{Dir: claimed.Spec.Dir, queue: q, record: claimed}
	w.submitter = peer{link: link{q, claimed.Spec.Remote.Submitter}, ask: w.ask, endsTurn: true}
	return w
}

// Fetch gets all that the command needs before it can start.
func (w *Workspace) Fetch(ctx context.Context, cache *cas.Store) error {
	remote := w.record.Spec.Remote
	if remote.Stdin != nil {
		if err := w.fetchStdin(ctx, *remote.Stdin); err != nil {
			return fmt.Errorf("cannot fetch its input: %w", err)
		}
	}
	if remote.Files != nil {
		if err := w.fetchFiles(ctx, cache, remote.Files.Manifest); err != nil {
			return fmt.Errorf("cannot fetch its files: %w", err)
		}
	}
	return nil
}

func (w *Workspace) fetchStdin(ctx context.Context, content queue.Content) (err error) {
	if w.spool, err = newSpool(); err != nil {
		return err
	}
	w.Stdin = io.NewSectionReader(w.spool, 0, content.Size)
	return w.submitter.fetch(ctx, w.spool, content)
}

func (w *Workspace) fetchFiles(ctx context.Context, cache *cas.Store, list queue.Content) (err error) {
	if w.root, err = cache.TempDir(); err != nil {
		return fmt.Errorf("the worker needs a --cache-dir that it can write to: %w", err)
	}
	inputs, err := w.fetchManifest(ctx, cache, list)
	if err != nil {
		return err
	}
	return w.checkout(ctx, cache, inputs.Manifest, w.submitter.download)
}

func (w *Workspace) checkout(ctx context.Context, cache *cas.Store, inputs cas.Manifest, from cas.Source) (err error) {
	inputs.Dirs = append(inputs.Dirs, w.Dir)
	w.Dir, w.sent = filepath.Join(w.root.Name(), w.Dir), inputs
	if err := cache.Checkout(ctx, w.root, inputs, from); err != nil {
		return err
	}
	w.before, err = takeSnapshot(w.root.Name())
	return err
}

// fetchManifest caches a long one like any file, since many jobs have the same.
func (w *Workspace) fetchManifest(ctx context.Context, cache *cas.Store, list queue.Content) (manifest, error) {
	if list.Data != nil || list.Size > mostManifestSize {
		return w.submitter.fetchManifest(ctx, list)
	}
	data, err := cache.Read(ctx, blobOf(list), w.submitter.download)
	if err != nil {
		return manifest{}, err
	}
	return decodeManifest(data)
}

func (w *Workspace) ask(ctx context.Context, ask queue.Ask) error {
	w.serial++
	ask.Serial = w.serial
	return persist(ctx, func() error {
		after, err := w.queue.Ask(ctx, w.record, ask)
		if err == nil {
			w.record = after
		}
		return err
	})
}

// SendOutputs offers what the command has changed, and returns when the submitter wants no more of it.
func (w *Workspace) SendOutputs(ctx context.Context) error {
	files := w.record.Spec.Remote.Files
	if files == nil || files.Discard {
		return nil
	}
	contents := offered{}
	m, err := w.listChanges(ctx, contents, convert[string](files.Outputs))
	if err != nil || len(files.Outputs)+len(m.Changed)+len(m.Made) == 0 {
		return err
	}
	return outputError(w.offer(ctx, contents, m))
}

// listChanges adds what the command has made to contents, and returns the manifest of all its changes.
func (w *Workspace) listChanges(ctx context.Context, contents offered, outputs []string) (m manifest, err error) {
	// This comes first, as it refuses a link that would lead the walk below all over the machine.
	changed, err := w.findChanges(ctx, outputs)
	if err != nil {
		return m, outputError(err)
	}
	if unmatched := tree.New(w.root.Name(), outputs).List().Unmatched; len(unmatched) > 0 {
		return m, fmt.Errorf("it did not make its output %s", tree.Unescape(path.Clean(unmatched[0])))
	}
	m, err = contents.addFiles(ctx, changed.outputs, new(tree.Hasher))
	m.Removed, m.strays = changed.removed, changed.strays
	return m, outputError(err)
}

func outputError(err error) error {
	if err != nil {
		return fmt.Errorf("cannot send its outputs: %w", err)
	}
	return nil
}

func (w *Workspace) offer(ctx context.Context, contents offered, m manifest) error {
	list, err := contents.addManifest(m)
	if err != nil {
		return err
	}
	mailbox, answered := mailboxOf(w.record), 0
	for heard := false; ; {
		if !heard {
			if err := w.ask(ctx, queue.Ask{Offer: &list}); err != nil {
				return err
			}
		}
		var ask queue.Ask
		data, err := w.submitter.await(ctx, mailbox, func(data []byte) bool {
			ask = queue.Ask{}
			return json.Unmarshal(data, &ask) == nil && ask.Serial > answered
		})
		heard = data != nil
		switch {
		case err != nil:
			return err
		case !heard:
			continue
		case len(ask.Pieces) == 0:
			return nil
		}
		answered = ask.Serial
		if err := w.submitter.putAll(ctx, contents, mailbox, ask.Pieces); err != nil {
			return err
		}
	}
}

// Close removes the job's directory.
func (w *Workspace) Close() error {
	if w.spool != nil {
		w.spool.Close()
	}
	if w.root == nil {
		return nil
	}
	w.root.Close()
	return cas.RemoveAll(w.root.Name())
}

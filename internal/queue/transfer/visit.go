package transfer

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"

	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/queue"
)

// Visit is the worker's end of one attempt's transfers.
type Visit struct {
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
}

// Wanted reports whether a job has anything to transfer.
func Wanted(spec *queue.Spec) bool {
	return spec.Remote != nil && (spec.Remote.Stdin != nil || spec.Remote.Files != nil)
}

// NewVisit starts nothing. Call Close when the attempt has ended.
func NewVisit(q queue.Queue, claimed *queue.Record) *Visit {
	v := &Visit{Dir: claimed.Spec.Dir, queue: q, record: claimed}
	v.submitter = peer{link: link{q, claimed.Spec.Remote.Submitter}, ask: v.ask}
	return v
}

// Fetch gets all that the command needs before it can start.
func (v *Visit) Fetch(ctx context.Context, cache *Cache) error {
	remote := v.record.Spec.Remote
	if remote.Stdin != nil {
		if err := v.fetchStdin(ctx, *remote.Stdin); err != nil {
			return fmt.Errorf("cannot fetch its input: %w", err)
		}
	}
	if remote.Files != nil {
		if err := v.fetchFiles(ctx, cache, remote.Files.Manifest); err != nil {
			return fmt.Errorf("cannot fetch its files: %w", err)
		}
	}
	return v.endAsking(ctx)
}

func (v *Visit) fetchStdin(ctx context.Context, content queue.Content) (err error) {
	v.spool, err = namelessFile()
	if err != nil {
		return err
	}
	v.Stdin = io.NewSectionReader(v.spool, 0, content.Size)
	return v.submitter.download(ctx, content).copyTo(v.spool, content)
}

func (v *Visit) fetchFiles(ctx context.Context, cache *Cache, list queue.Content) (err error) {
	v.root, err = cache.freshDir()
	if err != nil {
		return err
	}
	inputs, err := cache.manifest(ctx, v, list)
	if err != nil {
		return err
	}
	for _, dir := range append(inputs.Dirs, queue.Text(v.Dir)) {
		if err := v.root.MkdirAll(string(dir), 0o777); err != nil {
			return explain(string(dir), err)
		}
	}
	v.Dir = filepath.Join(v.root.Name(), v.Dir)
	contents := make([]queue.Content, len(inputs.Files))
	for i, file := range inputs.Files {
		contents[i] = file.content()
	}
	return cache.with(ctx, v, contents, func() error {
		for _, file := range inputs.Files {
			if err := cache.copyOut(ctx, v.root, file); err != nil {
				return explain(string(file.Path), err)
			}
		}
		return nil
	})
}

func (v *Visit) ask(ctx context.Context, ask queue.Ask) error {
	v.serial++
	ask.Serial = v.serial
	return persist(ctx, func() error {
		after, err := v.queue.Ask(ctx, v.record, ask)
		if err == nil {
			v.record = after
		}
		return err
	})
}

// endAsking lets the submitter give the room in the store to another job.
func (v *Visit) endAsking(ctx context.Context) error {
	if last := v.record.Attempt.Ask; last == nil || len(last.Pieces) == 0 {
		return nil
	}
	return v.ask(ctx, queue.Ask{})
}

// SendOutputs returns when the submitter wants no more of them.
func (v *Visit) SendOutputs(ctx context.Context) error {
	files := v.record.Spec.Remote.Files
	if files == nil || len(files.Outputs) == 0 {
		return nil
	}
	patterns := make([]string, len(files.Outputs))
	for i, pattern := range files.Outputs {
		patterns[i] = string(pattern)
	}
	outputs := newListing(v.root)
	unmatched, err := outputs.include(patterns)
	if len(unmatched) > 0 {
		return fmt.Errorf("it did not make its output %s", tree.Unescape(path.Clean(unmatched[0])))
	}
	if err == nil {
		err = v.offer(ctx, outputs)
	}
	if err != nil {
		return fmt.Errorf("cannot send its outputs: %w", err)
	}
	return nil
}

func (v *Visit) offer(ctx context.Context, outputs *listing) error {
	offered := source{}
	list, err := outputs.offer(ctx, offered, &hashes{})
	if err != nil {
		return err
	}
	mailbox, answered := mailboxOf(v.record), 0
	for heard := false; ; {
		if !heard {
			if err := v.ask(ctx, queue.Ask{Offer: &list}); err != nil {
				return err
			}
		}
		var ask queue.Ask
		data, err := v.submitter.await(ctx, mailbox, func(data []byte) bool {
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
		if err := v.putAll(ctx, offered, mailbox, ask.Pieces); err != nil {
			return err
		}
	}
}

func (v *Visit) putAll(ctx context.Context, from source, prefix string, pieces []queue.Piece) error {
	for _, piece := range pieces {
		data, err := from.read(piece)
		if err != nil {
			return err
		}
		if err := v.submitter.put(ctx, prefix+nameOf(piece), data); err != nil {
			return err
		}
	}
	return nil
}

// Close removes the job's directory.
func (v *Visit) Close() error {
	if v.spool != nil {
		v.spool.Close()
	}
	if v.root == nil {
		return nil
	}
	v.root.Close()
	return removeTree(v.root.Name())
}

package filestore

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/taskq/taskq/internal/queue"
)

func TestAConflictFailsOnlyItsOwnRequestOfABatch(t *testing.T) {
	s, err := Open(t.Context(), filepath.Join(t.TempDir(), "queue.db"), "default")
	if err != nil {
		t.Fatal(err)
	}
	create := func(name, revision string) queue.Change {
		return queue.Change{Name: name, Revision: revision, Data: []byte("data"), Move: queue.Stay}
	}
	first := &request{changes: []queue.Change{create("a", "1")}}
	rival := &request{changes: []queue.Change{create("b", "2"), create("a", "2")}}
	s.batch.join(first)
	s.batch.join(rival)
	_, err = s.Take(t.Context(), "", 0, create("c", "3"))
	if err != nil || !first.answered || first.err != nil || !errors.Is(rival.err, queue.ErrConflict) {
		t.Fatalf("got %v, after %+v and %+v", err, first, rival)
	}
	items, err := s.Read(t.Context(), "a", "b", "c")
	if err != nil || items[0].Revision != "1" || items[1].Revision != "" || items[2].Revision != "3" {
		t.Errorf("the store has %+v, %v", items, err)
	}
}

package console

import (
	"bytes"
	"io"
	"os"
	"testing"

	"github.com/taskq/taskq/internal/text/ci"
)

func TestAbandonedWriteKeepsItsText(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	defer writer.Close()
	c := New(writer, writer, ci.None, func(err error) { t.Error(err) })
	c.Abandon()
	c.Lock()
	defer c.Unlock()

	const moreThanAPipeHolds = 2 << 20
	want := bytes.Repeat([]byte("y\n"), moreThanAPipeHolds/2)
	reused := bytes.Clone(want)
	c.Put(Stdout, Author{}, reused)
	clear(reused)
	c.Put(Stdout, Author{}, reused)

	got := make([]byte, len(want))
	if _, err := io.ReadFull(reader, got); err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(got, want) {
		t.Errorf("a late reader got %d bytes that were never printed", bytes.Count(got, []byte{0}))
	}
}

package display

import (
	"bytes"
	"io"
	"os"
	"testing"
)

func TestAbandonedWriteKeepsItsText(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	defer writer.Close()
	c := newConsole(writer, writer, func(err error) { t.Error(err) })
	close(c.abandoned)

	const moreThanAPipeHolds = 2 << 20
	want := bytes.Repeat([]byte("y\n"), moreThanAPipeHolds/2)
	reused := bytes.Clone(want)
	c.print(stdout, author{id: firstJobID}, reused)
	clear(reused)
	c.print(stdout, author{id: firstJobID}, reused)

	got := make([]byte, len(want))
	if _, err := io.ReadFull(reader, got); err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(got, want) {
		t.Errorf("a late reader got %d bytes that were never printed", bytes.Count(got, []byte{0}))
	}
}

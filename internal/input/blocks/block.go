package blocks

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
)

// Block is some whole records, after the header if there is one.
type Block struct {
	header     []byte
	start, end int64
	// The records are in memory if they came from a stream, and else in a file.
	memory []byte
	inFile section
}

// Open returns a reader of the block from its beginning.
func (b *Block) Open() io.Reader {
	var records io.Reader
	switch {
	case b.inFile.file != nil:
		records = new(b.inFile)
	case b.memory != nil:
		records = bytes.NewReader(b.memory)
	default:
		return released{}
	}
	if b.header == nil {
		return records
	}
	return io.MultiReader(bytes.NewReader(b.header), records)
}

// Size is the number of bytes that Open gives.
func (b *Block) Size() int64 { return int64(len(b.header)) + b.end - b.start }

// Digest tells blocks apart by their contents. It reads the whole block.
func (b *Block) Digest() string {
	sum := sha256.New()
	if _, err := io.Copy(sum, b.Open()); err != nil {
		return err.Error() // No block that could be read has this digest.
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// String says where the records are in the input.
func (b *Block) String() string { return fmt.Sprintf("bytes %d to %d", b.start+1, b.end) }

// HasTitle reports whether the first row of a table has one filled cell, and the
// next has more. That is not known from a block with fewer than two such rows.
func (b *Block) HasTitle(separator rune) (has, known bool) {
	start, _ := io.ReadAll(io.LimitReader(b.Open(), 64<<10)) // The job that reads the block meets any error too.
	format := Format{Separator: separator}
	var widths []int
	for row := range bytes.Lines(start) {
		if cells := format.filledCells(row); cells > 0 {
			widths = append(widths, cells)
		}
	}
	known = len(widths) > 1
	return known && widths[0] == 1 && widths[1] > 1, known
}

// Release lets a later block use the memory. No reader of this one may be in use.
func (b *Block) Release() {
	if memory := b.memory[:0]; cap(memory) > 2*readSize {
		spareMemory.Put(&memory)
	}
	b.memory = nil
}

// released fails a job that is started again by hand, rather than give it no input.
type released struct{}

func (released) Read([]byte) (int, error) {
	return 0, errors.New("a block from a pipe is not kept once its job has ended")
}

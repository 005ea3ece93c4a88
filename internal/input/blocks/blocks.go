// Package blocks cuts a file or a stream into blocks of whole records, and changes
// no byte. It knows nothing of jobs, or of how many blocks may be held.
package blocks

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"os"
	"time"

	"github.com/taskq/taskq/internal/text/hint"
)

// longestRecord bounds what a stream with no record ends makes us hold.
const longestRecord = 64 << 20

// Options say where to cut.
type Options struct {
	Record Format
	// Size is the distance in bytes between the marks of the input. A block ends
	// with the record that reaches a mark, so the same input gives the same blocks
	// however it arrives, and a block that was cut short moves no later one.
	Size int64
	// Count, if set, is the number of records in a block, in place of the marks.
	Count int
	// Header puts the first record before every block.
	Header bool
	// Timeout, if set, is how long records wait for the rest of their block.
	Timeout time.Duration
	// Cuts, if set, notes the blocks that end early, and repeats those of earlier runs.
	Cuts *Cuts
}

// errTimeout means that the bytes in hand have waited long enough for more.
var errTimeout = errors.New("the input is slow")

// source is the input. Offsets count from where it stood at first.
type source interface {
	// peek returns at least so many bytes from offset on, valid until the next call.
	peek(offset int64, least int) ([]byte, error)
	// length is known once peek has returned io.EOF.
	length() int64
	// take returns the next block. Nothing before its end is peeked at again.
	take(start, end int64) *Block
	// restartTimeout follows an errTimeout that led to no block.
	restartTimeout()
}

// Cut yields the blocks of the rest of file. Those of a regular file stay in
// it, so it must stay open. An error ends the sequence, after all whole records
// before it.
func Cut(file *os.File, options Options) iter.Seq2[*Block, error] {
	if blocks := Preview(file, options); blocks != nil {
		return blocks
	}
	return func(yield func(*Block, error) bool) {
		newCutter(newStream(file, options.Timeout), options).all(yield)
	}
}

// Preview is Cut for a file that can be read more than once, and otherwise nil.
func Preview(file *os.File, options Options) iter.Seq2[*Block, error] {
	rest, isRegular := restOf(file)
	if !isRegular {
		return nil
	}
	return func(yield func(*Block, error) bool) { newCutter(&regular{section: rest}, options).all(yield) }
}

type cutter struct {
	Options
	source source
	limit  int64
	// start is the offset of the next block.
	start int64
}

func newCutter(from source, options Options) *cutter {
	return &cutter{Options: options, source: from, limit: max(longestRecord, 2*options.Size)}
}

func (c *cutter) all(yield func(*Block, error) bool) {
	header, err := c.begin()
	for err == nil {
		var block *Block
		block, err = c.next(c.endOfBlock)
		if err != nil {
			break
		}
		block.header = header
		if !yield(block, nil) {
			return
		}
	}
	if !errors.Is(err, io.EOF) {
		yield(nil, err)
	}
}

// begin returns the header, if there is to be one.
func (c *cutter) begin() (header []byte, err error) {
	// Plain lines may be any data, as for a compressor, which begins as it likes.
	isText := c.Header || c.Record.Separator != 0 || c.Record.Start != "" || c.Record.Lines > 1
	if isText && c.isUTF16() {
		return nil, hint.Errorf("pipe it through iconv -f UTF-16 -t UTF-8",
			"this is UTF-16 text, which cannot be cut as it is")
	}
	for c.Header { // Empty rows above the header of a table count as part of it.
		block, err := c.next(func() (int64, error) { return c.endOfRecord(c.start, c.start) })
		if err != nil {
			return nil, err
		}
		record, err := io.ReadAll(block.Open())
		header = append(header, record...)
		switch {
		case err != nil:
			return nil, err
		case !c.Record.Null && !bytes.HasSuffix(record, []byte("\n")) && bytes.Contains(record, []byte("\r")):
			// The input would be all header, and nothing would be done with it.
			return nil, hint.Errorf(`convert them with tr '\r' '\n'`, "the lines end in a bare carriage return")
		case c.Record.Separator == 0 || c.Record.filledCells(record) > 0 || c.start > c.limit:
			return header, nil
		}
	}
	return nil, nil
}

func (c *cutter) isUTF16() bool {
	first, _ := c.source.peek(0, 2) // Any error comes again with the first record.
	return bytes.HasPrefix(first, []byte("\xff\xfe")) || bytes.HasPrefix(first, []byte("\xfe\xff"))
}

// next takes a block up to where findEnd says, even if an error has cut it short.
func (c *cutter) next(findEnd func() (int64, error)) (*Block, error) {
	for {
		end, err := findEnd()
		if end > c.start && (!errors.Is(err, errTimeout) || !c.Cuts.settles(c.start)) {
			c.Cuts.note(end, err != nil)
			block := c.source.take(c.start, end)
			c.start = end
			return block, nil
		}
		if !errors.Is(err, errTimeout) {
			return nil, err
		}
		c.source.restartTimeout()
	}
}

// endOfBlock returns the end of the last whole record, also with an error.
func (c *cutter) endOfBlock() (end int64, err error) {
	repeated := c.Cuts.after(c.start)
	mark := min((c.start/c.Size+1)*c.Size, repeated)
	if c.Count == 0 && c.Record.endsShowAnywhere() {
		end, err = c.endOfRecord(c.start, mark-1)
		if end > c.start {
			return end, err
		}
	}
	end = c.start
	for count := 1; ; count++ {
		end, err = c.endOfRecord(end, end)
		if err != nil || count == c.Count || end >= repeated || c.Count == 0 && end >= mark {
			return end, err
		}
	}
}

// endOfRecord returns the first end of a record after from, or with an error
// start. What lies between start and that end must be within the limit.
func (c *cutter) endOfRecord(start, from int64) (int64, error) {
	scanner := scanner{Format: &c.Record}
	for least := 1; ; {
		data, err := c.source.peek(from, least)
		passed, ended := scanner.scan(data)
		from, least = from+int64(passed), len(data)-passed+1
		if errors.Is(err, io.EOF) {
			from, ended = c.source.length(), true
		}
		switch {
		case err != nil && !ended:
			return start, err
		case from-start > c.limit:
			return start, hint.Errorf("if the records are not lines, say so, as with -0; "+
				"if they are that long, set --block to half their length or more",
				"the record at byte %d is longer than the limit of %d MiB", start+1, c.limit>>20)
		case ended:
			return from, err
		}
	}
}

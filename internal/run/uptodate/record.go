package uptodate

import (
	"cmp"
	"encoding/binary"
	"io/fs"
	"slices"

	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/job"
)

// format begins each record. A record of any other format reads as unknown.
const format = 4

// record is what is stored of a job's last run.
type record struct {
	outcome outcome
	// note is a random mark of the run that has begun, or the edit that invalidated it.
	note string
	key  job.Key
	// Each list is sorted by path. needed holds the outputs of the job's needs.
	inputs, needed, outputs []tree.Entry
}

type outcome byte

const (
	unknown outcome = iota
	// begun is a run that has not succeeded, or not yet.
	begun
	// invalidated is a success whose inputs changed while it ran.
	invalidated
	succeeded
)

// readChange describes the first difference in the files that the job reads, or is "".
func (r *record) readChange(past *record, same func(a, b tree.Entry) bool) string {
	return cmp.Or(change("input", past.inputs, r.inputs, same), change("a need's output", past.needed, r.needed, same))
}

// change describes the first difference between two lists of files, or is "".
func change(kind string, before, after []tree.Entry, same func(a, b tree.Entry) bool) string {
	for was, is := range tree.Diff(before, after, same) {
		switch {
		case is == nil:
			return kind + " " + was.Path + " was removed"
		case was == nil:
			return kind + " " + is.Path + " was added"
		default:
			return kind + " " + is.Path + " changed"
		}
	}
	return ""
}

// untouched also sees an edit that was undone, which a running job may have read.
func untouched(a, b tree.Entry) bool { return a.Digest == b.Digest && a.Stamp == b.Stamp }

func (r *record) hasNewerStamps(past *record) bool {
	noBetter := func(now, past tree.Entry) bool { return !now.Settled || now == past }
	return !slices.EqualFunc(r.inputs, past.inputs, noBetter) || !slices.EqualFunc(r.needed, past.needed, noBetter) ||
		!slices.EqualFunc(r.outputs, past.outputs, noBetter)
}

// encode uses no reflection, since a run with nothing to do mostly reads records.
func (r *record) encode() []byte {
	data := appendText([]byte{format, byte(r.outcome)}, r.note)
	data = binary.AppendVarint(data, int64(len(r.key)))
	for _, part := range r.key {
		data = append(appendText(data, part.Name), part.Digest[:]...)
	}
	for _, files := range [...][]tree.Entry{r.inputs, r.needed, r.outputs} {
		data = binary.AppendVarint(data, int64(len(files)))
		for _, f := range files {
			data = append(appendText(data, f.Path), f.Digest[:]...)
			if !f.Settled {
				f.Stamp = tree.Stamp{}
			}
			for _, number := range [...]int64{int64(f.Mode), f.Size, f.Modified, f.Changed, int64(f.Inode)} {
				data = binary.AppendVarint(data, number)
			}
		}
	}
	return data
}

func appendText(data []byte, text string) []byte {
	return append(binary.AppendVarint(data, int64(len(text))), text...)
}

func decode(data []byte) (r record) {
	if len(data) < 2 || data[0] != format || outcome(data[1]) > succeeded {
		return record{}
	}
	in := decoder{data: data, text: string(data), at: 2}
	r.outcome, r.note = outcome(data[1]), in.take(in.count())
	r.key = make(job.Key, in.count())
	for i := range r.key {
		part := &r.key[i]
		part.Name = in.take(in.count())
		copy(part.Digest[:], in.take(len(part.Digest)))
	}
	r.inputs, r.needed, r.outputs = in.files(), in.files(), in.files()
	if in.short {
		return record{}
	}
	return r
}

type decoder struct {
	// text is a copy of data, which all the paths share.
	data []byte
	text string
	at   int
	// short is set once the data has ended too soon.
	short bool
}

func (d *decoder) take(n int) string {
	if n > len(d.text)-d.at {
		d.short = true
		return ""
	}
	d.at += n
	return d.text[d.at-n : d.at]
}

func (d *decoder) number() int64 {
	number, size := binary.Varint(d.data[d.at:])
	d.at, d.short = d.at+max(size, 0), d.short || size <= 0
	return number
}

// count reads the length of a text or a list, which cannot be more than the bytes that are left.
func (d *decoder) count() int {
	count := d.number()
	if count < 0 || count > int64(len(d.data)-d.at) {
		d.short = true
		return 0
	}
	return int(count)
}

func (d *decoder) files() []tree.Entry {
	files := make([]tree.Entry, d.count())
	for i := range files {
		f := &files[i]
		f.Path = d.take(d.count())
		copy(f.Digest[:], d.take(len(f.Digest)))
		f.Mode = fs.FileMode(d.number())
		f.Stamp = tree.Stamp{Size: d.number(), Modified: d.number(), Changed: d.number(), Inode: uint64(d.number())}
		f.Settled = f.Stamp != tree.Stamp{}
	}
	return files
}

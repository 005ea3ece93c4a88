package uptodate

import (
	"encoding/binary"
	"io/fs"
	"slices"

	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/job"
)

// format begins each record and each shared list. One of any other format reads as unknown.
const format = 6

// record is what is stored of a job's last run.
type record struct {
	outcome outcome
	// note is a random mark of the run that has begun, or the edit that invalidated it.
	note                     string
	key                      job.Key
	inputs, scripts, outputs storedList
	// found holds the files that its depfile names.
	found storedList
	// needs covers what all its needs passed on, less its own outputs. graph covers the same
	// with those, and is quicker to compute: while that has not changed, neither has needs.
	needs, graph tree.Digest
	stdout       Stdout
	// makesTemporaries is set if the job itself makes and removes files among its inputs.
	makesTemporaries bool
}

// storedList is a fileList in a record. Its digest leaves out the job's outputs, unless it is of those.
type storedList struct {
	digest tree.Digest
	// entries is nil for a list that is shared.
	entries []tree.Entry
}

type outcome byte

const (
	unknown outcome = iota
	// begun is a run that has not succeeded, or not yet.
	begun
	// invalidated is a success whose inputs changed while it ran, and transient one among whose inputs
	// a file came and went.
	invalidated
	transient
	succeeded
)

// appendSuccess appends what went into the run, if it succeeded.
func (r *record) appendSuccess(data []byte) []byte {
	if r.outcome != succeeded {
		return data
	}
	return slices.Concat(appendKey(data, r.key), r.inputs.digest[:], r.scripts.digest[:], r.needs[:])
}

func (r *record) lists() [4]*storedList {
	return [...]*storedList{&r.inputs, &r.scripts, &r.outputs, &r.found}
}

func (r *record) flags() [3]*bool {
	return [...]*bool{&r.makesTemporaries, &r.stdout.HasStderr, &r.stdout.Lost}
}

// encode uses no reflection, since a run with nothing to do mostly reads records.
func (r *record) encode() []byte {
	data := appendKey(appendText([]byte{format, byte(r.outcome)}, r.note), r.key)
	for _, list := range r.lists() {
		data = appendList(append(data, list.digest[:]...), list.entries)
	}
	data = append(append(data, r.needs[:]...), r.graph[:]...)
	for _, flag := range r.flags() {
		data = append(data, 0)
		if *flag {
			data[len(data)-1] = 1
		}
	}
	return appendText(data, r.stdout.Text)
}

func appendKey(data []byte, key job.Key) []byte {
	data = binary.AppendVarint(data, int64(len(key)))
	for _, part := range key {
		data = append(appendText(data, part.Name), part.Digest[:]...)
	}
	return data
}

func appendList(data []byte, files []tree.Entry) []byte {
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
	for _, list := range r.lists() {
		list.digest, list.entries = in.digest(), in.files()
	}
	r.needs, r.graph = in.digest(), in.digest()
	for _, flag := range r.flags() {
		*flag = in.take(1) == "\x01"
	}
	r.stdout.Text = in.take(in.count())
	if in.short {
		return record{}
	}
	return r
}

func decodeList(data []byte) []tree.Entry {
	if len(data) == 0 || data[0] != format {
		return nil
	}
	in := decoder{data: data, text: string(data), at: 1}
	if files := in.files(); !in.short {
		return files
	}
	return nil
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

func (d *decoder) digest() (digest tree.Digest) {
	copy(digest[:], d.take(len(digest)))
	return digest
}

func (d *decoder) files() []tree.Entry {
	count := d.count()
	if count == 0 {
		return nil
	}
	files := make([]tree.Entry, count)
	for i := range files {
		f := &files[i]
		f.Path = d.take(d.count())
		f.Digest, f.Mode = d.digest(), fs.FileMode(d.number())
		f.Stamp = tree.Stamp{Size: d.number(), Modified: d.number(), Changed: d.number(), Inode: uint64(d.number())}
		f.Settled = f.Stamp != tree.Stamp{}
	}
	return files
}

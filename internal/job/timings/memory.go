package timings

import (
	"encoding/binary"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/taskq/taskq/internal/files/state"
)

// mostRemembered is the most jobs that one run can order.
const mostRemembered = 200_000

// A stored sample is its key, its start and its end in 8 bytes each, and a byte for success.
const storedSize = 3*8 + 1

// Memory is where the durations of one input's jobs are kept between runs.
type Memory struct {
	dir  *state.Dir
	name string
}

// MemoryOf keeps jobfiles apart, since two in one directory may each have a job
// named test. Input that has no path shares one memory.
func MemoryOf(dir *state.Dir, path string) Memory {
	return Memory{dir, fmt.Sprintf("durations1-%016x", keyOf(filepath.Base(path), ""))}
}

// Recall returns what has been remembered, which may be nothing.
func (m Memory) Recall() *Table {
	table := &Table{}
	for data := m.dir.Read(m.name); len(data) >= storedSize; data = data[storedSize:] {
		word := func(n int) uint64 { return binary.BigEndian.Uint64(data[8*n:]) }
		table.add(key(word(0)), Sample{
			Start: time.Unix(0, int64(word(1))), End: time.Unix(0, int64(word(2))), Succeeded: data[storedSize-1] == 1,
		})
	}
	return table
}

// Remember adds to the memory as it is now, which another run may have changed.
// Beyond its limit, it forgets the jobs that ran longest ago.
func (m Memory) Remember(measured *Table) error {
	if len(measured.samples) == 0 {
		return nil
	}
	table := m.Recall()
	for k, sample := range measured.samples {
		table.add(k, sample)
	}
	keys := slices.Collect(maps.Keys(table.samples))
	if len(keys) > mostRemembered {
		slices.SortFunc(keys, func(a, b key) int { return table.samples[b].End.Compare(table.samples[a].End) })
		keys = keys[:mostRemembered]
	}
	data := make([]byte, 0, storedSize*len(keys))
	for _, k := range keys {
		sample, success := table.samples[k], byte(0)
		if sample.Succeeded {
			success = 1
		}
		for _, word := range [...]uint64{uint64(k), uint64(sample.Start.UnixNano()), uint64(sample.End.UnixNano())} {
			data = binary.BigEndian.AppendUint64(data, word)
		}
		data = append(data, success)
	}
	return m.dir.Write(m.name, data)
}

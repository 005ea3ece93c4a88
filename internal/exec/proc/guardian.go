package proc

import (
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// guardianScript sleeps until its stdin ends, which is when taskq is gone. Then it
// kills the groups in the table and, where /proc shows them, the strays with their
// tags. It is a shell script because that starts in a fraction of taskq's own
// time, needs no thread or fork to kill a group, and survives a kill by taskq's
// name. Like signalGroup, it passes over any group below 2.
const guardianScript = `trap '' HUP INT QUIT TERM
read -r _
while read -r group tag; do
	[ "${group:-0}" -ge 2 ] && kill -s KILL -- "-$group"
	tags=$tags${tag:+ -e ` + tagVariable + `=$tag}
done <&3
[ -n "$tags" ] && [ /proc/self -ef /proc/$$ ] && cd /proc || exit
for _ in strays 'what they forked meanwhile'; do
	for file in $(grep -lF $tags [0-9]*/environ); do kill -s KILL "${file%/*}"; done
done`

// A row is a pid, with spaces before it, and the tag of its tree. Its width
// divides every page size, because a KILL can end a write at the edge of a page,
// and part of a pid would name someone else's group.
const (
	pidWidth, tagWidth = 15, 15
	blankRow           = "                               \n"
	rowWidth           = len(blankRow)
)

// rowOf leaves the pid blank while the group is 0, for the child to fill in.
func rowOf(t tree) [rowWidth]byte {
	row := [rowWidth]byte([]byte(blankRow))
	if t.group != 0 {
		digits := strconv.AppendInt(make([]byte, 0, pidWidth), int64(t.group), 10)
		copy(row[pidWidth-len(digits):], digits)
	}
	copy(row[pidWidth+1:], t.tag)
	return row
}

// readTrees is for a helper process, which has only the file.
func readTrees(table *os.File) (trees []tree) {
	// By offset: the file's own position is the guardian's.
	rows, _ := io.ReadAll(io.NewSectionReader(table, 0, math.MaxInt64))
	for row := range strings.Lines(string(rows)) {
		digits, tag, _ := strings.Cut(strings.TrimSpace(row), " ")
		if group, err := strconv.Atoi(digits); err == nil {
			trees = append(trees, tree{group: group, tag: tag})
		}
	}
	return trees
}

// groupTable lists the process groups of the running commands, and mirrors the
// list in a nameless file for the guardian. A file, unlike a pipe, can be kept
// current without ever waking its reader.
type groupTable struct {
	file *os.File

	mu   sync.Mutex
	rows []tree // a free one has group 0
	free []int
	// unwritable is set once the file has refused a row.
	unwritable atomic.Bool
}

// reserve returns a blank row, to fill or to remove.
func (t *groupTable) reserve() (row int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if last := len(t.free) - 1; last >= 0 {
		row, t.free = t.free[last], t.free[:last]
		return row
	}
	row, t.rows = len(t.rows), append(t.rows, tree{})
	t.set(row, tree{})
	return row
}

// fill writes to the file only if the child has not written the row itself.
func (t *groupTable) fill(row int, running tree, written bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if written && !t.unwritable.Load() {
		t.rows[row] = running
	} else {
		t.set(row, running)
	}
}

func (t *groupTable) remove(row int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.free = append(t.free, row)
	t.set(row, tree{})
}

func (t *groupTable) set(row int, running tree) {
	t.rows[row] = running
	line := rowOf(running)
	if _, err := t.file.WriteAt(line[:], int64(row*rowWidth)); err != nil {
		t.unwritable.Store(true) // The job still runs, but the guardian cannot kill it.
	}
}

func (t *groupTable) trees() []tree {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(t.rows), func(row tree) bool { return row.group == 0 })
}

// tableName is in the name of the table's file, by which Find knows it.
const tableName = "taskq-groups"

func unlinkedTempFile() (*os.File, error) {
	file, err := os.CreateTemp("", tableName+"-")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}

//go:build (amd64 || arm64) && !purego

package proc

import (
	"io"
	"math"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/taskq/taskq/internal/dev/testbin"
)

// The starting thread may be killed or frozen before it can fill the row.
func TestChildEntersItselfInTheGuardiansTable(t *testing.T) {
	l, err := NewLauncher(Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	l.groups.reserve()
	row := l.groups.reserve()
	pid, err := l.spawn([]program{{"/bin/sh", []string{"sh", "-c", ":"}}}, &syscall.ProcAttr{}, row, "")
	if err != nil {
		t.Fatal(err)
	}
	awaitChild(pid)
	table, err := io.ReadAll(io.NewSectionReader(l.groups.file, 0, math.MaxInt64))
	if rows := strings.Split(string(table), "\n"); err != nil || strings.TrimSpace(rows[row]) != strconv.Itoa(pid) {
		t.Errorf("row %d of %q is not %d: %v", row, table, pid, err)
	}
}

func TestBothWaysToCloneLeaveAJobTheSameSignals(t *testing.T) {
	testbin.SkipIfEmulated(t)
	defer cloneInUse.Store(cloneInUse.Load())
	launcher := newTestLauncher(t, "PATH=/usr/bin:/bin")
	var seen [2]strings.Builder
	for way := range seen {
		cloneInUse.Store(int32(way))
		grep := spec{Argv: []string{"grep", "^Sig[BI]", "/proc/self/status"}}
		launcher.Run(t.Context(), Command{Spec: grep}, Streams{Stdout: &seen[way]})
	}
	if first := seen[0].String(); !strings.Contains(first, "SigBlk:\t0000000000000000") || first != seen[1].String() {
		t.Errorf("clone3 gives\n%sand clone\n%s", first, &seen[1])
	}
}

package run_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/taskq/taskq/internal/dev/testbin"
	"github.com/taskq/taskq/internal/exec/machine"
)

// smallGroup makes a control group of 128 MiB below our own, and returns the file by which a process joins it.
// Version 2 allows no limit there, as our group has processes of its own.
func (w world) smallGroup() (members string) {
	for _, own := range machine.ControlGroups(os.DirFS("/"), "memory") {
		if _, err := os.Stat("/" + own + "/memory.memsw.limit_in_bytes"); err != nil {
			continue
		}
		group, err := os.MkdirTemp("/"+own, "taskq-test-")
		if err != nil {
			break
		}
		w.Cleanup(func() { w.await("an empty control group", func() bool { return os.Remove(group) == nil }) })
		w.output("cd " + group + " && echo 128M >memory.limit_in_bytes && echo 128M >memory.memsw.limit_in_bytes")
		return filepath.Join(group, "cgroup.procs")
	}
	w.Skip("no control group with a limit on memory can be made")
	return ""
}

func TestAJobThatTheKernelKillsForMemoryIsReportedAsThat(t *testing.T) {
	testbin.SkipIfEmulated(t)
	if testbin.Race() {
		t.Skip("with the race detector, taskq would be the largest process")
	}
	w := newWorld(t)
	members := w.smallGroup()
	w.write("jobs.yaml", `jobs:
  direct: sleep 0.1; exec dd if=/dev/zero of=/dev/null bs=1G count=1
  innocent: sleep 0.1; kill -KILL $$
  wrapped: sleep 0.1; dd if=/dev/zero of=/dev/null bs=1G count=1 || exit 2`)
	line := "echo $$ > " + members + " && exec taskq run jobs.yaml -j 1"
	said := w.start(line).expect("exit status 1").stderr.String()
	for _, want := range []string{
		`direct: killed for lack of memory, at a peak of (9|1[0-2])\d(\.\d)?MiB`,
		`innocent: killed by SIGKILL`,
		`wrapped: exit 2 after a process was killed for lack of memory, at a peak of (9|1[0-2])\d(\.\d)?MiB`,
	} {
		if !regexp.MustCompile(want).MatchString(said) {
			t.Errorf("%q is missing from:\n%s", want, said)
		}
	}
}

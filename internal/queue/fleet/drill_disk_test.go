package fleet_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// onSmallDisk puts the queue on a file system of 24 MiB, in the directory "disk". Only the
// fleet's processes see that; the test reaches it by the path that is returned.
func onSmallDisk(t *testing.T) (f *fleet, disk string) {
	f = onFile(t)
	const mount = "mkdir disk && mount -t tmpfs -o size=24m tmpfs disk && echo mounted && exec cat"
	holder := exec.Command("unshare", "--map-root-user", "--mount", "sh", "-c", mount)
	holder.Dir = f.dir
	_, err := holder.StdinPipe() // It ends with this process at the latest.
	f.check(err)
	stdout, err := holder.StdoutPipe()
	f.check(err)
	if err := holder.Start(); err != nil {
		t.Skipf("no file system can be mounted here: %v", err)
	}
	t.Cleanup(func() {
		_ = holder.Process.Kill() // it may have failed
		_ = holder.Wait()
	})
	if _, err := stdout.Read(make([]byte, 16)); err != nil {
		t.Skip("no file system can be mounted here")
	}
	pid := holder.Process.Pid
	f.address = filepath.Join(f.dir, "disk", "queue.db")
	f.through = []string{"nsenter", fmt.Sprint("--target=", pid), "--user", "--preserve-credentials", "--mount", "--wd"}
	return f, fmt.Sprintf("/proc/%d/cwd/disk", pid)
}

func TestDrillOutputFillsTheDisk(t *testing.T) {
	f, _ := onSmallDisk(t)
	f.run("add", "--name=job", "seq 4000000")
	f.start("worker", "--drain").want(0, "cannot keep its whole output")
	f.wantState("job", "ok")
	f.wantBeginningAndEnd(numbers(4000000), "job")
}

func TestDrillAJobEndsOnAFullDisk(t *testing.T) {
	f, disk := onSmallDisk(t)
	f.run("add", "--name=job", "echo $TASKQ_ATTEMPT >>starts; cat /dev/zero >disk/filler 2>/dev/null; seq 100000")
	f.run("add", "--name=next", "--needs=job", "true")
	worker := f.start("worker", "--drain")
	worker.awaitSaying("check the space on its disk")
	f.start("add", "--name=refused", ": "+strings.Repeat("x", 100_000)).want(3, "no space left")
	f.wantState("job", "running")
	f.check(os.Remove(filepath.Join(disk, "filler")))
	worker.want(0, "")
	f.wantState("next", "ok")
	if f.read("starts") != "1\n" || f.run("logs", "job") != numbers(100000) || len(f.jobs()) != 2 {
		t.Errorf("attempts %q, of the jobs %v", f.read("starts"), f.jobs())
	}
}

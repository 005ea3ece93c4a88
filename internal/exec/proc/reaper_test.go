package proc

import (
	"os"
	"sync"
	"syscall"
	"testing"
)

// The idle reaper lets go of SIGCHLD by itself, perhaps just as it is stopped.
// A signal that is then still on its way must not find a closed channel.
func TestReaperCanBeStoppedAmidSignals(t *testing.T) {
	for signals := range 160 {
		pid, err := syscall.ForkExec("/bin/sh", []string{"sh", "-c", "exit 3"}, nil)
		if err != nil {
			t.Fatal(err)
		}
		var r reaper
		c := &child{pid: pid}
		<-r.watch(c).done
		var others sync.WaitGroup
		others.Go(func() {
			for range 200 {
				_ = syscall.Kill(os.Getpid(), syscall.SIGCHLD) // We may always signal ourselves.
			}
		})
		for range signals % (2 * idleSweeps) {
			r.sigchld <- syscall.SIGCHLD
		}
		r.stop()
		others.Wait()
		if status := c.status.ExitStatus(); status != 3 {
			t.Fatalf("status %d, want 3", status)
		}
	}
}

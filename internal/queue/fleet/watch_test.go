package fleet_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/taskq/taskq/internal/dev/redistest"
)

func TestSavingAWatchedJobfileUnchangedLeavesNoConnection(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	f, client := newFleet(t, server.URL()), redistest.Client(t, server.URL())
	connections := func() int { return strings.Count(client.ClientList(t.Context()).Val(), "\n") }

	const jobs, saves = "jobs:\n  a: {cmd: 'true', inputs: [in]}\n", 8
	f.write("in", "")
	f.write("jobs.yaml", jobs)
	run := f.start("run", "--remote", "--watch", "jobs.yaml")
	run.awaitSaying("no worker is alive")
	f.await("the job to be submitted", func() bool { return len(f.jobs()) == 1 })
	before := connections()
	for save := 1; save <= saves; save++ {
		f.write("jobs.yaml", fmt.Sprintln(jobs+"#", save))
		f.await("the save to be seen", func() bool { return strings.Count(run.said(), "are those that run") >= save })
	}
	// The run's own client may have added a few.
	if after := connections(); after-before >= saves-1 {
		t.Errorf("%d saves took the connections from %d to %d", saves, before, after)
	}
}

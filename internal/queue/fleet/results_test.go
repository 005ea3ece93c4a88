package fleet_test

import (
	"encoding/json"
	"testing"
)

func TestARemoteRunLabelsAndSavesEachAttempt(t *testing.T) {
	f := onRedis(t)
	f.worker()
	f.write("jobs.yaml", `[{name: j, cmd: 'echo out $TASKQ_ATTEMPT; echo err >&2; test $TASKQ_ATTEMPT = 2', `+
		`retries: 1, backoff: 1ms}]`)
	got := f.run("run", "--remote", "jobs.yaml", "-k", "--tag", "--output-dir", "saved")
	if got != "j | out 2\n" {
		t.Errorf("it printed %q", got)
	}
	for name, want := range map[string]string{"j~attempt1.out": "out 1\n", "j.out": "out 2\n", "j.err": "err\n"} {
		if got := f.read("saved/" + name); got != want {
			t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}
}

func TestAHistoryHasTheUsageOfEachAttempt(t *testing.T) {
	onBothStores(t, func(f *fleet) {
		const busy = "i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done; "
		f.run("add", "--name=job", "--retries=2", "--backoff=0", busy+"[ $TASKQ_ATTEMPT = 3 ]")
		f.run("worker", "--drain")
		var runs []struct {
			CPU   float64
			Usage []struct {
				Attempt int
				CPU     float64
			}
		}
		f.check(json.Unmarshal([]byte(f.run("history", "--json")), &runs))
		if len(runs) != 1 || len(runs[0].Usage) != 3 || runs[0].Usage[2].CPU != runs[0].CPU {
			f.Fatalf("got %+v", runs)
		}
		for i, used := range runs[0].Usage {
			if used.Attempt != i+1 || used.CPU <= 0 {
				f.Errorf("attempt %d has %+v", i+1, used)
			}
		}
	})
}

func TestAFollowedLogSaysThatItsJobFailed(t *testing.T) {
	f := onFile(t)
	f.start("add", "--name=job", "exit 7").want(0, "`taskq worker --detach`")
	f.run("worker", "--drain")
	f.start("logs", "-f", "job").want(0, `"job" did not succeed: exit 7`)
	f.start("logs", "-f", "job", "--run=1").want(0, `"job" did not succeed: exit 7`)
}

package fleet_test

import "testing"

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

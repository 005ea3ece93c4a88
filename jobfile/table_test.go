package jobfile

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/job/command"
	"github.com/taskq/taskq/internal/text/hint"
)

// withKey returns a job without the key and with it, by trying values until one changes the job.
func withKey(t *testing.T, name string) (without, with *job.Job) {
	t.Helper()
	const layout = "resources: {x: 1}\njobs: [{name: x, cmd: x}, {<<: {name: a, cmd: a, %s}, %s}]"
	for _, others := range []string{"", "service: true", "every: 1h"} {
		for _, value := range []string{"2", "true", "false", "x", "14:30", "'@daily'", "UTC", "INT", "2G", "{A: b}"} {
			before := jobsOf(t, fmt.Sprintf(layout, others, ""))[1]
			text := fmt.Sprintf(layout, others, name+": "+value)
			if _, err := read(text); err == nil && !reflect.DeepEqual(before, jobsOf(t, text)[1]) {
				return &before, &jobsOf(t, text)[1]
			}
		}
	}
	t.Fatalf("no value of %s changes a job", name)
	return nil, nil
}

func TestEachKeyChangesThePartOfTheDigestThatItNames(t *testing.T) {
	t.Chdir(t.TempDir())
	equal(t, os.WriteFile("2", []byte("A=b"), 0o600), nil)
	for _, k := range jobKeys {
		without, with := withKey(t, k.name)
		equal(t, new(Resolver).Resolve(with), nil)
		var changed job.Parts
		for part := job.Parts(1); part != 0; part <<= 1 {
			if with.Digest("", part) != without.Digest("", part) {
				changed |= part
			}
		}
		if changed != k.identity {
			t.Errorf("%s changes the parts %b, but the table says %b", k.name, changed, k.identity)
		}
	}
}

func TestTheKeysThatTheQueueAndRemoteRunsRefuse(t *testing.T) {
	var notQueued, notRemote []string
	for _, k := range jobKeys {
		_, j := withKey(t, k.name)
		if hint.Of(CheckQueued(j)) != "" {
			notQueued = append(notQueued, k.name)
		}
		if hint.Of(CheckRemote(j)) != "" {
			notRemote = append(notRemote, k.name)
		}
	}
	equal(t, strings.Join(notQueued, " "),
		"after interactive service ready reuse cleanup if inputs outputs depfile")
	equal(t, strings.Join(notRemote, " "), "interactive service ready reuse cleanup slots")
	equal(t, CheckQueued(&jobsOf(t, "- {cmd: a, slots: 1, service: false}")[0]), nil)
}

func TestKeysThatDoNotGoWithAService(t *testing.T) {
	const service = "resources: {x: 1}\njobs:\n- cmd: a\n  service: true\n  "
	checkRefusals(t, []refusal{
		{service + "interactive: true", "5:3: a service cannot be interactive", "tty"},
		{service + "outputs: x", "5:3: a service has no outputs", "remove"},
		{service + "slots: 1", "5:3: a service takes no slot", "remove"},
		{service + "uses: x", "5:3: a service cannot use a resource", "env"},
		{"jobs:\n  a: x\n  b: {service: true, needs: a}", "3:7: a service needs a command", "add cmd"},
	})
	equal(t, len(jobsOf(t, service+"interactive: false\n  outputs: []\n  slots: null")), 1)
}

const processKeys = `
defaults: {tty: true, stop_signal: sigint, grace: 1m}
jobs:
  - a
  - {cmd: b, tty: false, interactive: true, stop_signal: QUIT, grace: 0}
`

func TestKeysForTerminalsAndStopping(t *testing.T) {
	own := command.Options{Interactive: true, StopSignal: "QUIT", Grace: new(time.Duration)}
	jobs := jobsOf(t, processKeys)
	equal(t, jobs[0].Options, command.Options{TTY: true, StopSignal: "INT", Grace: new(time.Minute)})
	equal(t, jobs[1].Options, own)

	flagged, err := Read("jobs.yaml", strings.NewReader(processKeys),
		Defaults{TTY: new(false), Grace: new(time.Second)})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, flagged.Jobs[0].Options, command.Options{StopSignal: "INT", Grace: new(time.Second)})
	equal(t, flagged.Jobs[1].Options, own)
}

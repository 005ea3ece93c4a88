package jobfile

import (
	"strings"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/job/command"
)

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

	flagged, err := Read("jobs.yaml", strings.NewReader(processKeys), Defaults{TTY: new(false), Grace: new(time.Second)})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, flagged.Jobs[0].Options, command.Options{StopSignal: "INT", Grace: new(time.Second)})
	equal(t, flagged.Jobs[1].Options, own)
}

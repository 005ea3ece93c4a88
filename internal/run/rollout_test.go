package run_test

import (
	"os/exec"
	"testing"
)

func TestAServiceStaysUpUntilItsRebuildHasSucceeded(t *testing.T) {
	w := newWorld(t)
	w.write("source", "1")
	// The build overwrites the running program in place.
	run := w.watch(`jobs:
  build:
    cmd: echo build >> ran; ! grep bug source || exit 1; cat /bin/sh source > app; chmod +x app
    inputs: source
    outputs: app
  api:
    cmd: exec ./app -c 'echo up >> ran; echo $$ > pid; touch up; while :; do sleep 0.05; done'
    service: true
    ready: rm up
    needs: build
  check: {cmd: echo check >> ran, needs: api}`)
	run.after("true", "build up check")
	first := w.read("pid")
	run.after("echo bug > draft; mv draft source", "build")
	run.awaitSaying("build failed; watching")
	if w.state("pid") == "" || w.read("pid") != first {
		t.Fatalf("the service did not outlast a failed build:\n%s", w.read("said"))
	}
	run.after("echo 2 > draft; mv draft source", "build up check")
	if w.read("pid") == first {
		t.Error("the old program still serves")
	}
	run.interrupt()
}

func TestAServiceRestartsOnlyIfItsNeedsPassOnSomethingNew(t *testing.T) {
	w := newWorld(t)
	w.write("source", "1\n")
	run := w.watch(`jobs:
  build: {cmd: "echo build >> ran; grep -v '#' source > page", inputs: source, outputs: page}
  api: {cmd: echo up >> ran; touch up; exec sleep 300, service: true, ready: rm up, needs: build}
  check: {cmd: echo check >> ran, needs: [api, build]}`)
	run.after("true", "build up check")
	run.after("echo '# a comment' >> source", "build check")
	run.after("echo 2 >> source", "build up check")
	run.interrupt()
}

func TestAServiceStaysUpIfItsProgramIsRemovedAndMadeAgainAsItWas(t *testing.T) {
	w := newWorld(t)
	w.write("source", "echo up >> ran; touch up; exec sleep 300\n")
	run := w.watch(`jobs:
  build: {cmd: "rm -f app; sleep 0.3; grep -v '#' source > app; echo build >> ran", inputs: source, outputs: app}
  api: {cmd: sh ./app, service: true, ready: rm up, needs: build}`)
	run.after("true", "build up")
	run.after("echo '# a comment' >> source", "build")
	run.after("echo true >> app", "up")
	run.interrupt()
}

func TestAServerAnswersEveryRequestThroughAFailedRebuild(t *testing.T) {
	if _, err := exec.LookPath("redis-server"); err != nil {
		t.Skip("redis-server is not installed")
	}
	w := newWorld(t)
	w.write("source", "1")
	run := w.watch(`jobs:
  build: {cmd: "sleep 0.2; ! grep bug source && cp source config", inputs: source, outputs: config}
  db: {cmd: redis-server --port 0 --unixsocket s --save '', service: true, ready: redis-cli -s s ping, needs: build}`)
	run.after("true", "")
	w.output(`echo bug > source; until grep -q 'build failed' said; do redis-cli -s s ping || exit; done`)
	w.equal(w.output("redis-cli -s s ping"), "PONG\n")
	run.interrupt()
}

func TestAServiceStaysUpWhileAJobInItsAfterRunsAgain(t *testing.T) {
	w := newWorld(t)
	w.write("source", "1\n")
	run := w.watch(`jobs:
  build: {cmd: echo build >> ran; cp source app, inputs: source, outputs: app}
  lint: {cmd: "sleep 0.3; echo lint >> ran; ! grep 2 source", inputs: source}
  api:
    cmd: trap 'echo down >> ran; exit' TERM; echo up >> ran; touch up; while :; do sleep 0.05; done
    service: true
    ready: rm up
    needs: build
    after: lint`)
	run.after("true", "build lint up")
	run.after("echo 2 >> source", "build lint down up")
	run.interrupt()
}

func TestAJobComesAfterOneThatWaitsForARebuiltService(t *testing.T) {
	w := newWorld(t)
	w.write("source", "1\n")
	run := w.watch(`jobs:
  build: {cmd: "echo build >> ran; ! grep bug source && cp source app", inputs: source, outputs: app}
  api: {cmd: echo up >> ran; touch up; exec sleep 300, service: true, ready: rm up, needs: build}
  check: {cmd: echo check >> ran, needs: api}
  report: {cmd: echo report >> ran, after: check, inputs: source}
  send: {cmd: echo send >> ran, needs: report}`)
	run.after("true", "build up check report send")
	run.after("echo 2 >> source", "build up check report send")
	run.after("echo bug >> source", "build report send")
	run.interrupt()
}

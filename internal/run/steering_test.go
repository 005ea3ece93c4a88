package run_test

import (
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

const steeredStack = `jobs:
  db:
    cmd: echo db started; echo $$ >>starts; echo $$ >db.pid; exec sleep 300
    service: true
    ready: kill -0 $(cat db.pid)
    inputs: [db.conf, {sh: echo $DB_VERSION}]
    cleanup: echo cleaned >>cleanups
    reuse: true
  api: {cmd: exec sleep 300, service: true, needs: db}
  test: {cmd: "true", needs: db}
  long: {cmd: touch testing; exec sleep 300, needs: db}
  api-test: {cmd: "true", needs: api}
`

func startStack(t *testing.T) (world, *process) {
	w := newWorld(t)
	w.write("taskq.yaml", steeredStack)
	w.write("db.conf", "one")
	p := w.start("exec taskq run api")
	w.awaitFile("db.pid")
	w.output("taskq stack wait")
	return w, p
}

func TestAStackIsSteeredFromAnotherTerminal(t *testing.T) {
	w, p := startStack(t)
	states := func() string { return w.output("taskq stack ps | awk 'NR > 1 {print $1, $2, $4}'") }
	w.equal(states(), "db ready 0\napi ready 0\n")
	w.contains(w.output("mkdir below; cd below; taskq stack ps --json"), `"name":"db","state":"ready"`)
	if runtime.GOOS == "linux" {
		w.contains(w.output("taskq stack ps --json"), `"memory":`)
	}
	w.contains(w.start("taskq stack logs dv").expect("exit status 2").stderr.String(), "its jobs are db, api")

	follower := w.start("exec taskq stack logs -f db >followed")
	w.await("the first line", func() bool { return w.read("followed") == "db started\n" })
	w.output("taskq stack restart db && taskq stack wait db")
	w.await("the second line", func() bool { return w.read("followed") == "db started\ndb started\n" })
	w.equal(w.output("taskq stack logs db"), w.read("followed"))

	w.output("taskq stack stop api")
	w.equal(states(), "db ready 1\napi stopped 0\n")
	w.start("taskq stack wait").expect("exit status 1")
	w.output("taskq stack restart api && taskq stack wait && taskq stack stop")
	w.equal(w.read("cleanups"), "cleaned\ncleaned\n")
	p.expect(succeeds)
	follower.expect(succeeds)
	w.contains(w.start("taskq stack ps").expect("exit status 2").stderr.String(), "no stack is running")
}

func TestASecondStackIsRefusedUnlessTheFirstWasKilled(t *testing.T) {
	w, first := startStack(t)
	w.contains(w.start("taskq run api").expect("exit status 2").stderr.String(),
		"api is already part of the stack in process "+strconv.Itoa(first.Process.Pid))
	first.signal(syscall.SIGKILL)
	first.expect("signal: killed")
	w.awaitGone("db.pid")
	second := w.start("rm db.pid; exec taskq run api")
	w.await("the second start", func() bool { return strings.Count(w.read("starts"), "\n") == 2 })
	w.output("taskq stack wait && taskq stack stop")
	second.expect(succeeds)
}

func TestAReadyServiceIsReusedOnlyIfItSaysSoAndIsTheSame(t *testing.T) {
	w, p := startStack(t)
	const line = "taskq run api-test --log log --resume"
	said := w.start(line + " && " + line).expect(succeeds).stderr.String()
	w.contains(said, "using db of the stack")
	if strings.Contains(said, "using api") || strings.Count(w.read("starts"), "\n") != 1 || w.exists("cleanups") {
		t.Errorf("starts: %q, cleanups: %q, stderr: %s", w.read("starts"), w.read("cleanups"), said)
	}
	w.contains(w.start("taskq run test -e MODE=test").expect(succeeds).stderr.String(), "starting db, since")
	w.contains(w.start("DB_VERSION=2 taskq run test").expect(succeeds).stderr.String(), "starting db, since")
	w.write("db.conf", "another")
	w.contains(w.start("taskq run test").expect(succeeds).stderr.String(), "starting db, since")
	w.output("taskq stack stop")
	p.expect(succeeds)
}

func TestAJobFailsWhenTheServiceThatItReusesStops(t *testing.T) {
	w, p := startStack(t)
	user := w.start("exec taskq run long")
	w.awaitFile("testing")
	w.output("taskq stack stop")
	w.contains(user.expect("exit status 1").stderr.String(), "it has stopped in the stack")
	p.expect(succeeds)
}

// A watch and a full-screen view are steered alike, also after an edit of the jobfile.
func TestAWatchAndAViewAreSteeredFromAnotherTerminal(t *testing.T) {
	const jobs = `jobs:
  build: {cmd: echo built; echo . >> builds, inputs: db.conf}
  db: {cmd: echo db started; echo $$ > db.pid; exec sleep 300, service: true, ready: rm db.pid, needs: build}
`
	for _, flags := range []string{"--watch", "--ui", "--watch --ui"} {
		t.Run(flags, func(t *testing.T) {
			w := newWorld(t)
			w.write("db.conf", "one")
			s := w.onScreen(jobs+"  test: {cmd: 'true', needs: db}", "exec taskq run jobs.yaml "+flags)
			see := func(text string) {
				if t.Helper(); strings.Contains(flags, "--ui") {
					s.see(text)
				}
			}
			states := func() string { return w.output("taskq stack ps | awk '/^(db|build)/ {print $1, $2, $4}'") }
			w.output("taskq stack wait")
			w.equal(states(), "build ok 0\ndb ready 0\n")
			follower := w.start("exec taskq stack logs -f db >followed")
			w.await("the first line", func() bool { return w.read("followed") == "db started\n" })
			if strings.Contains(flags, "--watch") {
				w.write("draft", jobs+"  added: {cmd: touch edited, needs: db}")
				w.output("mv draft jobs.yaml")
				w.awaitFile("edited")
				see("added ok")
			}
			if see("db running"); runtime.GOOS == "linux" {
				w.contains(w.output("taskq stack ps | grep ^db"), "iB\n")
			}
			s.press(down)
			see("db started")

			w.output("taskq stack restart db && taskq stack wait db")
			w.await("the second line", func() bool { return w.read("followed") == "db started\ndb started\n" })
			w.output("taskq stack restart build && taskq stack wait")
			w.equal(w.output("cat builds; taskq stack logs build"), ".\n.\nbuilt\nbuilt\n")
			w.output("taskq stack stop db")
			w.contains(states(), "build ok 1\ndb stopped")
			see("db stopped")
			w.start("taskq stack wait db").expect("exit status 1")
			w.output("taskq stack stop")
			s.finalText(succeeds)
			follower.expect(succeeds)
		})
	}
}

func TestWaitCoversAFileThatHasJustBeenSaved(t *testing.T) {
	w := newWorld(t)
	w.write("source", "1")
	const jobs = `jobs:
  build: {cmd: sleep 0.1; grep -qv broken source && cp source app, inputs: source, outputs: app}
  api: {cmd: cp app served; touch up; exec sleep 300, service: true, ready: rm up, needs: build}
  test: {cmd: cp served tested, needs: api}
`
	run := w.watch(jobs)
	w.output("taskq stack wait")
	w.equal(w.output("printf 2 >source; taskq stack wait api && cat served"), "2")
	w.equal(w.output("printf 3 >source; taskq stack wait && cat tested"), "3")

	failed := w.start("printf broken >source; taskq stack wait test").expect("exit status 1")
	w.contains(failed.stderr.String(), "a job that it needs did not succeed")
	w.equal(w.output("taskq stack wait api && cat served"), "3")

	w.write("draft", jobs+"  added: {cmd: cp served added, needs: api}")
	w.equal(w.output("printf 4 >source; mv draft jobs.yaml; taskq stack wait added && cat added"), "4")
	run.interrupt()
}

func TestARunningProgramIsRebuiltWhereverItLies(t *testing.T) {
	for name, jobs := range map[string]string{
		"above": `
  build: {cmd: cat sleep >../sleep, inputs: source}
  api: {cmd: ../sleep 300, service: true, needs: build}`,
		"absolute": `
  build: {cmd: cat sleep >bin/sleep, inputs: source, outputs: bin/sleep, dir: ROOT/project}
  api: {cmd: ROOT/project/bin/sleep 300, service: true, needs: build}`,
	} {
		t.Run(name, func(t *testing.T) {
			if runtime.GOOS != "linux" {
				t.Skip("a copy of a system program may not run")
			}
			w := newWorld(t)
			w.output(`mkdir -p project/bin; for to in . project project/bin; do cp "$(type -P sleep)" $to; done`)
			w.write("project/taskq.yaml", "jobs:"+strings.ReplaceAll(jobs, "ROOT", w.dir))
			p := w.start("cd project; echo 1 >source; exec taskq run api --watch")
			w.output("cd project; taskq stack wait && echo 2 >source && taskq stack wait && taskq stack stop")
			p.expect(succeeds)
		})
	}
}

func TestWaitGivesUpOnAJobWhoseNeedWasStopped(t *testing.T) {
	w := newWorld(t)
	w.write("taskq.yaml", `jobs:
  slow: touch started; exec sleep 300
  migrate: {cmd: "true", needs: slow}
  api: {cmd: exec sleep 300, service: true, needs: migrate}`)
	p := w.start("exec taskq run api")
	w.awaitFile("started")
	waited := w.start("taskq stack stop slow; taskq stack wait api").expect("exit status 1")
	w.contains(waited.stderr.String(), "slow was stopped")
	p.signal(syscall.SIGTERM)
	p.expect("signal: terminated")
}

func TestWaitSaysThatTheRunHasEnded(t *testing.T) {
	w := newWorld(t)
	w.write("taskq.yaml", `jobs: {api: {cmd: touch started; exec sleep 300, service: true, ready: "false"}}`)
	// Nothing shows that wait has seen the run, so one that has missed it is tried again.
	w.await("a wait that has seen the run", func() bool {
		p := w.start("exec taskq run api")
		w.awaitFile("started")
		waiter := w.start("rm started; taskq stack wait; echo $?")
		time.Sleep(time.Second)
		p.signal(syscall.SIGKILL)
		p.expect("signal: killed")
		waiter.expect(succeeds)
		return waiter.stdout.String() == "1\n" && strings.Contains(waiter.stderr.String(), "has ended")
	})
}

func TestABareWaitPassesOverAnAllowedFailure(t *testing.T) {
	w := newWorld(t)
	w.write("taskq.yaml", `jobs:
  optional: {cmd: exit 1, allow_failure: true}
  api: {cmd: exec sleep 300, service: true, needs: optional}`)
	p := w.start("exec taskq run api")
	w.output("taskq stack wait")
	w.start("taskq stack wait optional").expect("exit status 1")
	w.output("taskq stack stop")
	p.expect(succeeds)
}

func TestAServiceIsKnownByItsJobfileAndDirectory(t *testing.T) {
	w := newWorld(t)
	w.write("taskq.yaml", `jobs:
  db: {cmd: exec sleep 300, service: true, reuse: true, dir: `+w.dir+`}
  test: {cmd: "true", needs: db}`)
	p := w.start("exec taskq run db")
	w.output("mkdir below; taskq stack wait")
	w.contains(w.start("cd below; taskq run ../taskq.yaml test").expect(succeeds).stderr.String(), "using db")
	w.contains(w.start("cd below; taskq run ../taskq.yaml db").expect("exit status 2").stderr.String(), "already part")
	w.output("taskq stack stop")
	p.expect(succeeds)
}

func TestAFailureShowsTheLogOfItsService(t *testing.T) {
	w := newWorld(t)
	w.write("taskq.yaml", `jobs:
  db: {cmd: echo the cause; touch up; exec sleep 300, service: true, ready: rm up, reuse: true}
  test: {cmd: exit 1, needs: db}`)
	const failure = "taskq run test --junit junit.xml"
	for range 10 {
		w.contains(w.start(failure).expect("exit status 1").stderr.String(), "service db:")
	}
	p := w.start("exec taskq run db")
	w.output("taskq stack wait")
	w.contains(w.start(failure).expect("exit status 1").stderr.String(), "using db")
	w.contains(w.read("junit.xml"), "the cause")
	w.output("taskq stack stop")
	p.expect(succeeds)
}

func TestAWatchTakesUpAReusedServiceAgain(t *testing.T) {
	w := newWorld(t)
	w.write("source", "0")
	w.write("taskq.yaml", `jobs:
  db: {cmd: echo . >>starts; touch up; exec sleep 300, service: true, ready: rm up, reuse: true}
  test: {cmd: cp source tested, inputs: source, needs: db}`)
	owner := w.start("exec taskq run db")
	w.output("taskq stack wait")
	watch := w.start("exec taskq run test --watch 2>said")
	starts := 0
	expectReuse := func() {
		t.Helper()
		starts++
		w.await("the reuse", func() bool { return strings.Count(w.read("said"), "using db") == starts })
		w.write("source", strconv.Itoa(starts))
		w.await("the test", func() bool { return w.read("tested") == strconv.Itoa(starts) })
		w.equal(w.read("starts"), strings.Repeat(".\n", starts))
	}
	expectReuse()
	w.output("taskq stack restart db")
	expectReuse()
	if strings.Contains(w.read("said"), "it has stopped") {
		t.Errorf("a restart is taken for a failure: %s", w.read("said"))
	}
	w.output("taskq stack stop db && taskq stack restart db")
	expectReuse()
	owner.signal(syscall.SIGTERM)
	owner.expect("signal: terminated")
	next := w.start("exec taskq run db")
	expectReuse()
	w.output("taskq stack stop")
	next.expect(succeeds)
	_ = watch.Wait() // Its status depends on which of the two was stopped first.
	if said := owner.stderr.String() + next.stderr.String(); strings.Contains(said, "starting db, since") {
		t.Errorf("the watch is taken for an owner: %s", said)
	}
}

func TestReuseGoesByTheVariablesOfInputsAndScripts(t *testing.T) {
	w := newWorld(t)
	w.write("serve", "#!/bin/sh\necho $IN_SCRIPT; exec sleep 300")
	w.write("taskq.yaml", `jobs:
  db: {cmd: sh serve, service: true, reuse: true, inputs: [$DATABASE_URL]}
  test: {cmd: "true", needs: db}`)
	const same = "DATABASE_URL=dev IN_SCRIPT=dev "
	p := w.start(same + "exec taskq run db")
	w.output("taskq stack wait")
	for name, want := range map[string]string{"OTHER": "using", "DATABASE_URL": "starting", "IN_SCRIPT": "starting"} {
		w.contains(w.start(same+name+"=test taskq run test").expect(succeeds).stderr.String(), want+" db")
	}
	w.output("taskq stack stop")
	p.expect(succeeds)
}

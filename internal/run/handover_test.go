package run_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
)

// service is a job that notes its starts and its stops, and has its process's id in NAME.pid.
func service(name, rest string) string {
	const job = `  %[1]s: {service: true, ready: rm %[1]s.up, stop_signal: TERM, %[2]s,
    cmd: "trap 'echo -%[1]s$V >> ran; exit' TERM; echo +%[1]s$V >> ran; echo $$ > %[1]s.pid; echo %[1]s is up;
      (touch %[1]s.up; exec sleep 300) & wait"}
`
	return fmt.Sprintf(job, name, rest)
}

// edit is after for a new jobfile.
func (w *watcher) edit(jobs, ran string) {
	w.Helper()
	w.write("draft", jobs)
	w.after("mv draft jobs.yaml", ran)
}

func TestAnEditOfTheJobfileTouchesOnlyWhatItChanges(t *testing.T) {
	w := newWorld(t)
	w.write("in", "1")
	jobs := "jobs:\n" + service("db", "inputs: in, cleanup: echo clean-db$V >> ran") +
		"  migrate: {cmd: echo migrate >> ran, needs: db, cleanup: echo undo >> ran}\n" +
		service("api", "needs: migrate, env: {V: 1}, cleanup: echo clean-api$V >> ran") +
		"  check: {cmd: echo check >> ran, needs: api}\n"
	run := w.watch(jobs)
	run.after("true", "+db migrate +api1 check")
	pids := w.read("db.pid") + w.read("api.pid")

	// A job at the top gives all the others new IDs.
	withWeb := strings.Replace(jobs, "jobs:\n", "jobs:\n"+service("web", "cleanup: echo clean-web >> ran"), 1)
	run.edit(withWeb, "+web")
	run.edit(strings.Replace(withWeb, "needs: db,", "needs: db, retries: 2, desc: tables,", 1), "")
	run.edit(jobs, "-web clean-web")
	w.equal(w.read("db.pid")+w.read("api.pid"), pids)
	w.equal(w.output("taskq stack ps | awk 'NR > 1 {print $1, $2, $4}'; taskq stack logs db"),
		"db ready 0\nmigrate ok 0\napi ready 0\ncheck ok 0\ndb is up\n")

	jobs = strings.Replace(jobs, "V: 1", "V: 2", 1)
	run.edit(jobs, "-api1 clean-api1 +api2 check")
	jobs = strings.Replace(jobs, "echo migrate", "echo migrate2", 1)
	run.edit(jobs, "undo migrate2 -api2 clean-api2 +api2 check")
	run.after("echo 2 > draft; mv draft in", "-db clean-db +db undo migrate2 -api2 clean-api2 +api2 check")
	run.interrupt()
	w.equal(w.read("ran"), "-api2\n-db\nclean-api2\nundo\nclean-db\n")
}

func TestAServiceOutlastsAnEditThatBreaksTheJobfileOrItsBuild(t *testing.T) {
	w := newWorld(t)
	w.write("source", "1")
	jobs := func(build, v string) string {
		return "jobs:\n  build: {cmd: 'echo build >> ran; " + build + "', inputs: source, outputs: app}\n" +
			service("api", "needs: build, env: {V: "+v+"}") + "  check: {cmd: echo check >> ran, needs: api}\n"
	}
	run := w.watch(jobs("cp source app", "1"))
	run.after("true", "build +api1 check")
	w.output("echo 'jobs: [' > draft; mv draft jobs.yaml")
	run.awaitSaying("the jobs stay as they were")
	run.edit(jobs("false", "1"), "build")
	run.awaitSaying("build failed; watching")
	w.contains(w.output("taskq stack ps --json"), `"name":"api","state":"ready"`)
	run.edit(jobs("cat source > app", "1"), "build check") // It makes the same program.
	run.edit(jobs("false", "2"), "build")
	run.edit(jobs("cat source > app", "2"), "build -api1 +api2 check")
	run.edit(jobs("cat source source > app", "2"), "build -api2 +api2 check")
	run.interrupt()
}

func TestAServiceThatWasStoppedOrIsStartingStaysSoThroughAnEdit(t *testing.T) {
	w := newWorld(t)
	w.write("in", "1")
	jobs := "jobs:\n" + service("db", "inputs: in") +
		"  slow: {service: true, cmd: echo . >> starts; exec sleep 300, ready: test -e go}\n" +
		"  check: {cmd: echo check >> ran, needs: slow}\n"
	run := w.watch(jobs)
	w.awaitFile("starts")
	w.output("taskq stack wait db && taskq stack stop db")
	w.write("draft", jobs+"  new: {cmd: touch go}\n")
	run.after("mv draft jobs.yaml", "+db -db check")
	w.equal(w.read("starts"), ".\n")
	w.contains(w.output("taskq stack ps --json"), `"name":"db","state":"stopped"`)
	run.interrupt()
}

func TestAServiceLosesNoOutputToAnEdit(t *testing.T) {
	w := newWorld(t)
	const jobs = `jobs:
  count: {service: true, inputs: in, cmd: "n=0; until test -e enough; do echo $((n += 1)); sleep 0.005; done;
    echo $n > last; exec sleep 300"}
  other: {cmd: echo %d, cleanup: sleep 0.1}`
	w.output("touch in")
	w.write("jobs.yaml", fmt.Sprintf(jobs, 0))
	run := &watcher{process: w.start("exec taskq run jobs.yaml --watch --output-dir out --log log > shown 2> said")}
	run.after("true", "")
	run.edit(fmt.Sprintf(jobs, 1), "")
	run.edit(fmt.Sprintf(jobs, 2), "")
	w.output("touch enough; until test -s last; do sleep 0.01; done")
	run.interrupt()
	all := w.output("seq $(cat last)")
	w.equal(w.read("out/count.out"), all)
	w.equal(w.output("awk '$1 == \"count\" {print $3}' shown"), all)
}

func TestAnEndBetweenTwoRunsStopsTheServicesAndCleansUp(t *testing.T) {
	for name, end := range map[string]func(*watcher){
		"a signal": func(run *watcher) {
			run.signal(syscall.SIGTERM)
			run.write("go", "")
			run.expect("signal: terminated")
		},
		"an error": func(run *watcher) {
			run.output("rm log; mkdir log; touch go")
			run.expect("exit status 3")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.write("in", "1")
			jobs := "jobs:\n" + service("db", "inputs: in, cleanup: echo clean >> ran")
			const old = "  old: {cmd: 'true', cleanup: touch between; until test -e go; do sleep 0.01; done}"
			w.write("jobs.yaml", jobs+old)
			run := &watcher{process: w.start("exec taskq run jobs.yaml --watch --log log 2> said")}
			run.after("true", "+db")
			w.write("draft", jobs)
			w.output("mv draft jobs.yaml")
			w.awaitFile("between")
			end(run)
			w.equal(w.read("ran"), "-db\nclean\n")
		})
	}
}

func TestWatchTakesInANewPackageAndNamesItsFiles(t *testing.T) {
	w := newWorld(t)
	const add = `mkdir new; echo "jobs: {build: {cmd: echo %[1]s >> ../../ran, inputs: in}}" > new/taskq.yaml;
		touch new/in; mv new packages/%[1]s`
	w.output("mkdir packages; " + fmt.Sprintf(add, "a"))
	run := w.watch("include: [packages/*]")
	run.after("true", "a")
	run.after(fmt.Sprintf(add, "b"), "b")
	run.after("echo 1 >> packages/b/in", "b")
	run.awaitSaying("taskq: packages/b/in changed")
	run.after("mv packages/a gone", "")
	w.equal(w.output("taskq stack ps | awk 'NR > 1 {print $1}'"), "packages/b/build\n")
	run.interrupt()
}

func TestASecretStaysHiddenThroughAnEdit(t *testing.T) {
	w := newWorld(t)
	w.write("in", "swordfish-1234")
	const jobs = "jobs:\n  login: {cmd: 'echo ::add-mask::$(cat in)', inputs: in}\n"
	w.write("jobs.yaml", jobs)
	run := &watcher{process: w.start("exec taskq run jobs.yaml --watch --junit junit.xml 2> said")}
	run.after("true", "")
	run.edit(jobs+"  use: {cmd: echo got $(cat in); false, needs: login}", "")
	run.interrupt()
	w.contains(w.read("junit.xml"), "got ***")
}

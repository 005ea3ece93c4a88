package run_test

import (
	"syscall"
	"testing"
)

func TestSlowReaderGetsAllThatACleanupPrints(t *testing.T) {
	w := newWorld(t)
	w.write("jobs.yaml", "- {cmd: touch up; exec sleep 300, cleanup: sleep 0.1; seq 300000}\n")
	const slowly = `while test $(head -c 400000 | tee -a got | wc -c) != 0; do sleep 0.1; done; touch end`
	p := w.start("exec taskq run jobs.yaml -o lines --grace 10ms > >(" + slowly + ")")
	w.awaitFile("up")
	p.signal(syscall.SIGTERM)
	p.expect("signal: terminated")
	w.awaitFile("end")
	w.equal(w.output("cksum < got"), w.output("seq 300000 | cksum"))
}

func TestOutputDroppedForAStalledReaderIsReported(t *testing.T) {
	w := newWorld(t)
	w.write("jobs.yaml", "- {cmd: touch up; exec sleep 300, cleanup: seq 300000}\n")
	p := w.start("mkfifo stuck; exec taskq run jobs.yaml --grace 10ms 1<>stuck")
	w.awaitFile("up")
	p.signal(syscall.SIGTERM)
	w.contains(p.expect("signal: terminated").stderr.String(), "bytes of output did not reach it")
}

package run_test

import (
	"strings"
	"testing"
)

func TestAnUrgentJobOvertakesThousandsThatWereReadAhead(t *testing.T) {
	w := newWorld(t)
	const plain = `{"cmd": "touch plain"}` + "\n"
	w.write("jobs.jsonl", `{"cmd": "until test -e read; do sleep 0.01; done"}`+"\n"+
		strings.Repeat(plain, 5000)+`{"cmd": "exit 7", "priority": 1}`+"\n")
	// The blank lines fill every buffer, so that all jobs are read before the first ends.
	p := w.start(`taskq run -j 1 --fail-fast --format jsonl < <(cat jobs.jsonl; yes '' | head -n 500000; touch read)`)
	w.contains(p.expect("exit status 1").stderr.String(), "exit 7")
	if w.exists("plain") {
		t.Error("a plain job started before the urgent one")
	}
}

package run_test

import (
	"math/rand/v2"
	"os/exec"
	"strconv"
	"strings"
	"testing"
)

func TestBlocksOfAnyBytesComeOutAsTheyWentIn(t *testing.T) {
	w := newWorld(t)
	data := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	w.write("data", string(data))
	w.output(`set -e -o pipefail
		taskq each --pipe -j 3 --block 1500k cat < data | cmp - data
		cat data | taskq each --pipe -j 3 --block 200k gzip -1 | gunzip | cmp - data
		cat data | taskq each --pipe --retries 1 --backoff 0 \
			'head -c 100000; test $TASKQ_ATTEMPT = 2 && cat' | cmp - data`)
}

func TestJobNeedNotReadItsBlock(t *testing.T) {
	w := newWorld(t)
	w.write("data", strings.Repeat("1234567\n", 1<<19))
	w.equal(w.output(`set -e
		taskq each --pipe --block 2M echo {#} < data
		cat data | taskq each --pipe --block 2M 'exec <&-; echo {#}'`), "1\n2\n1\n2\n")
}

func TestRecordsOfASlowProducerAreNotHeld(t *testing.T) {
	w := newWorld(t)
	w.equal(w.output(`(echo a; until test -e seen; do sleep 0.01; done; echo b) |
		taskq each --pipe --block-timeout 10ms 'echo {#} $(cat); touch seen'`), "1 a\n2 b\n")
}

// The first job counts the others, once they have had time to go further than they may.
func TestSlowJobStopsTheReadingOfOrderedBlocks(t *testing.T) {
	w := newWorld(t)
	const lastInWindow = 8
	w.write("data", strings.Repeat("1234567\n", 20<<17))
	got := w.output(`cat data | taskq each --pipe -j 2 '
		touch started.{#}
		test {#} = 1 || exit 0
		until test -e started.` + strconv.Itoa(lastInWindow) + `; do sleep 0.01; done
		sleep 0.2; ls started.* | wc -l'`)
	w.equal(strings.TrimSpace(got), strconv.Itoa(lastInWindow))
	if !w.exists("started.20") {
		t.Error("the last block never ran")
	}
}

func TestBlocksAreThoseOfGNUParallel(t *testing.T) {
	if version, _ := exec.Command("parallel", "--version").Output(); !strings.HasPrefix(string(version), "GNU") {
		t.Skip("GNU parallel is not installed")
	}
	const fastq, fasta = "@a\nAC\n+\n@I\n@b\nGT\n+\nII\n@c\nTT\n+\nII\n", ">a\nAC\nGT\n>b >c\nTT\n>d\nA\n"
	w := newWorld(t) // They share it, since parallel is slow to start in a new home.
	for _, c := range []struct{ input, ours, theirs string }{
		{"a\n\nb\r\nc", "-n 2", "-N 2"},
		{"aaa\nbbb\nccc\nddd\neee\n", "--block 8", "--block 8"},
		{"a\nb\x00c\x00d\x00", "-0 -n 2", `--recend '\0' -N 2`},
		{"id\n1\n2\n3\n", "--header -n 2", "--header : -N 2"},
		{fastq, "--record-lines 4 -n 2", "-L 4 -N 2"},
		{fasta, "--record-start '>' -n 1", `--recend '\n' --recstart '>' -N 1`},
	} {
		w.write("input", c.input)
		const command = ` 'echo "<"{#}">"; cat'`
		ours := w.output("cat input | taskq each --pipe " + c.ours + command)
		theirs := w.output("cat input | parallel -k --pipe " + c.theirs + command)
		if ours != theirs {
			t.Errorf("%s: got %q, and from parallel %q", c.ours, ours, theirs)
		}
	}
}

package run_test

import (
	"strings"
	"testing"
)

func TestBarKnowsTheTotalOfARegularFile(t *testing.T) {
	for line, want := range map[string]string{
		"taskq run -j 1 < jobs":             " 1/30002 done",
		"taskq each -j 1 env sh {} < items": " 1/30002 done",
		"cat jobs | taskq run -j 1":         "+ done",
	} {
		t.Run(line, func(t *testing.T) {
			w := newWorld(t)
			w.write("quick", "sleep 0.01")
			w.write("slow", "sleep 300")
			w.write("jobs", "sh quick\n\n# a comment\n"+strings.Repeat("sh slow\n", 30001))
			w.write("items", "quick\n\n"+strings.Repeat("slow\n", 30001))
			terminal := w.onTerminal(line)
			terminal.awaitText(want)
			if !strings.Contains(want, "+") {
				terminal.awaitText(" left")
			}
			terminal.press("\x03")
			<-terminal.closed
		})
	}
}

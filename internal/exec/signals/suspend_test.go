package signals

import (
	"os"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

func TestContThatComesWithATstpCancelsIt(t *testing.T) {
	const tstp, cont = syscall.SIGTSTP, syscall.SIGCONT
	for _, test := range []struct {
		signals []syscall.Signal
		gap     time.Duration
		stops   int
	}{
		{[]syscall.Signal{tstp}, 0, 1},
		{[]syscall.Signal{tstp, cont}, time.Millisecond, 0},
		{[]syscall.Signal{cont, tstp}, 0, 0}, // as Go may reorder the pair above
		{[]syscall.Signal{cont, tstp}, time.Second, 1},
		{[]syscall.Signal{tstp, cont, tstp}, time.Millisecond, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			channels := map[syscall.Signal]chan os.Signal{tstp: make(chan os.Signal), cont: make(chan os.Signal)}
			go func() {
				for _, sig := range test.signals {
					channels[sig] <- sig
					time.Sleep(test.gap)
				}
				close(channels[tstp])
			}()
			stops := 0
			listen(channels[tstp], channels[cont], func() { stops++ })
			if stops != test.stops {
				t.Errorf("%v, %v apart: stopped %d times, want %d", test.signals, test.gap, stops, test.stops)
			}
		})
	}
}

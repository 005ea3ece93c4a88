package signals

import (
	"os"
	"os/signal"
	"slices"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyALaterCtrlCKills(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var got []string
		stop := func(sig syscall.Signal) { got = append(got, sig.String()) }
		handle := stopThenKill(stop, func() { got = append(got, "kill") })
		for _, step := range []struct {
			after time.Duration
			sig   syscall.Signal
			want  []string
		}{
			{0, syscall.SIGINT, []string{"interrupt"}},
			{5 * time.Millisecond, syscall.SIGINT, nil}, // as a wrapper repeats it
			{time.Second, syscall.SIGTERM, nil},
			{0, syscall.SIGQUIT, nil},
			{0, syscall.SIGINT, []string{"kill"}},
		} {
			got = nil
			time.Sleep(step.after)
			handle(step.sig)
			if !slices.Equal(got, step.want) {
				t.Errorf("%v after %v: got %q, want %q", step.sig, step.after, got, step.want)
			}
		}
	})
}

// Under --watch, one run follows another.
func TestASignalBetweenTwoWatchesReachesTheSecond(t *testing.T) {
	Watch(func(sig syscall.Signal) { t.Errorf("the first watch got %v", sig) }, nil)()
	delivered := make(chan os.Signal, 1)
	signal.Notify(delivered, syscall.SIGTERM)
	defer signal.Stop(delivered)
	if err := syscall.Kill(os.Getpid(), syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	<-delivered

	stopped := make(chan syscall.Signal, 1)
	defer Watch(func(sig syscall.Signal) { stopped <- sig }, nil)()
	select {
	case sig := <-stopped:
		if sig != syscall.SIGTERM {
			t.Errorf("got %v, want TERM", sig)
		}
	case <-time.After(10 * time.Second):
		t.Error("the signal was lost")
	}
}

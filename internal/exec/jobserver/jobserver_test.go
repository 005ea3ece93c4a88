package jobserver

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

func TestThePoolIsFoundInMakeflagsAndReplaced(t *testing.T) {
	for _, test := range []struct{ makeflags, address, replaced string }{
		{"", "", " POOL"},
		{"ks -j4 --jobserver-auth=3,4", "3,4", "ks POOL"},
		{"-j 4 --jobs=2 -l2", "", "-l2 POOL"},
		{" --jobserver-fds=3,4 -j --jobserver-auth=fifo:/a\\ b -I c\\ d", "fifo:/a b", "-I c\\ d POOL"},
		{"w -- A=--jobserver-auth=5,6 -j3", "", "w POOL -- A=--jobserver-auth=5,6 -j3"},
	} {
		address, replaced := addressIn(test.makeflags), withPool(test.makeflags, "POOL")
		if address != test.address || replaced != test.replaced {
			t.Errorf("%+v: got %q and %q", test, address, replaced)
		}
	}
}

func TestJoinTakesNothingElseForAPool(t *testing.T) {
	read, write, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer read.Close()
	defer write.Close()
	for address, absent := range map[string]bool{
		"-2,-2": true, "nonsense": true, "900,901": false, "fifo:" + os.DevNull: false,
		fmt.Sprintf("%d,%d", read.Fd(), write.Fd()): false,
	} {
		if _, err := Join("--jobserver-auth=" + address); err == nil || errors.Is(err, ErrNoPool) != absent {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestTokensAreSharedResizedAndReplaced(t *testing.T) {
	server, err := Serve(Fifo, 4)
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	makeflags, _ := server.Share("")
	client, err := Join(makeflags)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	woken := make(chan struct{}, 100)
	expect := func(what string, who *Client, wanted, got int) {
		t.Helper()
		if held := who.Hold(wanted, func() { woken <- struct{}{} }); held != got {
			t.Fatalf("%s: holds %d tokens, want %d", what, held, got)
		}
	}
	expect("at first", client, 2, 2)
	expect("beside a client", &server.Client, 9, 1)
	expect("giving one back", client, 1, 1)
	<-woken
	expect("after that", &server.Client, 9, 2)

	server.Resize(2)
	expect("giving all back to a smaller pool", &server.Client, 0, 0)
	expect("in the smaller pool", client, 9, 1)
	server.Resize(3)
	expect("in a larger pool", client, 9, 2)

	server.Idle() // The client counts as killed.
	expect("after a loss", &server.Client, 9, 2)
	expect("coming back to life", client, 0, 0)
	server.Idle()
	expect("after a surplus", &server.Client, 9, 2)
}

func TestABusyRunPausesToRecoverLostTokens(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, err := Serve(Fifo, 4)
		if err != nil {
			t.Fatal(err)
		}
		defer server.Close()
		began := time.Now()
		expect := func(at time.Duration, want int) {
			t.Helper()
			time.Sleep(at - time.Since(began))
			if got := server.Hold(2, func() {}); got != want {
				t.Fatalf("after %v it gives %d tokens, want %d", at, got, want)
			}
		}
		server.Suspect()
		expect(0, 2) // Nothing is missing.
		if _, err := syscall.Read(server.pipe, make([]byte, 1)); err != nil {
			t.Fatal(err)
		}
		server.Suspect()
		expect(0, 1)
		expect(time.Second, 2)
		expect(18*time.Second, 1)
		server.Idle()
		expect(18*time.Second, 2)
		if got := server.Hold(3, nil); got != 3 {
			t.Errorf("%d tokens of 3 are left", got)
		}
	})
}

func TestAClosedPoolLeavesItsOldDescriptorAlone(t *testing.T) {
	server, err := Serve(Fifo, 2)
	if err != nil {
		t.Fatal(err)
	}
	server.Close()
	next, err := os.Create(filepath.Join(t.TempDir(), "next")) // It gets the lowest free number.
	if err != nil {
		t.Fatal(err)
	}
	defer next.Close()
	server.Resize(3)
	if written, err := os.ReadFile(next.Name()); err != nil || len(written) > 0 {
		t.Errorf("another file now holds %q, %v", written, err)
	}
}

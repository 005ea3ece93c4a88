package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// watch calls look now and then until the returned function is called.
func watch(pid int, look func(pid int)) (stop func()) {
	var stopped atomic.Bool
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for ; !stopped.Load(); time.Sleep(20 * time.Millisecond) {
			look(pid)
		}
	})
	return func() {
		stopped.Store(true)
		watcher.Wait()
	}
}

// The functions below read Linux's /proc. They report false on other systems,
// and once the process has ended.

func residentMB(pid int) (float64, bool) {
	var size, pages int
	ok := scanFile(fmt.Sprintf("/proc/%d/statm", pid), &size, &pages)
	return float64(pages*os.Getpagesize()) / 1e6, ok && pages > 0
}

// privateMB leaves out the pages of the binary, which all its processes share.
func privateMB(pid int) (float64, bool) {
	var size, pages, shared int
	ok := scanFile(fmt.Sprintf("/proc/%d/statm", pid), &size, &pages, &shared)
	return float64((pages-shared)*os.Getpagesize()) / 1e6, ok && pages > 0
}

// cpuTime is that of the process's own threads, to the nanosecond.
func cpuTime(pid int) (total time.Duration, ok bool) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	for _, thread := range threads {
		var nanoseconds int
		if !scanFile(thread, &nanoseconds) {
			return 0, false
		}
		total += time.Duration(nanoseconds)
	}
	return total, total > 0
}

func scanFile(path string, numbers ...any) bool {
	data, _ := os.ReadFile(path) // Without data, the scan fails.
	_, err := fmt.Sscan(string(data), numbers...)
	return err == nil
}

// cpuPercent waits, and returns the share of a core that the process took meanwhile: one sample, or none.
func cpuPercent(pid int, wait time.Duration) []float64 {
	began := time.Now()
	before, _ := cpuTime(pid)
	time.Sleep(wait)
	if after, ok := cpuTime(pid); ok {
		return []float64{100 * float64(after-before) / float64(time.Since(began))}
	}
	return nil
}

// bytesWritten is what a process has caused to be written to disk, as Linux counts it.
func bytesWritten(pid int) (bytes int64, measurable bool) {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/io", pid))
	_, rest, _ := strings.Cut(string(data), "write_bytes:")
	_, err := fmt.Sscan(rest, &bytes)
	return bytes, err == nil
}

// forgetOwnPeak keeps what an earlier scenario took in this process out of the
// peak of each program that it starts, which inherits ours.
func forgetOwnPeak() {
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) // Only Linux has it.
}

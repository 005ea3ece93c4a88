package main

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// watch calls look now and then until the returned function is called.
func watch(pid int, began time.Time, look func(pid int, elapsed time.Duration)) (stop func()) {
	ticker, done := time.NewTicker(20*time.Millisecond), make(chan struct{})
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for {
			select {
			case <-ticker.C:
				look(pid, time.Since(began))
			case <-done:
				return
			}
		}
	})
	return func() {
		ticker.Stop()
		close(done)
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

func descriptors(pid int) (int, bool) {
	entries, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
	return len(entries), err == nil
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

func scanFile(path string, numbers ...*int) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	for _, n := range numbers {
		if _, err := fmt.Fscan(file, n); err != nil {
			return false
		}
	}
	return true
}

package run_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

func TestWaitingJobsAreLookedUpTogetherAndEachOnce(t *testing.T) {
	const jobs = 6
	w := newWorld(t)
	w.write("jobs.yaml", `cache: true
jobs:
  make: {matrix: {n: [1, 2, 3, 4, 5, 6]}, inputs: [], outputs: out/$n, cmd: echo $n | tee out/$n >>ran}`)
	w.output("taskq run jobs.yaml make:1 make:3 make:5 --shared-cache shared --cache-write")
	w.output("rm -r out ran .taskq .cache")

	// The server answers nobody until all have asked, which one slot could not bring about.
	var asked atomic.Int32
	all, files := make(chan struct{}), http.FileServer(http.Dir(w.dir+"/shared"))
	server := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		if asked.Add(1) == jobs {
			close(all)
		}
		select {
		case <-all:
			files.ServeHTTP(response, request)
		case <-request.Context().Done():
		}
	}))
	defer server.Close()
	got := w.output("taskq run jobs.yaml -j 1 --shared-cache " + server.URL + " && cat ran && echo , && cat out/*")
	if got = strings.ReplaceAll(got, "\n", ""); got != "246,123456" || asked.Load() != jobs {
		t.Errorf("got %q, after %d requests", got, asked.Load())
	}
}

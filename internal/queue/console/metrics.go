package console

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/text/hint"
)

// metrics is the status in Prometheus's text format. No label needs escaping:
// a pool's name and a state are plain words.
func (s *status) metrics() string {
	var text strings.Builder
	declare := func(name, help string) {
		fmt.Fprintf(&text, "# HELP taskq_%s %s\n# TYPE taskq_%[1]s gauge\n", name, help)
	}
	gauge := func(name, help string, value float64) {
		declare(name, help)
		fmt.Fprintf(&text, "taskq_%s{pool=%q} %s\n", name, s.Pool, strconv.FormatFloat(value, 'f', -1, 64))
	}
	declare("jobs", "Jobs in each state.")
	for _, state := range queue.States() {
		fmt.Fprintf(&text, "taskq_jobs{state=%q,pool=%q} %d\n", state, s.Pool, s.Jobs[state])
	}
	var slots, lastFailure float64
	for _, worker := range s.Workers {
		slots += float64(worker.Slots)
	}
	if len(s.Failures) > 0 {
		lastFailure = float64(s.Failures[0].Ended.Unix())
	}
	gauge("healthy",
		"1 unless work is due with no worker alive, a tick is overdue, a job is late, or a record is damaged.",
		oneIf(s.Healthy))
	gauge("paused", "1 if the whole pool is paused.", oneIf(s.Paused))
	gauge("oldest_wait_seconds", "How long the oldest ready job has waited for a worker.", s.OldestWait)
	gauge("overdue_jobs", fmt.Sprintf("Jobs with an overdue tick, up to %d.", queue.MostOverdue), float64(s.Overdue))
	gauge("recent_failures", fmt.Sprintf("Runs that failed within a day, up to %d.", queue.RecentFailures),
		float64(len(s.Failures)))
	gauge("last_failure_timestamp_seconds", "When the latest of those ended, or 0.", lastFailure)
	gauge("workers", "Live workers.", float64(len(s.Workers)))
	gauge("worker_slots", "The slots of the live workers that have a limit.", slots)
	return text.String()
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// scrapeTimeout bounds both a slow client and a store that is away.
const scrapeTimeout = 10 * time.Second

// serveMetrics answers GET /metrics on a TCP address until stop is called.
func (c *Console) serveMetrics(address string) (url string, stop func(), err error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		advice := "name a free port, as in --metrics 127.0.0.1:9464, or :9464 for every interface"
		return "", nil, queue.Refuse(hint.Errorf(advice, "cannot serve metrics: %w", err))
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		s, err := readStatus(r.Context(), c.Queue)
		if err != nil { // The cause is in the worker's log. It names the store, which a client need not know.
			http.Error(w, "cannot read the queue", http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		_, _ = io.WriteString(w, s.metrics()) // It fails only if the client has gone.
	})
	server := &http.Server{
		Handler: http.TimeoutHandler(routes, scrapeTimeout, "the queue does not answer\n"), ReadTimeout: scrapeTimeout,
		IdleTimeout: 2 * time.Minute,
	}
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			c.note("metrics are not served any more: %v", err)
		}
	})
	return "http://" + listener.Addr().String() + "/metrics", func() {
		server.Close()
		serving.Wait()
	}, nil
}

package fleet_test

import (
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// gauges reads metrics with Prometheus's own parser. It names those of taskq_jobs by their state.
func (f *fleet) gauges(text io.Reader) map[string]float64 {
	f.Helper()
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(text)
	f.check(err)
	gauges := map[string]float64{}
	for name, family := range families {
		for _, metric := range family.GetMetric() {
			if label := metric.GetLabel()[0]; name == "taskq_jobs" && label.GetName() == "state" {
				gauges[label.GetValue()] = metric.GetGauge().GetValue()
			} else {
				gauges[name] = metric.GetGauge().GetValue()
			}
		}
	}
	return gauges
}

func (f *fleet) wantGauges(text io.Reader, want map[string]float64) {
	f.Helper()
	got := f.gauges(text)
	for name, value := range want {
		if found, has := got[name]; !has || found != value {
			f.Errorf("want %s at %v, in %v", name, value, got)
		}
	}
}

func TestStatusTellsWhetherWorkIsGettingDone(t *testing.T) {
	onBothStores(t, func(f *fleet) {
		f.run("add", "--delay=1h", "true")
		f.run("status")
		f.run("add", "--name=bad", "exit 3")
		text := f.start("status").want(1, "").printed()
		if !strings.Contains(text, "no worker is alive") || !strings.Contains(text, "1 scheduled, 1 ready") {
			f.Errorf("got:\n%s", text)
		}
		metrics := f.start("status", "--prometheus").want(1, "").printed()
		f.wantGauges(strings.NewReader(metrics),
			map[string]float64{"ready": 1, "failed": 0, "taskq_healthy": 0, "taskq_workers": 0})

		worker := f.worker("-j1", "--metrics=127.0.0.1:0")
		f.run("add", sleeper)
		f.awaitFile("pid")
		f.run("add", "true")
		var status struct {
			Healthy    bool
			Jobs       map[string]int
			OldestWait float64 `json:"oldest_wait"`
			Failures   []listedJob
			Workers    []listedJob
		}
		f.check(json.Unmarshal([]byte(f.run("status", "--json")), &status))
		if !status.Healthy || status.Jobs["running"] != 1 || status.OldestWait <= 0 ||
			status.Failures[0].Reason != "exit 3" || status.Workers[0].Name != worker.name() {
			f.Errorf("got %+v", status)
		}

		worker.awaitSaying("/metrics\n")
		address := regexp.MustCompile(`http://(127\.0\.0\.1:\d+)/metrics`).FindStringSubmatch(worker.said())
		request, err := http.NewRequestWithContext(f.Context(), http.MethodGet, address[0], nil)
		f.check(err)
		response, err := new(http.Transport).RoundTrip(request)
		f.check(err)
		defer response.Body.Close()
		f.wantGauges(response.Body, map[string]float64{
			"scheduled": 1, "ready": 1, "running": 1, "failed": 1,
			"taskq_healthy": 1, "taskq_workers": 1, "taskq_worker_slots": 1, "taskq_recent_failures": 1,
		})
		f.start("worker", "--metrics="+address[1]).want(2, "cannot serve metrics")
	})
}

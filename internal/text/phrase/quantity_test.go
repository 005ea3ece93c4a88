package phrase

import (
	"math"
	"runtime"
	"testing"
	"time"
)

func TestLimitsOnEightCPUs(t *testing.T) {
	for text, want := range map[string]int{
		"4": 4, "010": 10, "0": 0, "+0": 8, "-0": 0, "-1": 7, "-20": 1, "200%": 16, "50%": 4, "30%": 3, "1%": 1,
		"+3": 11,
	} {
		if got, err := ParseLimit(text, 8); got != want || err != nil {
			t.Errorf("%q: got %d, %v; want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"", "%", "x", "1.5", "0%", "-50%", "+50%", "NaN%", "inf%", "--1"} {
		if got, err := ParseLimit(text, 8); err == nil {
			t.Errorf("%q was taken as %d", text, got)
		}
	}
}

func TestTheCPUsDoNotRiseWithTheRuntimesThreads(t *testing.T) {
	before := CPUs()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(before + 2))
	if after := CPUs(); after != before {
		t.Errorf("got %d, and then %d", before, after)
	}
}

func TestRates(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"10/s": 100 * time.Millisecond, "30 / Min": 2 * time.Second, "0.5/hour": 2 * time.Hour, "2/day": 12 * time.Hour,
		"1/10s": 10 * time.Second, "5/100ms": 20 * time.Millisecond, "3/1m30s": 30 * time.Second,
		"1/2 minutes": 2 * time.Minute,
	} {
		if got, err := ParseRate(text); got != want || err != nil {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "10", "10/", "1/10", "0/s", "-1/s", "-1/-1s", "1/0s", "1/year", "inf/s"} {
		if got, err := ParseRate(text); err == nil {
			t.Errorf("%q was taken as %v", text, got)
		}
	}
}

func TestSizesAndLoads(t *testing.T) {
	for text, want := range map[string]int64{
		"512": 512, "1k": 1024, "1.5 GiB": 3 << 29, "2GB": 2 << 30, "0": 0, "-1M": 0, "": 0, "G": 0, "NaN": 0, "Inf": 0,
		"1e30": 0, "1,5G": 0,
	} {
		if got, err := ParseSize(text); got != want || (err == nil) != (want > 0) {
			t.Errorf("size %q: %d, %v; want %d", text, got, err, want)
		}
	}
	for text, want := range map[string]float64{"2.5": 2.5, "50%": 4, "0": 0, "-1": 0, "NaN": 0, "%": 0} {
		if got, err := ParseLoad(text, 8); got != want || (err == nil) != (want > 0) {
			t.Errorf("load %q: %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestSizesAreRoundedForAReader(t *testing.T) {
	for bytes, want := range map[int64]string{
		0: "0B", 1023: "1023B", 1875968: "1.8MiB", 28804383: "27.5MiB", 1 << 30: "1GiB", 3 << 29: "1.5GiB",
		math.MaxInt64: "8EiB",
	} {
		if got := Size(bytes); got != want {
			t.Errorf("%d: got %s, want %s", bytes, got, want)
		}
	}
}

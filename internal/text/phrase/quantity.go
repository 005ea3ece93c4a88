package phrase

import (
	"os"
	"sync"

	"github.com/docker/go-units"

	"cmp"
	"errors"
	"math"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// CPUs returns how many taskq may use, a container's quota included. It is the runtime's
// default, asked for once, since a run later raises GOMAXPROCS for its own threads.
var CPUs = sync.OnceValue(func() int {
	if os.Getenv("GOMAXPROCS") != "" { // It is meant for the jobs.
		runtime.SetDefaultGOMAXPROCS()
	}
	return runtime.GOMAXPROCS(0)
})

// ParseLimit reads a number of jobs at a time, where 0 is no limit. As in GNU
// parallel, +N is that many more than the CPUs, -N that many fewer, and N% a
// share of them; none of these is below 1.
func ParseLimit(text string, cpus int) (int, error) {
	errLimit := errors.New("not a whole number from 0 up, or one such as -1 or 50%")
	text = strings.TrimSpace(text)
	if number, isShare := strings.CutSuffix(text, "%"); isShare {
		percent, err := strconv.ParseFloat(number, 64)
		if valid := err == nil && number[0] != '+' && 0 < percent && percent < math.MaxInt32; !valid {
			return 0, errLimit
		}
		return int(math.Ceil(float64(cpus) * percent / 100)), nil
	}
	n, err := strconv.Atoi(text)
	switch {
	case err != nil:
		return 0, errLimit
	case n < 0 || text[0] == '+':
		return max(1, cpus+n), nil
	}
	return n, nil
}

// ParseRate reads starts in a period, such as 10/s or 1/10s, and returns the time between two of them.
func ParseRate(text string) (time.Duration, error) {
	number, unit, _ := strings.Cut(strings.ToLower(strings.ReplaceAll(text, " ", "")), "/")
	starts, err := strconv.ParseFloat(number, 64)
	spacing := float64(period(unit)) / starts
	if valid := err == nil && 0 < spacing && spacing < math.MaxInt64; !valid {
		return 0, errors.New("not a number of starts in a period")
	}
	return time.Duration(spacing), nil
}

// period returns 0 for what is neither a unit nor a duration with one.
func period(text string) time.Duration {
	unit := strings.TrimLeft(text, "0123456789.")
	count := strings.TrimSuffix(text, unit)
	if unit == "" {
		return 0
	}
	d, err := ParseDuration(cmp.Or(count, "1") + unit)
	if err != nil {
		return 0
	}
	return d
}

// ParseLoad reads a load above 0, or N% for that share of the CPUs.
func ParseLoad(text string, cpus int) (float64, error) {
	number, isShare := strings.CutSuffix(strings.TrimSpace(text), "%")
	load, err := strconv.ParseFloat(number, 64)
	if valid := err == nil && 0 < load && load < math.MaxInt32; !valid {
		return 0, errors.New("not a number above 0")
	}
	if isShare {
		load *= float64(cpus) / 100
	}
	return load, nil
}

// ParseSize reads a number of bytes above 0, such as 500M or 1.5GiB. Every unit
// is a power of 1024.
func ParseSize(text string) (int64, error) {
	const exbibyte = 1 << 60 // More may have overflowed.
	size, err := units.RAMInBytes(strings.TrimSpace(text))
	if err != nil || size < 1 || size > exbibyte {
		return 0, errors.New("not a size above 0")
	}
	return size, nil
}

// Size writes a number of bytes as ParseSize reads it, to one decimal, as in 1.5GiB.
func Size(bytes int64) string {
	names := []string{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"}
	return strings.Replace(units.CustomSize("%.1f%s", float64(bytes), 1024, names), ".0", "", 1)
}

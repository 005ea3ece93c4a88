package phrase

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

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

package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// target is what a figure should be. The zero value asks nothing.
type target struct {
	text string
	met  func(samples []float64) bool
}

// atMost and atLeast judge the median of the samples.
func atMost(limit float64) target {
	return target{fmt.Sprint("<= ", limit), func(s []float64) bool { return quantile(s, 0.5) <= limit }}
}

func atLeast(limit float64) target {
	return target{fmt.Sprint(">= ", limit), func(s []float64) bool { return quantile(s, 0.5) >= limit }}
}

// neverOver and neverUnder judge every sample.
func neverOver(limit float64) target {
	return target{fmt.Sprint("all <= ", limit), func(s []float64) bool { return slices.Max(s) <= limit }}
}

func neverUnder(limit float64) target {
	return target{fmt.Sprint("all >= ", limit), func(s []float64) bool { return slices.Min(s) >= limit }}
}

// figure prints one result. Its name ends with its unit, unless it is a ratio.
// With no samples, because a tool is missing, it says so and judges nothing.
func (b *bench) figure(name string, samples []float64, want target) {
	if len(samples) == 0 {
		printRow(b.out, name, "-", "not measured", "", want.text, "")
		return
	}
	var verdict string
	switch {
	case want.met == nil || b.quick:
	case want.met(samples):
		verdict = "met"
		b.met++
	default:
		verdict = "MISSED"
		b.missed++
	}
	spread := number(slices.Min(samples)) + " to " + number(slices.Max(samples))
	median := quantile(samples, 0.5)
	b.medians[name] = median
	var overBaseline string
	if earlier := b.baselineMedians[name]; earlier > 0 {
		overBaseline = number(median / earlier)
	}
	printRow(b.out, name, number(median), spread, overBaseline, want.text, verdict)
}

func printRow(out io.Writer, name, median, spread, ratio, target, verdict string) {
	row := fmt.Sprintf("  %-50s %7s  %-17s  %10s  %-11s %s", name, median, spread, ratio, target, verdict)
	fmt.Fprintln(out, strings.TrimRight(row, " "))
}

func number(x float64) string {
	decimals := 3
	for limit := 1.0; math.Abs(x) >= limit && decimals > 0; limit *= 10 {
		decimals--
	}
	return strconv.FormatFloat(x, 'f', decimals, 64)
}

// quantile interpolates between the two nearest samples.
func quantile(samples []float64, q float64) float64 {
	sorted := slices.Sorted(slices.Values(samples))
	whole, part := math.Modf(q * float64(len(sorted)-1))
	low := sorted[int(whole)]
	return low + part*(sorted[min(int(whole)+1, len(sorted)-1)]-low)
}

// runs are one command's results, a round each.
type runs []result

// over divides each wall time by the other command's in the same round, which
// cancels whatever slowed the machine down just then.
func (r runs) over(other runs) []float64 {
	ratios := make([]float64, min(len(r), len(other)))
	for i := range ratios {
		ratios[i] = float64(r[i].wall) / float64(other[i].wall)
	}
	return ratios
}

func (r runs) each(value func(result) float64) []float64 {
	values := make([]float64, len(r))
	for i := range r {
		values[i] = value(r[i])
	}
	return values
}

func (r runs) wallMS() []float64 {
	return r.each(func(one result) float64 { return milliseconds(one.wall) })
}

func (r runs) peakMB() []float64 {
	return r.each(func(one result) float64 { return one.peakMB })
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

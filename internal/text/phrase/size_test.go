package phrase

import "testing"

func TestSizesAndLoads(t *testing.T) {
	for text, want := range map[string]int64{
		"512": 512, "1k": 1024, "1.5 GiB": 3 << 29, "2GB": 2 << 30, "0": 0, "-1M": 0, "": 0, "G": 0, "NaN": 0, "Inf": 0, "1e30": 0, "1,5G": 0,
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

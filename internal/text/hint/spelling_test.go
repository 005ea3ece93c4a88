package hint

import "testing"

func TestClosest(t *testing.T) {
	candidates := []string{"delay", "dir", "timeout", "times", "at"}
	for word, want := range map[string]string{
		"dealy": "delay", "DELAYS": "delay", "timout": "timeout", "tiemotu": "timeout", "dri": "dir", "it": "",
		"colour": "", "": "",
	} {
		if got := Closest(word, candidates); got != want {
			t.Errorf("%q: got %q, want %q", word, got, want)
		}
	}
}

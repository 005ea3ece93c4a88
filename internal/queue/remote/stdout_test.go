package remote

import (
	"strings"
	"testing"
)

func TestAJobThatStartsAgainPrintsItsStdoutOnce(t *testing.T) {
	// A bar ends a write, and a slash is the death of a worker.
	for _, test := range []struct {
		writes string
		isData bool
		want   string
	}{
		{"ab|c/a|bcd|e", false, "abcde"},
		{"abc/a/ab|c/abcd", false, "abcd"},
		{"abc/ab|Xd", false, "abcabXd"},
		{"abc/x", false, "abcx"},
		{"ab/XYZ/XYZ!", false, "abXYZ!"},
		{"abc/ab|Xd", true, "abXd"},
	} {
		var got strings.Builder
		s := newStdout(&got, test.isData)
		for start := range strings.SplitSeq(test.writes, "/") {
			s.restart()
			for data := range strings.SplitSeq(start, "|") {
				if _, err := s.Write([]byte(data)); err != nil {
					t.Fatal(err)
				}
			}
		}
		if err := s.close(); err != nil || got.String() != test.want {
			t.Errorf("%+v: got %q and %v", test, &got, err)
		}
	}
}

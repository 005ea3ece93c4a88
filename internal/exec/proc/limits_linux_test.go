package proc

import (
	"math"
	"testing"
	"testing/fstest"
)

func TestControlGroupsOfBothVersionsLimitProcesses(t *testing.T) {
	root := fstest.MapFS{}
	for dir, numbers := range map[string][2]string{
		"a": {"100", "30"}, "a/b": {"max", "5"}, "pids": {"50", "10"}, "pids/unit": {"20", "12"},
	} {
		root["sys/fs/cgroup/"+dir+"/pids.max"] = &fstest.MapFile{Data: []byte(numbers[0] + "\n")}
		root["sys/fs/cgroup/"+dir+"/pids.current"] = &fstest.MapFile{Data: []byte(numbers[1] + "\n")}
	}
	for memberships, want := range map[string]int{
		"0::/a/b\n":                        70,
		"5:cpu:/a\n4:pids:/unit\n0::/\n":   8,
		"4:pids:/docker/hidden-from-us\n":  40,
		"5:cpu,cpuacct:/a\n1:name=x:/a/\n": math.MaxInt32,
	} {
		root["proc/self/cgroup"] = &fstest.MapFile{Data: []byte(memberships)}
		if got := freeInControlGroups(root); got != want {
			t.Errorf("%q: %d free, want %d", memberships, got, want)
		}
	}
}

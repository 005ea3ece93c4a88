package machine

import (
	"maps"
	"testing"
	"testing/fstest"
)

func TestHeadroomIsTheLeastOfMachineAndContainer(t *testing.T) {
	type files = map[string]string
	const group = "sys/fs/cgroup/"
	quota := files{
		"proc/self/cgroup": "0::/\n", group + "cpu.max": "100000 100000\n", group + "cgroup.threads": "1\n2\n3\n4\n5\n",
		"proc/1/task/1/stat": "1 (a) R) S 0", "proc/2/task/2/stat": "2 (b) R 1", "proc/3/task/3/stat": "3 (c) R 1",
		"proc/4/task/4/stat": "4 (d) R 1",
	}
	for _, test := range []struct {
		name       string
		thresholds Thresholds
		files      files
		want       int
	}{
		{"the average", Thresholds{Load: 4}, nil, 4},
		{"a high average", Thresholds{Load: 4}, files{"proc/loadavg": "4.00 0.00 0.00 1/90 7\n"}, 0},
		{"a sudden load", Thresholds{Load: 4}, files{"proc/loadavg": "0.10 0.00 0.00 4/90 7\n"}, 1},
		{"threads under a quota", Thresholds{Load: 4}, quota, 2},
		{"the machine's memory", Thresholds{Load: 99, Memory: 1024}, nil, 10},
		{"too little of it", Thresholds{Memory: 10241}, nil, 0},
		{"a version 2 group above ours", Thresholds{Memory: 1000}, files{
			"proc/self/cgroup": "0::/a/b\n", group + "a/b/memory.max": "max\n", group + "a/memory.max": "8000\n",
			group + "a/memory.current": "7000\n",
			group + "a/memory.stat":    "anon 4000\ninactive_file 2000\nactive_file 1000\n",
		}, 4},
		{"a version 1 group", Thresholds{Memory: 1000}, files{
			"proc/self/cgroup": "4:memory:/docker/x\n0::/\n", group + "memory/memory.limit_in_bytes": "5000\n",
			group + "memory/memory.usage_in_bytes": "4000\n",
			group + "memory/memory.stat":           "inactive_file 0\ntotal_inactive_file 1000\n",
		}, 2},
	} {
		all := files{"proc/loadavg": "0.50 9.00 9.00 1/90 7\n",
			"proc/meminfo": "MemFree: 1 kB\nMemAvailable:    10 kB\n"}
		maps.Copy(all, test.files)
		root := fstest.MapFS{}
		for name, text := range all {
			root[name] = &fstest.MapFile{Data: []byte(text)}
		}
		got, err := test.thresholds.headroom(func() (float64, error) { return loadIn(root) },
			func() (int64, error) { return memoryIn(root) })
		if got != test.want || err != nil {
			t.Errorf("%s: room for %d, %v; want %d", test.name, got, err, test.want)
		}
	}
}

func TestKillsForMemoryAreThoseOfTheNearestControlGroup(t *testing.T) {
	const top = "sys/fs/cgroup/"
	for want, files := range map[int64]map[string]string{
		2: {"proc/self/cgroup": "0::/a\n", top + "a/memory.events": "oom 7\noom_kill 2\noom_group_kill 5\n"},
		3: {"proc/self/cgroup": "4:memory:/a\n", top + "memory/memory.oom_control": "oom_kill_disable 0\noom_kill 3\n"},
		9: {},
	} {
		root := fstest.MapFS{"proc/vmstat": {Data: []byte("pgfault 1\noom_kill 9\n")}}
		for name, text := range files {
			root[name] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := memoryKillsIn(root); got != want {
			t.Errorf("got %d, want %d", got, want)
		}
	}
}

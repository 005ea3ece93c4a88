package proc

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Find returns the command with that Key if the process owner runs it, and this one may
// signal it. Otherwise it returns nil. A pid that was reused misleads it in neither place:
// only the right owner lists the key, and a group counts only while its leader is that owner's child.
func Find(owner int, key string) *Found {
	trees, tag := treesOf(owner), tagFor(key)
	i := slices.IndexFunc(trees, func(t tree) bool { return t.tag == tag })
	if i < 0 {
		return nil
	}
	found := &Found{trees[i], &scanner{running: func() []tree { return trees }, owner: owner}}
	leader, _ := readProcess(found.tree.group)
	isOurs := leader.parent == owner && syscall.Kill(found.tree.group, 0) == nil
	if !isOurs || !found.scanner.scan(&found.tree, time.Now()) {
		return nil
	}
	return found
}

// treesOf reads the table that another taskq keeps for its guardian.
func treesOf(owner int) (trees []tree) {
	if !showsOurPIDs() {
		return nil
	}
	descriptors, _ := filepath.Glob("/proc/" + strconv.Itoa(owner) + "/fd/*")
	for _, descriptor := range descriptors {
		if target, _ := os.Readlink(descriptor); !strings.Contains(target, tableName) {
			continue
		}
		if table, err := os.OpenFile(descriptor, os.O_RDONLY|syscall.O_NONBLOCK, 0); err == nil {
			trees = append(trees, readTrees(table)...)
			table.Close()
		}
	}
	return trees
}

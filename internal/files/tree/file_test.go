package tree_test

import (
	"testing"
	"time"

	"github.com/taskq/taskq/internal/files/tree"
)

func TestAStampSettlesAfterAStepOfTheFileSystemsClock(t *testing.T) {
	now := time.Unix(1000, 1)
	for age, want := range map[time.Duration]bool{
		-time.Hour: false, 10 * time.Millisecond: false, time.Second: true,
		time.Second + 1: false, 3*time.Second + 1: true, // These fall on whole seconds, as on a coarse file system.
	} {
		if got := (tree.Stamp{Changed: now.Add(-age).UnixNano()}).IsSettled(now); got != want {
			t.Errorf("at an age of %v, settled is %v", age, got)
		}
	}
}

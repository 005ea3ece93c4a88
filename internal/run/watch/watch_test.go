package watch

import (
	"context"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/files/tree"
)

func TestWatchesFollowTheTree(t *testing.T) {
	t.Chdir(t.TempDir())
	sh := func(line string) {
		if said, err := exec.Command("sh", "-ec", line).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v: %s", line, err, said)
		}
	}
	sh("mkdir -p src/sub src/skip src/.git far; touch far/target; ln -s ../far/target src/link.c")
	w, err := New([]tree.Set{tree.New("", []string{"src/**/*.c", "!src/skip"}), tree.New("later/on", []string{"file"})})
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	w.polls = false
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	// Each line has one command that matters, so that a slow machine cannot make two bursts of it.
	for _, step := range []struct {
		line string
		set  int
	}{
		{"touch src/a.txt src/skip/a.c src/.git/a.c far/other; mkdir -p draft/on; mv draft later", 1},
		{": > later/on/file", 1},
		{"echo x >> far/target", 0},
		{"mv src old", 0},
		{"mkdir -p new/sub; mv new src", 0},
		{"touch old/sub/a.c; rm later/on/file", 1},
		{": > src/sub/a.c", 0},
	} {
		sh(step.line)
		if touched, err := w.Next(ctx); err != nil || !slices.Equal(touched, []int{step.set}) {
			t.Fatalf("%s: touched %v, error %v; want set %d", step.line, touched, err, step.set)
		}
	}
}

func TestPollingMakesUpForWatchesThatAreLost(t *testing.T) {
	dir := t.TempDir()
	w, err := New([]tree.Set{tree.New(dir, []string{"*.c"})})
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	for _, watched := range w.notifier.WatchList() {
		if err := w.notifier.Remove(watched); err != nil {
			t.Fatal(err)
		}
	}
	w.polls = true
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if touched, err := w.Next(ctx); err != nil || len(touched) != 1 || len(w.notifier.WatchList()) == 0 {
		t.Errorf("touched %v, error %v, watching %q", touched, err, w.notifier.WatchList())
	}
}

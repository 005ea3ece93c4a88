package job

import (
	"errors"
	"iter"
	"slices"
	"strings"
	"testing"
)

func titles(view View) string {
	var all []string
	for _, e := range view {
		all = append(all, e.Title())
	}
	return strings.Join(all, " ")
}

func needing(name string, needs ...string) Job { return Job{Name: name, Cmd: "x", Needs: needs} }

func TestIndirectNeedsAndDependantsComeOnce(t *testing.T) {
	all := NewGraph([]Job{needing("d", "b", "c"), needing("b", "a"), needing("c", "a"), needing("a"),
		needing("e")}).All()
	for want, nodes := range map[string]iter.Seq[*Node]{
		"b c a":   all[0].AllNeeds(),
		"c e a":   WithNeeds(all[2].Node, all[4].Node),
		"a b c d": WithDependants(all[3].Node),
	} {
		if got := titles(viewOf(slices.Collect(nodes))); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if got := titles(all.NeedsFirst()); got != "a b c d e" {
		t.Errorf("needs first: %s", got)
	}
}

func TestACycleIsNamedWithoutItsTail(t *testing.T) {
	needs := map[string][]string{"tail": {"a"}, "a": {"b"}, "b": {"leaf", "a"}}
	_, err := NeedsFirst([]string{"tail"}, func(name string) []string { return needs[name] })
	if cycle, ok := errors.AsType[*CycleError[string]](err); !ok || !slices.Equal(cycle.Cycle, []string{"a", "b"}) {
		t.Errorf("got %#v", err)
	}
}

func TestAStackIsTheSameInAJobfileAndInAStream(t *testing.T) {
	web := Job{Name: "web", Cmd: "x", Service: true, Needs: []string{"build"}}
	for _, c := range []struct {
		want string
		jobs []Job
	}{
		{"web", []Job{needing("build"), web}},
		{"web", []Job{needing("build"), web, {Name: "all", Needs: []string{"web"}}}},
		{"web tail", []Job{needing("build"), web, {Cmd: "tail", Service: true}}},
		{"", []Job{needing("build"), web, needing("test", "web")}},
		{"", []Job{{Cmd: "unnamed"}, needing("build"), web}},
		{"", []Job{needing("build")}},
	} {
		var stream Graph
		for _, j := range c.jobs {
			stream.Release(stream.Append(&j))
		}
		whole, streamed := titles(NewGraph(c.jobs).All().Stack()), titles(stream.Stack())
		if whole != c.want || streamed != c.want {
			t.Errorf("%v: %q in a jobfile and %q in a stream, want %q", c.jobs, whole, streamed, c.want)
		}
	}
}

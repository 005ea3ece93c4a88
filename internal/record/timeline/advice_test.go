package timeline

import (
	"strings"
	"testing"
)

func TestAdviceNamesWhatWouldHelp(t *testing.T) {
	wide := ran(1, "wide", 0, 0, 4)
	wide.Slots = 2
	for name, c := range map[string]struct {
		limit   int
		records []record
		want    []string
	}{
		"a long job starts last": {2, []record{
			ran(1, "a", 0, 0, 2), ran(2, "b", 0, 0, 2), ran(3, "long", 0, 2, 8),
		}, []string{
			"6.00s, its longest chain of jobs. The run took 1.33 times that",
			"another order: --order longest would save about 2.00s", "more slots: 4 would save about 2.00s",
			"split long, which takes 6.00s",
		}},
		"the slots are full": {1, []record{ran(1, "a", 0, 0, 2), ran(2, "b", 0, 2, 4)}, []string{
			"4.00s, its work over 1 slot. The run took 1.00 times that", "more slots: 2 would save about 2.00s",
		}},
		"a resource holds jobs back": {4, []record{ran(1, "a", 0, 0, 3), ran(2, "b", 0, 3, 5)}, []string{
			"3.00s, its longest chain", "fewer hold-ups: about 2.00s", "split a,",
		}},
		"there is no limit": {0, []record{ran(1, "a", 0, 0, 3), ran(2, "b", 0, 3, 5)}, []string{
			"3.00s, its longest chain", "fewer hold-ups: about 2.00s", "split a,",
		}},
		"a retry waits": {1, []record{failed(ran(1, "a", 0, 0, 1)), ran(1, "a", 4, 4, 5)}, []string{
			"5.00s, its longest chain of jobs. The run took 1.00 times that", "split a, which takes 2.00s",
		}},
		"no saving beats the bound": {2, []record{
			ran(1, "a", 0, 0, 1), failed(ran(2, "flaky", 0, 0, 1)), ran(3, "b", 0, 1, 3), ran(2, "flaky", 1, 3, 8),
			ran(4, "long", 1, 1, 10, "a"),
		}, []string{"10.0s, its longest chain of jobs. The run took 1.00 times that", "split long,"}},
		"a wide job takes every slot": {2, []record{wide, ran(2, "b", 0, 4, 6), ran(3, "c", 0, 4, 6)}, []string{
			"6.00s, its work over 2 slots", "more slots: 4 would save about 2.00s",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			timeline := timelineOf(t, c.records...)
			timeline.setup.Limit = &c.limit
			text, page := drawn(t, timeline, TextOptions{Width: 80})
			wantParts(t, text, c.want...)
			wantParts(t, page, c.want...)
			if got := strings.Count(page, "<li>"); got != len(c.want)-1 {
				t.Errorf("%d remedies:\n%s", got, text)
			}
		})
	}
}

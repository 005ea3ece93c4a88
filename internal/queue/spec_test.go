package queue_test

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/taskq/taskq/internal/dev/filled"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/queue"
)

func TestEveryFieldOfACommandSurvivesTheQueue(t *testing.T) {
	want := filled.Value[queue.Command]()
	var j job.Job
	j.SetProcess(want)
	var stored queue.Spec
	if err := json.Unmarshal(must(json.Marshal(queue.SpecOf(&j))), &stored); err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(stored.Command, want) {
		t.Errorf("got  %#v\nwant %#v", stored.Command, want)
	}
}

package queue_test

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/taskq/taskq/internal/dev"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/queue"
)

func TestEveryFieldOfACommandSurvivesTheQueue(t *testing.T) {
	want := dev.Filled[queue.Command]()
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

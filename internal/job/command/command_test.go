package command

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestSettingsAreTheOptionsThatAreSet(t *testing.T) {
	type options struct {
		Switch bool           `json:"switch,omitempty"`
		Unset  string         `json:"unset,omitempty"`
		List   []string       `json:"list,omitempty"`
		Pause  *time.Duration `json:"pause,omitempty" effect:"none"`
	}
	got := settingsOf(reflect.ValueOf(options{Switch: true, List: []string{"a b", "c"}, Pause: new(time.Duration)}))
	want := []Setting{{"switch", nil, true}, {"list", []string{"a b", "c"}, true}, {"pause", []string{"0s"}, false}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := new(Options).Settings(); got != nil {
		t.Errorf("with nothing set: got %v", got)
	}
}

func TestMapTextLeavesSharedSlicesAlone(t *testing.T) {
	shared := []string{"a=b"}
	got := Spec{Cmd: "ls", Env: shared}.MapText(strings.ToUpper)
	if got.Cmd != "LS" || !slices.Equal(got.Env, []string{"A=B"}) || got.Argv != nil || shared[0] != "a=b" {
		t.Errorf("got %+v, and the original holds %q", got, shared)
	}
}

package input

import (
	"os"
	"slices"
	"testing"

	"github.com/taskq/taskq/jobfile"
)

func TestARequestLoadedAgainSeesChangedFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	request := Request{Open: func() (*Input, error) { return Open("taskq.yaml", "", jobfile.Defaults{}) }}
	for _, name := range []string{"one", "two"} {
		for path, text := range map[string]string{
			"taskq.yaml": "default: " + name + "\njobs:\n  other: x\n  " + name + ": {cmd: x, env_file: .env}\n",
			".env":       "A=" + name,
		} {
			if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		in, err := request.Load()
		if err != nil || len(in.Selected) != 1 || in.Selected[0].Name != name ||
			!slices.Equal(in.Selected[0].Env, []string{"A=" + name}) {
			t.Errorf("%s: got %+v, %v", name, in, err)
		}
	}
}

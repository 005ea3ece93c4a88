package fleet_test

import (
	"strings"
	"testing"
)

func TestAJobWhoseWorkerIsGoneIsShownAsLost(t *testing.T) {
	onBothStores(t, func(f *fleet) {
		f.start("status").want(2, "does not exist")
		worker := f.worker("--lease=1s")
		f.run("add", "--name=job", sleeper)
		f.run("add", "--name=after", "--needs=job", "true")
		f.awaitFile("pid")
		worker.kill()
		f.await("ls to say so", func() bool {
			return strings.Contains(f.run("ls"), "worker "+worker.name()+" is gone")
		})
		if listing := f.run("ls", "--json"); !strings.Contains(listing, `"worker_gone": true`) {
			f.Errorf("got %s", listing)
		}
		f.wantListed("job", "--state=lost")
		history, jobs := f.run("history"), f.run("ls")
		if !strings.Contains(history, "lost    worker "+worker.name()+" is gone") ||
			!strings.Contains(jobs, "(needs job)") {
			f.Errorf("history:\n%sls:\n%s", history, jobs)
		}
	})
}

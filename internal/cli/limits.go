package cli

import (
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/exec/jobserver"
	"github.com/taskq/taskq/internal/exec/machine"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/run"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/phrase"
	"github.com/taskq/taskq/jobfile"
)

// limit returns the bound that -j or TASKQ_JOBS asks for, or nil.
func (c *invocation) limit() *int {
	text := c.text("jobs")
	if !c.given("jobs") {
		text = strings.TrimSpace(os.Getenv("TASKQ_JOBS"))
		if text == "" {
			return nil
		}
	}
	cpus := phrase.CPUs()
	limit, err := phrase.ParseLimit(text, cpus)
	switch {
	case err != nil && c.given("jobs"):
		c.reject("jobs", "for example --jobs 4; -1 is one fewer than the CPUs, and 200% twice as many", err)
	case err != nil:
		c.fail(hint.Errorf("set it to a number such as 4, or unset it", "TASKQ_JOBS=%s is %w", text, err))
	case limit > 0 && phrase.LooksRelative(text):
		note("warning: a limit of %s is %d, not that many more than the CPUs as in GNU parallel; write -j %d, or -j %d for that", text, limit, limit, cpus+limit)
	}
	return &limit
}

// limitsFeature brings the limits other than -j.
func limitsFeature() feature {
	return feature{
		flags: append(limitFlags(scheduling), flag{
			Long: "jobserver", Placeholder: "STYLE", Group: scheduling, Choices: []string{string(jobserver.Pipe), string(jobserver.Fifo)},
			Usage: "share -j with the makes, ninjas, cargos and taskqs that jobs start, by STYLE",
		}),
		apply: func(c *invocation, config *run.Config) error {
			config.Thresholds, config.Jobserver = c.thresholds(), jobserver.Style(c.choice("jobserver"))
			for _, name := range []string{"load", "memfree"} {
				if c.given(name) && c.isOn("remote") {
					c.reject(name, "give it to the workers", errors.New("a remote run's jobs do not run on this machine"))
				}
			}
			switch {
			case config.Jobserver == "":
			case c.isOn("remote"):
				c.reject("jobserver", "drop one of the two", errors.New("a pipe cannot reach the jobs of --remote"))
			case config.Limit == 0 || config.Limit > jobserver.MostSlots:
				c.reject("jobserver", "add a limit, such as -j 8", errors.New("there must be from 1 to 4,096 slots to share"))
			}
			if in := config.Input; in.Stream == nil && !in.Collected && c.err == nil {
				noteUnusedResources(c.resources(), config.Input.Selected.Jobs())
			}
			return c.err
		},
	}
}

// limitFlags are those that a run and a worker share.
func limitFlags(group string) []flag {
	return []flag{
		resourceFlag(group),
		{Long: "load", Placeholder: "N", Group: group, Usage: "start no further job while the load is N or more"},
		{Long: "memfree", Placeholder: "SIZE", Group: group, Usage: "start no further job while less memory than SIZE, such as 2G, is available"},
	}
}

func resourceFlag(group string) flag {
	return flag{
		Long: "resource", Placeholder: "NAME=UNITS", Group: group, Repeatable: true,
		Usage: "have jobs take turns with NAME=UNITS, a count or a list such as a,b; a job finds its own in $NAME",
	}
}

func (c *invocation) resources() job.Resources {
	resources := job.Resources{}
	for _, text := range c.list("resource") {
		name, units, err := jobfile.ParseResource(text)
		if err == nil && resources[name] != nil {
			err = hint.Errorf("list all its units in one flag, as in NAME=a,b", "%s is given twice", name)
		}
		if err != nil {
			c.fail(hint.Errorf(hint.Of(err), "--resource %.80q: %w", text, err))
		}
		resources[name] = units
	}
	return resources
}

// noteUnusedResources is for a jobfile, where the flag alone limits nothing.
func noteUnusedResources(unused job.Resources, jobs []*job.Job) {
	for _, j := range jobs {
		for _, use := range j.Uses {
			delete(unused, use.Resource)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(unused)) {
		note("no job uses the resource %s; a job asks for it with the key uses", name)
	}
}

func (c *invocation) thresholds() (t machine.Thresholds) {
	var err error
	if c.given("load") {
		t.Load, err = phrase.ParseLoad(c.text("load"), phrase.CPUs())
		if err != nil {
			c.reject("load", "for example --load 4, or --load 100% for as much as there are CPUs", err)
		}
	}
	t.Memory = valueOr(c.size("memfree", "write it as 500M or 2G"), 0)
	if err := t.Check(); err != nil {
		c.fail(hint.Errorf("run without --load and --memfree", "%w", err))
	}
	return t
}

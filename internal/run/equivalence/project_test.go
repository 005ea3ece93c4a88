package equivalence_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// kind is what a job does, and what it leaves for the jobs that need it.
type kind int

const (
	build   kind = iota // makes a file from its sources, its script and what its needs leave
	matrix              // is a build with two members
	library             // has sources and no outputs, so that its dependants read its sources
	setUp               // makes a file that its clean-up removes
	service             // is a setUp that stays up
	kinds
)

type task struct {
	kind  kind
	needs []int
	// version is a part of its command.
	version int
}

// source is a file that a person writes.
type source struct {
	text string
	mode fs.FileMode
}

// project is all that a person can edit. Each task i has the sources in src/i, and makes out/i.
type project struct {
	tasks   []task
	sources map[string]source
	// flavour is the value of a variable that the jobs inherit.
	flavour string
}

// newProject makes a random graph of the first so many kinds. Its last task is a build, which needs any loose ends.
func newProject(random *rand.Rand, allowed kind) project {
	p := project{tasks: make([]task, 4+random.IntN(3)), sources: map[string]source{}, flavour: "plain"}
	last, isNeeded := len(p.tasks)-1, map[int]bool{}
	for i := range p.tasks {
		p.sources[fmt.Sprintf("src/%d/main", i)] = source{"first", 0o644}
		p.sources[fmt.Sprintf("scripts/%d.sh", i)] = source{"echo script", 0o644}
		if i < last {
			p.tasks[i].kind = kind(random.IntN(int(allowed)))
		}
		for need := range i {
			if random.IntN(3) == 0 || i == last && !isNeeded[need] {
				p.tasks[i].needs, isNeeded[need] = append(p.tasks[i].needs, need), true
			}
		}
	}
	return p
}

// edited returns the project after one random edit, and says what that was.
func (p project) edited(random *rand.Rand) (project, string) {
	p.tasks, p.sources = slices.Clone(p.tasks), maps.Clone(p.sources)
	i, word := random.IntN(len(p.tasks)), fmt.Sprint(random.IntN(1000))
	main, extra := fmt.Sprintf("src/%d/main", i), fmt.Sprintf("src/%d/extra", i)
	switch random.IntN(7) {
	case 0:
		p.flavour = word
		return p, "set FLAVOUR"
	case 1:
		p.tasks[i].version++
		return p, fmt.Sprint("edit the command of task ", i)
	case 2:
		script := fmt.Sprintf("scripts/%d.sh", i)
		p.sources[script] = source{"echo " + word, 0o644}
		return p, "edit " + script
	case 3:
		p.sources[main] = source{p.sources[main].text, p.sources[main].mode ^ 0o111}
		return p, "chmod " + main
	case 4:
		if _, exists := p.sources[extra]; exists {
			delete(p.sources, extra)
			return p, "remove " + extra
		}
		p.sources[extra] = source{word, 0o644}
		return p, "add " + extra
	}
	p.sources[main] = source{word, p.sources[main].mode}
	return p, "edit " + main
}

// left returns the files that a task may read of its direct and indirect needs.
func (p project) left(i int) (globs []string) {
	for _, need := range p.tasks[i].needs {
		dir := map[kind]string{build: "out", matrix: "out", library: "src", setUp: "tmp", service: "tmp"}
		globs = slices.Concat(globs, p.left(need), []string{fmt.Sprintf("%s/%d/*", dir[p.tasks[need].kind], need)})
	}
	slices.Sort(globs)
	return slices.Compact(globs)
}

// jobfile returns JSON, in which finish has completed each job.
func (p project) jobfile(finish func(i int, job map[string]any)) string {
	var jobs []map[string]any
	for i, t := range p.tasks {
		// A digest is all that a job passes on, or the files would double with each level.
		digest := fmt.Sprintf(
			`{ echo %d.%d; for f in src/%[1]d/* %[3]s; do test -x $f && echo runs; cat $f; done; } | cksum`,
			i, t.version, strings.Join(p.left(i), " "))
		job := map[string]any{"name": fmt.Sprint("t", i), "inputs": []string{fmt.Sprint("src/", i)}}
		for _, need := range t.needs {
			needs, _ := job["needs"].([]string)
			job["needs"] = append(needs, fmt.Sprint("t", need))
		}
		switch out, tmp := fmt.Sprint("out/", i), fmt.Sprint("tmp/", i); t.kind {
		case build, matrix:
			job["outputs"] = out + "/all"
			if t.kind == matrix {
				job["outputs"], job["matrix"] = out+"/$part", map[string][]string{"part": {"a", "b"}}
			}
			job["cmd"] = fmt.Sprintf(`mkdir -p %s; { %s; sh scripts/%d.sh; echo $FLAVOUR; } >%s`,
				out, digest, i, job["outputs"])
		case library:
			job["cmd"] = digest
		default:
			job["cmd"] = fmt.Sprintf("mkdir -p %s; %s >%[1]s/.new; mv %[1]s/.new %[1]s/up", tmp, digest)
			job["cleanup"] = "rm -rf " + tmp
			if t.kind == service {
				job["cmd"] = fmt.Sprint(job["cmd"], "; exec sleep 300")
				job["service"], job["ready"] = true, "test -e "+tmp+"/up"
			}
		}
		finish(i, job)
		jobs = append(jobs, job)
	}
	text, _ := json.MarshalIndent(jobs, "", " ") // It holds only strings and booleans.
	return string(text)
}

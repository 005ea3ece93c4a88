package jobfile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unique"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/job/command"
	"github.com/taskq/taskq/internal/text/dotenv"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/shell"
)

// Resolver completes the jobs that are about to run. Reading a jobfile leaves
// that to it, so that a missing file stops only the jobs which use it. The zero
// value is ready, and serves the jobs of one input.
type Resolver struct {
	// files holds the result of each sequence of env files, since one can refer to those before it.
	files map[string]envFile
	paths []string
}

type envFile struct {
	pairs []string
	err   error
}

// EnvFiles returns the paths of the files that it has looked for.
func (r *Resolver) EnvFiles() []string { return r.paths }

// Resolve gives a job the variables of its env files, and expands its own. It refuses
// a job that cannot run, but leaves in Fault what a need may mend or an if may test for.
func (r *Resolver) Resolve(j *job.Job) error {
	if j.NoMembers != nil {
		return hint.Errorf(hint.Of(j.NoMembers), "job %q would never run: %w", j.Title(), j.NoMembers)
	}
	if len(j.UnreadEnvFiles)+len(j.EnvTemplates) > 0 {
		isLate := len(j.Needs)+len(j.After) > 0 && canReread(j)
		j.Computes = slices.ContainsFunc(j.EnvTemplates, isComputed)
		if isLate || j.Computes {
			j.Unresolved = new(*j)
		}
		if j.Computes && !isLate { // Its files are read only once.
			pairs, _ := r.read(new(*j))
			j.Unresolved.UnreadEnvFiles = []job.EnvFile{{Pairs: pairs}}
		}
		err := r.resolveEnv(j, nil)
		if !isLate && j.Computes {
			j.Unresolved.EnvFiles, j.Unresolved.Fault = j.EnvFiles, cmp.Or(j.Unresolved.Fault, err)
		}
		if canWait := isLate || j.If != ""; err != nil && (!canWait || !errors.Is(err, fs.ErrNotExist)) {
			return err
		}
	}
	return j.CheckShell()
}

// ResolveAll is Resolve for jobs that are all held at once, which bounds their variables.
func (r *Resolver) ResolveAll(jobs []*job.Job) error {
	values := 0
	for _, j := range jobs {
		merges := len(j.UnreadEnvFiles) > 0 && len(j.Env) > 0 || len(j.EnvTemplates) > 0
		if err := r.Resolve(j); err != nil {
			return err
		}
		if merges { // Other jobs share one list.
			values += len(j.Env)
		}
		if values > mostValues {
			return hint.Errorf(streamHint, "the jobs have more than the limit of 5,000,000 variables in all")
		}
	}
	return nil
}

// Compute returns the output of a command.
type Compute func(command.Spec) (string, error)

func isComputed(template string) bool { return strings.Contains(template, computedMark) }

// Reread returns a copy of a job that has Unresolved, with its env files as they are
// now. Without compute, the text $(COMMAND) stands for each computed value.
func Reread(j *job.Job, compute Compute) *job.Job {
	now, current := *j.Unresolved, *j
	_ = new(Resolver).resolveEnv(&now, compute) // The error is also its Fault.
	current.Env, current.EnvFiles, current.Fault = now.Env, now.EnvFiles, now.Fault
	return &current
}

// scriptFor returns the command of a computed value. It gets PATH and the variables
// that it names, and no others of the job's, so that jobs can share its output.
func scriptFor(j *job.Job, variables *dotenv.Variables, script string) command.Spec {
	names := append(shell.Parse(script).Variables(), "PATH")
	env := slices.DeleteFunc(variables.Pairs(), func(pair string) bool {
		return !slices.Contains(names, variableOf(pair))
	})
	slices.Sort(env)
	return command.Spec{Cmd: script, Env: env, Dir: j.Dir, Shell: j.Shell, Timeout: j.Timeout}
}

// canReread is true of a job with an env file, unless one is a pipe, which gives its text once.
func canReread(j *job.Job) (can bool) {
	for _, file := range j.UnreadEnvFiles {
		if info, err := os.Stat(pathOf(file, j)); err == nil && !info.Mode().IsRegular() {
			return false
		}
		can = can || file.Path != ""
	}
	return can
}

func pathOf(file job.EnvFile, j *job.Job) string {
	if file.InDir && !filepath.IsAbs(file.Path) {
		return filepath.Join(j.Dir, file.Path)
	}
	return file.Path
}

// resolveEnv puts the first error in Fault, and returns that of the env files.
func (r *Resolver) resolveEnv(j *job.Job, compute Compute) error {
	pairs, err := r.read(j)
	var unset error
	if len(j.EnvTemplates) > 0 {
		var variables *dotenv.Variables
		variables, unset = expandAll(pairs, j.EnvTemplates, j.Env,
			func(soFar *dotenv.Variables, script string) (string, error) {
				if compute == nil {
					return "$(" + script + ")", nil
				}
				return compute(scriptFor(j, soFar, script))
			})
		pairs = variables.Pairs()
		for i, pair := range pairs { // Thousands of jobs may have the same long PATH.
			pairs[i] = unique.Make(pair).Value()
		}
	}
	j.Env, j.UnreadEnvFiles, j.EnvTemplates, j.Fault = overlay(pairs, j.Env), nil, nil, cmp.Or(j.Fault, err, unset)
	return err
}

// read merges a job's files up to the first error, and notes their paths in it.
func (r *Resolver) read(j *job.Job) (merged []string, err error) {
	sequence := ""
	for _, file := range j.UnreadEnvFiles {
		path := pathOf(file, j)
		key := sequence + path + "\x00"
		result, known := r.files[key]
		if !known {
			result.pairs = overlay(merged, file.Pairs)
			if path != "" {
				r.paths = append(r.paths, path)
				result.pairs, result.err = dotenv.ReadAfter(merged, path)
			}
			remember(&r.files, key, result)
		}
		switch {
		case file.Optional && errors.Is(result.err, fs.ErrNotExist):
			continue
		case result.err != nil:
			return merged, result.err
		case path != "":
			j.EnvFiles = append(j.EnvFiles, path)
		}
		merged, sequence = result.pairs, key
	}
	return merged, nil
}

// expandAll sets the templates in their order, over the base and under the fixed
// pairs. It leaves out one that it cannot expand, and returns the first such error.
func expandAll(base, templates, fixed []string, compute func(*dotenv.Variables, string) (string, error),
) (variables *dotenv.Variables, first error) {
	variables = new(dotenv.Variables)
	variables.SetAll(slices.Concat(base, fixed))
	for i, pair := range templates {
		name, template, _ := strings.Cut(pair, "=")
		sameName := func(other string) bool { return variableOf(other) == name }
		if slices.ContainsFunc(fixed, sameName) {
			continue
		}
		var value string
		var err error
		if script, isScript := strings.CutPrefix(template, computedMark); !isScript {
			value, err = expand(variables, name, template)
		} else if isReplaced(name, templates[i+1:]) {
			continue
		} else if value, err = compute(variables, script); err != nil {
			err = fmt.Errorf("the command for %s: %w", name, err)
		}
		if err == nil {
			variables.Set(name, value)
		} else if !slices.ContainsFunc(templates[i+1:], sameName) { // A job may replace a default that it cannot have.
			first = cmp.Or(first, err)
		}
	}
	return variables, first
}

// isReplaced reports whether later templates set a variable anew, with no use of its value.
func isReplaced(name string, later []string) bool {
	for _, pair := range later {
		if slices.Contains(variablesIn(pair), name) {
			return false
		}
		if variableOf(pair) == name {
			return true
		}
	}
	return false
}

// needsExpansion reports whether expand could change a value.
func needsExpansion(value string) bool {
	return strings.ContainsAny(value, "$"+computedMark) || strings.HasPrefix(value, "~/")
}

// expand takes the value of the named variable or key.
func expand(variables *dotenv.Variables, name, value string) (string, error) {
	if strings.HasPrefix(value, "~/") {
		value = "${HOME}" + value[1:]
	}
	value, err := variables.Expand(value)
	if unset, ok := errors.AsType[*dotenv.UnsetError](err); ok {
		return "", hint.Errorf(unset.Hint(), "%s needs $%s, which is not set", name, unset.Name)
	} else if err != nil {
		return "", hint.Errorf(hint.Of(err), "%s: %w", name, err)
	}
	return value, nil
}
